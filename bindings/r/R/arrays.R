# R's vectors, arrays and lists to and from the protocol's packed arrays.

ragged_mark <- -1

pack_array <- function(x, name) {
  if (is.data.frame(x)) {
    is_text <- vapply(x, is.character, logical(1))
    if (any(is_text)) fail("the column ", names(x)[is_text][1], " of ", name, " holds text")
    x <- data.matrix(x)
  }
  if (is.list(x) && !is.object(x)) {
    return(c(ragged_mark, 1, length(x), unlist(lapply(x, pack_array, name), use.names = FALSE)))
  }
  if (!is.numeric(x) && !is.logical(x) && !is.factor(x)) {
    fail(name, " must hold numbers, and holds an object of class ", class(x)[1])
  }
  sizes <- if (is.null(dim(x))) length(x) else dim(x)
  c(length(sizes), rbind(1, sizes), as.double(if (length(sizes) > 1) aperm(x) else x))
}

value_frame <- function(name, value) {
  if (!is.character(value)) return(.Call(C_frame_bytes, name, pack_array(value, name)))
  if (anyNA(value) || any(grepl("\n", value, fixed = TRUE))) fail(name, " has a text that is NA, or has a line end")
  .Call(C_frame_bytes, paste(c(name, value), collapse = "\n"), double())
}

# Writes `values` to a file in `folder`, and returns the flag for it. `kind` is "data" or "start".
value_list_flag <- function(values, kind, folder) {
  if (is.null(values)) return(NULL)
  if (is.environment(values) || is.numeric(values)) values <- as.list(values)
  is_named <- length(values) == 0 || (!is.null(names(values)) && all(nzchar(names(values))))
  if (!is.list(values) || !is_named) fail(kind, " must be a list in which each value has a name")
  path <- tempfile(paste0(kind, "-"), folder, ".list")
  connection <- file(path, "wb")
  on.exit(close(connection))
  for (i in seq_along(values)) writeBin(value_frame(names(values)[i], values[[i]]), connection)
  c(paste0("--", kind, "_list"), path)
}

# So many arrays, with their declared indices as names.
unpack_arrays <- function(numbers, count) {
  taken <- 0
  take <- function(n) {
    taken <<- taken + n
    numbers[taken - n + seq_len(n)]
  }
  take_indices <- function(...) {
    first <- take(1)
    as.character(as.integer(first - 1 + seq_len(take(1))))
  }
  take_array <- function(...) {
    rank <- take(1)
    if (rank == ragged_mark) return(sapply(take_indices(), take_array, simplify = FALSE))
    indices <- lapply(seq_len(rank), take_indices)
    values <- take(prod(lengths(indices)))
    if (rank == 0) return(values)
    if (rank == 1) return(stats::setNames(values, indices[[1]]))
    aperm(array(values, rev(lengths(indices)), rev(indices)))
  }
  lapply(seq_len(count), take_array)
}
