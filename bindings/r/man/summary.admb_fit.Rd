\name{summary.admb_fit}
\alias{summary.admb_fit}
\alias{print.summary.admb_fit}
\alias{print.admb_fit}
\alias{coef.admb_fit}
\alias{vcov.admb_fit}
\alias{confint.admb_fit}
\alias{logLik.admb_fit}
\alias{as.data.frame.admb_fit}
\alias{plot.admb_fit}
\title{Methods for a Fit}
\description{
Estimates, their covariance and intervals, the likelihood, and a plot. All are on the parameters' natural scale.
}
\usage{
\method{summary}{admb_fit}(object, ...)

\method{coef}{admb_fit}(object, ...)

\method{vcov}{admb_fit}(object, ...)

\method{confint}{admb_fit}(object, parm = names(coef(object)), level = 0.95, ...)

\method{logLik}{admb_fit}(object, ...)

\method{as.data.frame}{admb_fit}(x, ...)

\method{plot}{admb_fit}(x, names = NULL, ...)
}
\arguments{
\item{object, x}{A fit from \code{\link{admb_fit}} or \code{\link{admb_errors}}.}
\item{parm}{Names of elements or of whole objects, which may be reported values or random effects; or places among the
  coefficients.}
\item{level}{The confidence level.}
\item{names}{The objects to draw. By default they are the first nine vectors that are reported or random, or else the
  parameters.}
\item{...}{For \code{plot}, graphical parameters.}
}
\details{
Intervals are by the normal approximation, and stop at a parameter's bounds.

\code{logLik} is minus the objective, and counts the estimated parameters as its degrees of freedom. So \code{AIC}
means what it should only if the objective is a likelihood, with no priors or penalties, and two models compare only
if they keep the same constants.
}
\value{
\code{summary} and \code{as.data.frame} give data frames, \code{coef} a vector, and \code{vcov} and \code{confint}
matrices. \code{plot} returns \code{x}, invisibly.
}
\examples{
if (nzchar(Sys.which("admb"))) withAutoprint({
  fit <- admb_fit(admb_model(admb_example(), random = "year_dev"))
  summary(fit)
  confint(fit, c("trend", "biomass[2022]"))
  AIC(fit)
  plot(fit)
})
}
