\name{admb_profile}
\alias{admb_profile}
\alias{admb_scenarios}
\alias{admb_retro}
\alias{admb_residuals}
\alias{admb_simulate}
\alias{profile.admb_fit}
\alias{residuals.admb_fit}
\alias{plot.admb_profile}
\title{Review a Model}
\description{
Profiles by component, scenarios, a retrospective analysis, quantile residuals and a self-test. Each fits the model
again in a new folder, and spreads its further runs over the cores.
}
\usage{
admb_profile(x, name, from = NULL, to = NULL, by = (to - from) / 10,
  track = NULL, flags = NULL, quiet = TRUE)

admb_scenarios(x, scenarios, track = NULL, flags = NULL, quiet = TRUE)

admb_retro(x, switch, peels = 5, last_year = NULL, track = NULL,
  flags = NULL, quiet = TRUE)

admb_residuals(x, seed = NULL, flags = NULL, quiet = TRUE)

admb_simulate(x, runs = 50, seed = NULL, track = NULL, flags = NULL,
  quiet = TRUE)

\method{profile}{admb_fit}(fitted, ...)

\method{residuals}{admb_fit}(object, ...)

\method{plot}{admb_profile}(x, ...)
}
\arguments{
\item{x}{A model, or a fit, whose flags then hold too. For \code{plot}, a profile.}
\item{name}{The parameters or variables to profile.}
\item{from, to, by}{The grid. Without one, a profile goes three standard errors each way.}
\item{track}{Selectors of the variables to record in each run; a \code{*} stands for any letters. By default a profile
  has the objective's terms by line of the template, and the others have the \code{sdreport} values.}
\item{scenarios}{Lines of flags, with names, as in \code{c(low_M = "-fix M=0.1")}.}
\item{switch}{An integer of \code{DATA_SECTION} that tells the model how many years to leave out.}
\item{peels}{How many peels; negative if the switch counts down.}
\item{last_year}{The last year of data, if the tracked arrays keep their length in a peel.}
\item{runs}{How many times the data are drawn anew and fitted.}
\item{seed}{A positive integer, from which the random numbers are made. R's own seed has no part.}
\item{flags}{Further flags of the program, for this run.}
\item{quiet}{If \code{FALSE}, what the program prints is shown.}
\item{fitted, object}{A fit.}
\item{...}{Arguments of \code{admb_profile} or \code{admb_residuals}; for \code{plot}, graphical parameters.}
}
\details{
Residuals and simulations cover the data of the library's densities, such as \code{dnorm} and \code{dmultinom}, and not
likelihoods that are written by hand. With \code{quiet = FALSE} the run says which lines are covered.
}
\value{
A data frame with a row for each point, scenario, datum or quantity. A run that failed has \code{NA}.
\code{admb_retro} gives a list of two: \code{peels}, and Mohn's \code{rho}.
}
\examples{
if (nzchar(Sys.which("admb"))) withAutoprint({
  m <- admb_model(admb_example())
  plot(admb_profile(m, "trend", track = "nll_*"))
  admb_scenarios(m, c(flat = "-fix trend=0"), track = "level")
  admb_retro(m, "peel", 2)$rho
  qqnorm(admb_residuals(m)$residual)
  close(m)
})
}
