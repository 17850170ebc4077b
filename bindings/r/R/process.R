# Running programs to their end, building templates, and saying why either failed.

fail <- function(...) {
  stop(errorCondition(paste0(...), class = "admb_error"))
}

warn_of <- function(texts) {
  for (text in texts) warning(warningCondition(text, class = "admb_warning"))
}

# A model may print bytes that are no text.
printable <- function(bytes) {
  iconv(rawToChar(bytes[bytes != 0]), "UTF-8", "UTF-8", sub = "?")
}

last_console_lines <- function(console) {
  most_bytes <- 20000
  connection <- file(console, "rb")
  on.exit(close(connection))
  seek(connection, max(0, file.size(console) - most_bytes))
  strsplit(printable(readBin(connection, "raw", most_bytes)), "\r?\n")[[1]]
}

# The program's own message if it gave one, or else how it ended and what it printed last.
fail_with_console <- function(status, console) {
  lines <- last_console_lines(console)
  errors <- grep("(^|: )error: ", lines)
  if (status == 1 && length(errors) > 0) {
    fail(sub("(^|: )error: ", "\\1", paste(lines[max(errors):length(lines)], collapse = "\n")))
  }
  ending <- if (status < 0) paste("crashed, with signal", -status) else paste("ended, with exit status", status)
  last <- utils::tail(lines[nzchar(lines)], 10)
  fail("the model's program ", ending, if (length(last) > 0) ", after it printed:\n", paste(last, collapse = "\n"))
}

# Returns the exit status. After Ctrl-C, the program is stopped with all that it has started.
run_to_end <- function(program, words, folder, console, quiet = TRUE) {
  child <- processx::process$new(program, words, wd = folder, stdin = "|", stdout = console, stderr = "2>&1")
  on.exit({
    if (child$is_alive()) child$kill_tree()
    close(child$get_input_connection())
  })
  printed <- file(console, "rb")
  on.exit(close(printed), add = TRUE)
  repeat {
    child$wait(200)
    has_ended <- !child$is_alive()
    if (!quiet) cat(printable(readBin(printed, "raw", file.size(console) - seek(printed))))
    if (has_ended) return(child$get_exit_status())
  }
}

# A file, and all that it includes by a name in quotes.
with_included <- function(file, known = character()) {
  lines <- readLines(file, warn = FALSE, skipNul = TRUE)
  pattern <- "^.*#[ \t]*include[ \t]*[\"<]([^\">]+)[\">].*$"
  names <- sub(pattern, "\\1", grep(pattern, lines, value = TRUE, useBytes = TRUE), useBytes = TRUE)
  paths <- file.path(dirname(file), names)
  known <- c(known, file)
  for (path in normalizePath(paths[utils::file_test("-f", paths)])) {
    if (!path %in% known) known <- with_included(path, known)
  }
  known
}

program_suffix <- function() {
  if (.Platform$OS.type == "windows") ".exe" else ""
}

# Builds the program beside its template, unless it is newer than all that it is made from.
build_if_changed <- function(template) {
  program <- paste0(tools::file_path_sans_ext(template), program_suffix())
  admb <- Sys.which("admb")
  kernels <- list.files(dirname(template), "[.]cl$", full.names = TRUE)
  sources <- c(with_included(template), kernels, admb[nzchar(admb)])
  if (file.exists(program) && all(file.mtime(sources) <= file.mtime(program))) return(program)
  if (!nzchar(admb)) fail("cannot build ", template, ", since there is no admb on the PATH; add admb-cl's bin folder")

  message("Building ", basename(template))
  console <- tempfile()
  on.exit(unlink(console))
  if (run_to_end(normalizePath(admb), basename(template), dirname(template), console) != 0) {
    fail("cannot build ", template, "\n", paste(utils::head(readLines(console, warn = FALSE), 40), collapse = "\n"))
  }
  program
}
