# A fit, and R's usual questions about one.

new_fit <- function(model, folder, report, flags) {
  estimates <- read_table(folder, ".estimates.csv", c("name", "role"))
  rownames(estimates) <- make.unique(element_labels(estimates))
  if (length(report$corrected) > 0) {
    estimates$corrected <- report$corrected$corrected[match(rownames(estimates), report$corrected$name)]
  }
  coefficients <- stats::setNames(as.double(report$parameters$value), as.character(report$parameters$name))
  # Flags that change the roles or the phases leave a fit with other parameters than the model's functions take.
  par <- if (identical(names(coefficients), model$internals$natural_names)) {
    suppressWarnings(model$internal(coefficients), "admb_warning")
  }
  has_errors <- any(!is.na(report$parameters$se))
  fit <- list(
    coefficients = coefficients,
    covariance = if (has_errors) read_covariance(folder, names(coefficients)),
    estimates = estimates,
    objective = if (is.null(report$objective)) NA_real_ else report$objective,
    max_gradient = if (is.null(report$max_gradient)) NA_real_ else report$max_gradient,
    converged = report$verdict$converged,
    par = par,
    report = reporter(model, par),
    details = report,
    model = model,
    flags = flags,
    folder = folder
  )
  structure(fit, class = "admb_fit")
}

reporter <- function(model, par) {
  force(model)
  force(par)
  function(names = NULL) {
    if (is.null(par)) fail("this fit's flags changed which parameters are estimated; give them to admb_model()")
    model$report(par, names)
  }
}

# As in SSB[1990] and N[1990,1].
element_labels <- function(estimates) {
  columns <- lapply(estimates[grep("^index[0-9]+$", names(estimates))], as.integer)
  indices <- gsub(",?NA", "", do.call(paste, c(columns, sep = ",")))
  ifelse(nzchar(indices), paste0(estimates$name, "[", indices, "]"), estimates$name)
}

# admodel.cov has the covariance of the internal values, and the slopes of the natural ones in those.
read_covariance <- function(folder, names) {
  connection <- file(file.path(folder, "admodel.cov"), "rb")
  on.exit(close(connection))
  n <- readBin(connection, "integer")
  internal <- matrix(readBin(connection, "double", as.double(n)^2), n, n, dimnames = list(names, names))
  readBin(connection, "integer")
  internal * tcrossprod(readBin(connection, "double", n))
}

coef.admb_fit <- function(object, ...) {
  object$coefficients
}

vcov.admb_fit <- function(object, ...) {
  chkDots(...)
  if (is.null(object$covariance)) fail("the fit has no standard errors; summary() says why")
  object$covariance
}

logLik.admb_fit <- function(object, ...) {
  structure(-object$objective, df = length(object$coefficients), class = "logLik")
}

confint.admb_fit <- function(object, parm = names(coef(object)), level = 0.95, ...) {
  chkDots(...)
  if (!is.numeric(level) || length(level) != 1 || !isTRUE(level > 0 && level < 1)) fail("level must be between 0 and 1")
  if (!is.character(parm)) parm <- names(coef(object))[parm]
  table <- object$estimates
  rows_of <- function(name) {
    rows <- which(rownames(table) == name | table$name == name)
    if (length(rows) == 0) fail("the fit has no estimate called ", name)
    rows
  }
  table <- table[unique(unlist(lapply(parm, rows_of))), ]
  shares <- (1 + c(-level, level)) / 2
  limits <- table$value + outer(table$se, stats::qnorm(shares))

  # As in the program's own tables, an interval stops at a bound.
  parameters <- object$details$parameters
  place <- match(rownames(table), parameters$name)
  low <- as.double(parameters$lower_bound)[place]
  high <- as.double(parameters$upper_bound)[place]
  is_cut <- which(limits[, 1] < low & table$value >= low)
  limits[is_cut, 1] <- low[is_cut]
  is_cut <- which(limits[, 2] > high & table$value <= high)
  limits[is_cut, 2] <- high[is_cut]
  dimnames(limits) <- list(rownames(table), paste(format(100 * shares, trim = TRUE, digits = 4), "%"))
  limits
}

as.data.frame.admb_fit <- function(x, ...) {
  x$estimates
}

residuals.admb_fit <- function(object, ...) {
  admb_residuals(object, ...)
}

profile.admb_fit <- function(fitted, ...) {
  admb_profile(fitted, ...)
}

fit_heading <- function(fit) {
  verdict <- fit$details$verdict
  doubts <- verdict$checks[verdict$checks$level != "good", ]
  c(
    sprintf("%s: %s", fit$model$name, verdict$summary),
    sprintf("  %s: %s", doubts$subject, doubts$text),
    sprintf(
      "Objective %.8g, largest gradient %.2g, %d parameters, %d random effects",
      fit$objective, fit$max_gradient, length(fit$coefficients), sum(fit$estimates$role == "random")
    )
  )
}

print.admb_fit <- function(x, ...) {
  most_shown <- 20
  writeLines(c(fit_heading(x), ""))
  print(utils::head(x$coefficients, most_shown), ...)
  if (length(x$coefficients) > most_shown) cat("and", length(x$coefficients) - most_shown, "more; see summary()\n")
  invisible(x)
}

summary.admb_fit <- function(object, ...) {
  columns <- c("role", "value", "se", "lower95", "upper95", "corrected")
  table <- object$estimates[intersect(columns, names(object$estimates))]
  structure(table, heading = fit_heading(object), class = c("summary.admb_fit", class(table)))
}

print.summary.admb_fit <- function(x, digits = 5, ...) {
  if (!is.null(attr(x, "heading"))) writeLines(c(attr(x, "heading"), ""))
  # Estimates differ too much in size to share a format.
  shown <- as.data.frame(x)
  is_number <- vapply(shown, is.numeric, logical(1))
  shown[is_number] <- lapply(shown[is_number], formatC, digits = digits, format = "g")
  print(shown, ...)
  invisible(x)
}
