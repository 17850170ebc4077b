# Returns the graphical parameters to restore.
make_panels <- function(count) {
  if (count > 1) graphics::par(mfrow = grDevices::n2mfrow(count), mar = c(4, 4, 1, 1)) else list()
}

plot_series <- function(rows, name, ...) {
  limits <- range(rows[c("value", "lower95", "upper95")], finite = TRUE)
  graphics::plot(rows$index1, rows$value, type = "n", ylim = limits, xlab = "", ylab = name, ...)
  known <- rows[is.finite(rows$se), ]
  graphics::polygon(c(known$index1, rev(known$index1)), c(known$lower95, rev(known$upper95)),
    col = "grey85", border = NA
  )
  graphics::lines(rows$index1, rows$value)
}

plot_intervals <- function(rows, name, ...) {
  limits <- range(rows[c("value", "lower95", "upper95")], finite = TRUE)
  graphics::dotchart(rev(rows$value), rev(rownames(rows)), xlim = limits, xlab = name, pch = 19, ...)
  graphics::segments(rev(rows$lower95), seq_len(nrow(rows)), rev(rows$upper95))
}

plot.admb_fit <- function(x, names = NULL, ...) {
  most_panels <- 9
  table <- x$estimates
  is_in_series <- !is.na(table$index1) & !grepl(",", rownames(table), fixed = TRUE)
  if (is.null(names)) {
    names <- utils::head(unique(table$name[is_in_series & table$role %in% c("sdreport", "random")]), most_panels)
  }
  if (length(names) == 0) {
    plot_intervals(table[table$role == "estimated", ], "Estimate", ...)
    return(invisible(x))
  }
  unknown <- setdiff(names, table$name)
  if (length(unknown) > 0) fail("the fit has no estimate called ", unknown[1])
  before <- make_panels(length(names))
  on.exit(graphics::par(before))
  for (name in names) {
    is_its <- table$name == name
    draw <- if (all(is_in_series[is_its])) plot_series else plot_intervals
    draw(table[is_its, ], name, ...)
  }
  invisible(x)
}

plot.admb_profile <- function(x, ...) {
  names <- unique(x$name)
  before <- make_panels(length(names))
  on.exit(graphics::par(before))
  for (name in names) {
    rows <- x[x$name == name, ]
    parts <- as.matrix(rows[setdiff(names(rows), c("name", "value", "max_gradient"))])
    parts <- parts[, colSums(is.finite(parts)) > 0, drop = FALSE]
    rises <- sweep(parts, 2, apply(parts, 2, min, na.rm = TRUE))
    style <- list(col = seq_len(ncol(rises)), lty = 1, lwd = c(3, rep(1, ncol(rises) - 1)))
    graphics::matplot(rows$value, rises,
      type = "l", col = style$col, lty = style$lty, lwd = style$lwd, xlab = name, ylab = "Rise above the least", ...
    )
    do.call(graphics::legend, c(list("top", legend = colnames(rises), bty = "n"), style))
  }
  invisible(x)
}
