skip_without_admb <- function() {
  testthat::skip_if(!nzchar(Sys.which("admb")), "there is no admb on the PATH")
}

# Each template is built once, in a folder whose name a shell would take apart.
awkward_folder <- file.path(tempdir(), "my models (it's $HOME)")
dir.create(awkward_folder, showWarnings = FALSE)
file.copy("probe.tpl", awkward_folder, copy.mode = FALSE)

probe_data <- list(
  title = "a b", n = 3, weight = 2, centre = c(1, 2, 3), lengths = 2:3,
  ragged = list(c(1, 2), c(30, 40, 50)), cube = array(1:12 / 8, c(2, 3, 2))
)

probe <- function(changes = list(), ...) {
  skip_without_admb()
  data <- replace(probe_data, names(changes), changes)
  suppressMessages(admb_model(file.path(awkward_folder, "probe.tpl"), Filter(Negate(is.null), data), ...))
}

survey <- function(...) {
  skip_without_admb()
  suppressMessages(admb_model(admb_example(), ...))
}

log_catch <- as.matrix(read.table(system.file("extdata", "survey.dat", package = "admbcl"), skip = 6))

# With the years integrated out, this balanced design has its maximum likelihood in closed form.
mixed_model <- local({
  year <- seq_len(nrow(log_catch)) - 1
  line <- lm(rowMeans(log_catch) ~ year)
  within <- mean(apply(log_catch, 1, var))
  of_mean <- mean(residuals(line)^2)
  tows <- ncol(log_catch)
  list(
    estimates = c(
      level = coef(line)[[1]], trend = coef(line)[[2]], tow_sd = sqrt(within),
      log_year_sd = log(of_mean - within / tows) / 2
    ),
    line_covariance = unname(of_mean * summary(line)$cov.unscaled),
    tow_sd_error = sqrt(within / (2 * length(year) * (tows - 1))),
    objective = length(year) / 2 * (tows * (1 + log(2 * pi)) + (tows - 1) * log(within) + log(tows * of_mean))
  )
})

children <- function() {
  vapply(ps::ps_children(recursive = TRUE), ps::ps_pid, integer(1))
}
