# The dialogue with a model's program. A session is an environment that holds the program, its flags and its folder,
# and while the program runs also its process and pipes. It starts again by itself after a crash or an interruption.

protocol_version <- 1L
frame_kinds <- list(message = 0L, refusal = 1L, warning = 2L)

new_session <- function(folder) {
  session <- new.env(parent = emptyenv())
  session$is_temporary <- is.null(folder)
  if (session$is_temporary) folder <- tempfile("admbcl-")
  dir.create(folder, showWarnings = FALSE, recursive = TRUE)
  if (!dir.exists(folder)) fail("cannot make the folder ", folder)
  session$folder <- normalizePath(folder)
  session$owner <- Sys.getpid()
  session$is_closed <- FALSE
  reg.finalizer(session, close_session, onexit = TRUE)
  session
}

# A new folder within the model's, for one run.
run_folder <- function(session, kind) {
  if (session$is_closed) fail("the model has been closed")
  if (!dir.exists(session$folder)) fail("the model's folder has gone; make the model again with admb_model()")
  folder <- tempfile(paste0(kind, "-"), session$folder)
  dir.create(folder)
  folder
}

start_program <- function(session) {
  # In a fork, as under mclapply(), the running program is the parent's. Collecting its process would stop it.
  if (!is.null(session$process)) session$inherited <- c(session$inherited, session$process)
  session$process <- NULL
  folder <- run_folder(session, "session")
  pipes <- .Call(C_open_pipes)
  session$pipes <- pipes$ours
  session$user <- Sys.getpid()
  session$console <- file.path(folder, "console.txt")
  input <- processx::conn_create_fd(pipes$input)
  output <- processx::conn_create_fd(pipes$output)
  tryCatch(
    session$process <- processx::process$new(session$program, c(session$flags, "--session"),
      stdin = input, stdout = output, stderr = session$console, wd = folder, poll_connection = FALSE
    ),
    error = function(error) fail("cannot run ", session$program, ": ", conditionMessage(error)),
    finally = lapply(list(input, output), close)
  )
  version <- .Call(C_read_greeting, session$pipes)
  if (is.na(version)) {
    fail(
      session$program, " ended before it answered. Was it built by this version of admb-cl?\n",
      paste(utils::tail(last_console_lines(session$console), 10), collapse = "\n")
    )
  }
  if (version != protocol_version) {
    fail(session$program, " speaks protocol ", version, ", and this package ", protocol_version)
  }
}

is_running <- function(session) {
  .Call(C_are_open, session$pipes) && session$user == Sys.getpid()
}

# A program ends when its pipes close. It gets so many milliseconds for that, and its exit status is returned.
stop_program <- function(session, patience = 0) {
  if (!is_running(session)) return(NULL)
  .Call(C_close_pipes, session$pipes)
  process <- session$process
  session$process <- NULL
  if (is.null(process)) return(NULL)
  if (patience > 0) process$wait(patience)
  process$kill()
  process$get_exit_status()
}

close_session <- function(session) {
  stop_program(session, patience = 2000)
  session$is_closed <- TRUE
  if (session$is_temporary && session$owner == Sys.getpid()) unlink(session$folder, recursive = TRUE)
}

# Sends a request, and returns the reply's text and numbers.
ask <- function(session, text, numbers = double()) {
  if (!is.numeric(numbers) && !all(is.na(numbers))) fail("the parameters must be a numeric vector")
  numbers <- as.double(numbers)
  is_answered <- FALSE
  on.exit(if (!is_answered) stop_program(session))
  if (!is_running(session)) start_program(session)
  .Call(C_send_frame, session$pipes, text, numbers)
  warnings <- NULL
  repeat {
    frame <- .Call(C_receive_frame, session$pipes)
    if (is.null(frame)) fail_with_console(stop_program(session, patience = 5000), session$console)
    if (frame$kind != frame_kinds$warning) break
    warnings <- c(warnings, frame$text)
  }
  is_answered <- TRUE
  if (!is.null(warnings)) warn_of(warnings)
  if (frame$kind == frame_kinds$refusal) fail(sub("^error: ", "", frame$text))
  frame
}

reply_lines <- function(reply) {
  strsplit(reply$text, "\n", fixed = TRUE)[[1]]
}
