\name{admb_fit}
\alias{admb_fit}
\alias{admb_errors}
\title{Fit a Model}
\description{
\code{admb_fit} runs the program's own fit, through all its phases, in a new folder. \code{admb_errors} gives the same
kind of result at an optimum that was found in another way; it makes none of the program's checks of derivatives and
of random effects. It holds the gradient to the program's own limit, which \code{nlminb} may just miss; if it says
that the fit did not converge, run the optimiser again from where it ended.
}
\usage{
admb_fit(x, track = NULL, flags = NULL, quiet = TRUE)

admb_errors(x, par)
}
\arguments{
\item{x}{A model from \code{\link{admb_model}}.}
\item{track}{Selectors of further variables to list with the estimates. A \code{*} stands for any letters.}
\item{flags}{Further flags of the program, for this run.}
\item{quiet}{If \code{FALSE}, what the program prints is shown.}
\item{par}{Internal values, as \code{x$fn} takes them.}
}
\value{
A list of class \code{admb_fit}, with \link[=summary.admb_fit]{the usual methods}.
\item{estimates}{A data frame of every parameter, random effect and reported value, with its indices, role, standard
  error and 95\% interval. After \code{flags = "-biascorrect"} it has the column \code{corrected} too.}
\item{objective, max_gradient, converged}{Of the fit.}
\item{par}{The estimates as internal values; \code{NULL} if \code{flags} changed which parameters are estimated.}
\item{report(names)}{The model's variables at the estimate.}
\item{details}{All of the program's JSON report, with its verdict.}
\item{folder}{Where the run's files are, until the model is closed.}
}
\examples{
if (nzchar(Sys.which("admb"))) withAutoprint({
  m <- admb_model(admb_example(), fix = c(trend = 0))
  fit <- admb_fit(m)
  fit
  fit$report("nll_tows")
  coef(admb_errors(m, nlminb(m$par, m$fn, m$gr)$par))
  close(m)
})
}
