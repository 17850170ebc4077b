admb_model <- function(model, data = NULL, start = NULL, random = NULL, free = NULL, fix = NULL, tie = NULL,
                       sdreport = NULL, set = NULL, flags = NULL, inputs = dirname(model), folder = NULL) {
  if (!is.character(model) || length(model) != 1) fail("model must be the path of a template or a program")
  if (!dir.exists(inputs)) fail("there is no folder ", inputs)
  session <- new_session(folder)
  is_open <- FALSE
  on.exit(if (!is_open) close_session(session))
  if (is.character(tie)) tie <- list(tie)
  roles <- list(random = random, free = free, fix = fix, tie = unname(tie), sdreport = sdreport, set = set)
  session$flags <- c(
    flag_words(flags),
    unlist(Map(selector_flags, names(roles), roles), use.names = FALSE),
    value_list_flag(data, "data", session$folder),
    value_list_flag(start, "start", session$folder),
    "--inputs", normalizePath(inputs)
  )
  session$program <- program_for(model, session)
  handle <- new_handle(session, basename(model))
  is_open <- TRUE
  handle
}

# A template's program is copied, so that a later build changes no model that is open.
program_for <- function(model, session) {
  paths <- paste0(model, c("", program_suffix()))
  paths <- paths[utils::file_test("-f", paths)]
  if (length(paths) == 0) fail("there is no file ", model)
  path <- file.path(normalizePath(dirname(paths[1])), basename(paths[1]))
  if (!grepl("[.]tpl$", path, ignore.case = TRUE)) return(path)
  built <- build_if_changed(path)
  copy <- file.path(run_folder(session, "program"), basename(built))
  if (!file.copy(built, copy)) fail("cannot copy ", built, " to ", copy)
  copy
}

new_handle <- function(session, name) {
  description <- ask(session, "describe")
  natural_names <- reply_lines(description)
  n <- length(natural_names)
  is_mapped <- description$numbers[n + seq_len(n)] != 0
  internal_names <- natural_names
  internal_names[is_mapped] <- sprintf("internal(%s)", natural_names[is_mapped])
  start <- stats::setNames(description$numbers[seq_len(n)], internal_names)

  ask_at <- function(text, par) {
    is_in_order <- is.null(names(par)) || identical(names(par), internal_names)
    if (!is_in_order) par <- in_order(par, internal_names, natural_names)
    ask(session, text, par)
  }
  natural <- function(par = start) stats::setNames(ask_at("natural", par)$numbers, natural_names)
  handle <- list(
    name = name,
    par = start,
    fn = function(par = start) ask_at("value", par)$numbers,
    gr = function(par = start) `names<-`(ask_at("gradient", par)$numbers[-1L], internal_names),
    he = function(par = start) {
      matrix(ask_at("hessian", par)$numbers, n, n, dimnames = list(internal_names, internal_names))
    },
    report = function(par = start, names = NULL) {
      if (is.character(par)) return(handle$report(start, par))
      reply <- ask_at(paste(c("report", names), collapse = "\n"), par)
      stats::setNames(unpack_arrays(reply$numbers, length(reply_lines(reply))), reply_lines(reply))
    },
    natural = natural,
    internal = function(values) {
      stats::setNames(ask(session, "internal", completed(values, natural(start)))$numbers, internal_names)
    },
    objects = function() {
      utils::read.delim(text = ask(session, "objects")$text, colClasses = "character", na.strings = "")
    },
    fit = function(...) admb_fit(handle, ...),
    errors = function(...) admb_errors(handle, ...),
    profile = function(...) admb_profile(handle, ...),
    scenarios = function(...) admb_scenarios(handle, ...),
    retro = function(...) admb_retro(handle, ...),
    residuals = function(...) admb_residuals(handle, ...),
    simulate = function(...) admb_simulate(handle, ...),
    sample = function(...) admb_sample(handle, ...),
    effects = description$numbers[2 * n + 1],
    folder = session$folder,
    internals = list(session = session, ask_at = ask_at, natural_names = natural_names)
  )
  class(handle) <- "admb_model"
  handle
}

# Values that have names are taken by them, so that those of another model cannot pass for this one's.
in_order <- function(par, internal_names, natural_names) {
  unknown <- setdiff(names(par), internal_names)
  if (any(unknown %in% natural_names)) {
    fail("these are natural values, and this model has bounds or scale factors; convert them with $internal()")
  }
  if (length(par) != length(internal_names)) return(par)
  if (length(unknown) > 0 || anyDuplicated(names(par))) {
    fail("par has no value for ", setdiff(internal_names, names(par))[1], "; unname() it to go by position")
  }
  par[internal_names]
}

# Values that have names replace those in `defaults`.
completed <- function(values, defaults) {
  if (is.null(names(values))) return(values)
  unknown <- setdiff(names(values), names(defaults))
  if (length(unknown) > 0) fail("the model estimates no parameter called ", unknown[1])
  replace(defaults, names(values), unlist(values))
}

print.admb_model <- function(x, ...) {
  is_closed <- x$internals$session$is_closed
  cat("The model ", x$name, if (is_closed) " (closed)", ": ", length(x$par), " parameters, ",
    format(x$effects, scientific = FALSE), " random effects\n",
    sep = ""
  )
  if (!is_closed) {
    objects <- x$objects()
    print(objects[!is.na(objects$phase), ], row.names = FALSE, right = FALSE, na.print = "")
  }
  invisible(x)
}

close.admb_model <- function(con, ...) {
  close_session(con$internals$session)
  invisible()
}

admb_example <- function() {
  folder <- file.path(tempdir(), "admbcl-example")
  dir.create(folder, showWarnings = FALSE)
  file.copy(list.files(system.file("extdata", package = "admbcl"), full.names = TRUE), folder, copy.mode = FALSE)
  file.path(folder, "survey.tpl")
}
