# Each analysis is a run of the model's program in a new folder, whose result files are then read.

model_of <- function(x) {
  if (inherits(x, "admb_fit")) return(x$model)
  if (!inherits(x, "admb_model")) fail("x must come from admb_model() or admb_fit()")
  x
}

# The one file of a run whose name ends so. A model may change its own name.
result_file <- function(folder, ending) {
  tables <- list.files(folder, "[.]estimates[.]csv$", full.names = TRUE)
  paste0(sub("[.]estimates[.]csv$", "", tables[which.max(file.mtime(tables))]), ending)
}

# All columns are numbers but those named in `text`.
read_table <- function(folder, ending, text = NULL) {
  path <- result_file(folder, ending)
  if (!file.exists(path)) fail("the run gave no ", basename(path), "; see its warnings, and its console in ", folder)
  heading <- scan(path, "", sep = ",", nlines = 1, na.strings = character(), quiet = TRUE)
  classes <- replace(rep("numeric", length(heading)), match(text, heading), "character")
  utils::read.csv(path, colClasses = classes, check.names = FALSE, encoding = "UTF-8")
}

read_report <- function(folder) {
  jsonlite::read_json(result_file(folder, ".json"), simplifyVector = TRUE)
}

# Returns the run's folder and its report. Of two like flags the first counts, so the model's own come last.
run_analysis <- function(x, kind, words, track, flags, quiet) {
  session <- model_of(x)$internals$session
  folder <- run_folder(session, kind)
  words <- c(
    flag_words(flags), words, selector_flags("track", track), if (inherits(x, "admb_fit")) x$flags,
    session$flags, "--csv", "--json", "--end_with_input"
  )
  console <- file.path(folder, "console.txt")
  status <- run_to_end(session$program, words, folder, console, quiet)
  if (status != 0 || !file.exists(result_file(folder, ".json"))) fail_with_console(status, console)
  report <- read_report(folder)
  warn_of(report$warnings)
  list(folder = folder, report = report)
}

admb_fit <- function(x, track = NULL, flags = NULL, quiet = TRUE) {
  run <- run_analysis(x, "fit", NULL, track, flags, quiet)
  new_fit(model_of(x), run$folder, run$report, c(flag_words(flags), if (inherits(x, "admb_fit")) x$flags))
}

admb_errors <- function(x, par) {
  model <- model_of(x)
  folder <- run_folder(model$internals$session, "errors")
  model$internals$ask_at(paste0("errors\n", folder), par)
  new_fit(model, folder, read_report(folder), NULL)
}

admb_profile <- function(x, name, from = NULL, to = NULL, by = (to - from) / 10, track = NULL, flags = NULL,
                         quiet = TRUE) {
  if (!is.character(name) || length(name) == 0) fail("name must be that of a parameter or a variable")
  if (!is.null(from) || !is.null(to)) {
    name <- paste0(name, "=", number_text(from, "from"), ":", number_text(to, "to"), ":", number_text(by, "by"))
  }
  run <- run_analysis(x, "profile", selector_flags("lprof", name), track, flags, quiet)
  table <- read_table(run$folder, ".profile.csv", "name")
  class(table) <- c("admb_profile", class(table))
  table
}

admb_scenarios <- function(x, scenarios, track = NULL, flags = NULL, quiet = TRUE) {
  if (is.list(scenarios)) scenarios <- vapply(scenarios, paste, "", collapse = " ")
  if (!is.character(scenarios) || is.null(names(scenarios)) || any(grepl("[\r\n]", c(names(scenarios), scenarios)))) {
    fail("scenarios must be lines of flags with names, as in c(low_M = \"-fix M=0.1\")")
  }
  path <- tempfile("scenarios-", fileext = ".csv")
  on.exit(unlink(path))
  utils::write.csv(data.frame(name = names(scenarios), flags = scenarios), path,
    row.names = FALSE, fileEncoding = "UTF-8"
  )
  run <- run_analysis(x, "scenarios", c("--scenarios", path), track, flags, quiet)
  read_table(run$folder, ".scenarios.csv", "scenario")
}

admb_retro <- function(x, switch, peels = 5, last_year = NULL, track = NULL, flags = NULL, quiet = TRUE) {
  names(peels) <- switch
  words <- c(selector_flags("retro", peels), number_flag("--last_year", last_year, "last_year"))
  run <- run_analysis(x, "retro", words, track, flags, quiet)
  list(peels = read_table(run$folder, ".retro.csv", "scenario"), rho = read_table(run$folder, ".rho.csv", "name"))
}

admb_residuals <- function(x, seed = NULL, flags = NULL, quiet = TRUE) {
  words <- c("--residuals", number_flag("--replicate_seed", seed, "seed"))
  read_table(run_analysis(x, "residuals", words, NULL, flags, quiet)$folder, ".residuals.csv")
}

admb_simulate <- function(x, runs = 50, seed = NULL, track = NULL, flags = NULL, quiet = TRUE) {
  words <- c(number_flag("--simulate", runs, "runs"), number_flag("--replicate_seed", seed, "seed"))
  read_table(run_analysis(x, "simulate", words, track, flags, quiet)$folder, ".simulation.csv", "name")
}

admb_sample <- function(x, draws = 1000, warmup = 1000, chains = 4, seed = NULL, flags = NULL, quiet = TRUE) {
  words <- c(
    number_flag("--warmup", warmup, "warmup"),
    number_flag(if (model_of(x)$effects > 0) "--mcmc2" else "--mcmc", warmup + draws, "draws"), "--nuts",
    number_flag("--chains", chains, "chains"), number_flag("--mcseed", seed, "seed")
  )
  folder <- run_analysis(x, "sample", words, NULL, flags, quiet)$folder
  table <- read_table(folder, ".draws.csv")
  table[c(".chain", ".iteration")] <- lapply(table[c(".chain", ".iteration")], as.integer)
  structure(table, diagnostics = read_table(folder, ".diagnostics.csv", "variable"), folder = folder)
}
