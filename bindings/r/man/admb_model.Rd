\name{admb_model}
\alias{admb_model}
\alias{close.admb_model}
\alias{print.admb_model}
\title{Open a Model}
\description{
Builds a template if it has changed, starts its program as a child process, and returns a handle on its objective in
the last phase.
}
\usage{
admb_model(model, data = NULL, start = NULL, random = NULL, free = NULL,
  fix = NULL, tie = NULL, sdreport = NULL, set = NULL, flags = NULL,
  inputs = dirname(model), folder = NULL)

\method{print}{admb_model}(x, ...)

\method{close}{admb_model}(con, ...)
}
\arguments{
\item{model}{The path of a \file{.tpl} file, or of a program that admb-cl has built. A template is built beside
  itself, if it, a file that it includes from its folder, a \file{.cl} file there, or \command{admb} is newer than its
  program.}
\item{data}{A list with a value for each \code{init_} object of \code{DATA_SECTION}, by name, in place of the data
  file. See below. With \code{NULL} the model reads its files.}
\item{start}{A list of starting values for some parameters, by name and on their natural scale. One number serves for
  a whole array.}
\item{random}{Selectors of parameters to integrate out. A selector is a name with optional declared indices, such as
  \code{"M"}, \code{"level(6:8)"} or \code{"N[1990,1]"}.}
\item{free}{Selectors of parameters to estimate, though the template fixes them.}
\item{fix}{Selectors of parameters to hold at their starting values; or values with selectors as their names, as in
  \code{c(M = 0.2)}; or a list of both.}
\item{tie}{Selectors of elements that share one value, or a list of such groups.}
\item{sdreport}{Selectors of further variables that get standard errors.}
\item{set}{New values for elements of \code{DATA_SECTION}, with selectors as their names.}
\item{flags}{Further flags of the program, for all its runs, as in \code{c("-maxfn 500", "-ind", "my data.dat")}. An
  element that starts with a dash is split at its blanks.}
\item{inputs}{The folder of the model's input files. Each run gets copies of its files of up to 16 MB, and writes
  nothing to it.}
\item{folder}{Where to keep the runs. By default it is a temporary folder, which goes when the model is closed.}
\item{x, con}{A model.}
\item{...}{Not used.}
}
\section{Data}{
An array must have the declared sizes, with the first index as its rows; levels of one element do not count. A ragged
array is a list of its rows. A data frame stands for its matrix, a factor for its codes from 1, and a logical value
for 0 or 1. A missing name, a wrong shape, \code{NA}, or a fraction for an integer is an error, and a name that the
model does not read draws a warning.

The list replaces the main data file only, and serves only declarations. What a model reads after
\code{ad_comm::change_datafile_name} still comes from that file.
}
\section{Internal values}{
The functions take the values on which the program's own minimiser works, so an optimiser needs no bounds. These are a
parameter's own values, unless it has bounds or a scale factor. Such an element is named as in \code{internal(M)}.
}
\section{The process}{
After a crash, a call of \code{exit} or Ctrl-C, the next call starts the program again. It ends when the model is
closed or collected, or when R ends. A fork, as under \code{parallel::mclapply}, starts a program of its own.
}
\value{
A list of class \code{admb_model}. Each \code{par} below defaults to the starting values.
\item{par}{The starting values, as internal values.}
\item{fn(par), gr(par), he(par)}{The objective, with any random effects integrated out; its gradient; and its Hessian.
  \code{fn} is \code{Inf} where the model's objective is not finite.}
\item{report(par, names)}{Runs \code{PROCEDURE_SECTION}, and returns a list of these variables or data, or of all of
  \code{PARAMETER_SECTION}. The declared indices are their names.}
\item{natural(par), internal(values)}{Convert to and from the values that the model sees. Named \code{values} may
  leave out elements, which keep their starting values.}
\item{objects()}{A data frame of all that the template declares.}
\item{fit, errors, profile, scenarios, retro, residuals, simulate, sample}{\code{m$fit(...)} is
  \code{admb_fit(m, ...)}, and so on.}
\item{effects, folder}{The number of random effects, and the folder of the runs.}
}
\seealso{\code{\link{admb_fit}}, \code{\link{admb_profile}}, \code{\link{admb_sample}}}
\examples{
if (nzchar(Sys.which("admb"))) withAutoprint({
  m <- admb_model(admb_example(), random = "year_dev", free = "log_year_sd")
  best <- nlminb(m$par, m$fn, m$gr)
  m$natural(best$par)
  m$report(best$par, "biomass")
  close(m)
})
}
