# Arguments as the program's flags. Ours have two dashes, which leaves any flag of the same name to the model.

number_text <- function(x, what) {
  if (!(is.numeric(x) || is.logical(x)) || length(x) != 1 || !is.finite(x)) fail(what, " must be one finite number")
  short <- sprintf("%.15g", as.double(x))
  if (as.double(short) == x) short else sprintf("%.17g", x)
}

# Nothing if the value is NULL.
number_flag <- function(flag, value, what) {
  if (!is.null(value)) c(flag, number_text(value, what))
}

# Each element is a selector, or a value with a selector as its name.
selector_flags <- function(role, selectors) {
  names <- if (is.null(names(selectors))) character(length(selectors)) else names(selectors)
  one_flag <- function(name, value) {
    if (nzchar(name)) return(c(paste0("--", role), paste0(name, "=", number_text(value, paste(role, "for", name)))))
    if (!is.character(value) || anyNA(value)) fail(role, " takes the names of the model's objects")
    c(paste0("--", role), paste(value, collapse = ","))
  }
  unlist(Map(one_flag, names, selectors), use.names = FALSE)
}

# An element that starts with a dash may hold several words.
flag_words <- function(flags) {
  if (is.null(flags)) return(NULL)
  if (!is.atomic(flags) || anyNA(flags)) fail("flags must be a character vector")
  words_of <- function(word) if (startsWith(word, "-")) strsplit(word, "[[:space:]]+")[[1]] else word
  unlist(lapply(as.character(flags), words_of))
}
