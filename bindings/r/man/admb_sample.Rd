\name{admb_sample}
\alias{admb_sample}
\title{Draw from a Model's Posterior}
\description{
Fits the model, and runs chains of the no-U-turn sampler side by side, on the parameters and any random effects. A
parameter with no prior in the template has a flat one on its natural scale.
}
\usage{
admb_sample(x, draws = 1000, warmup = 1000, chains = 4, seed = NULL,
  flags = NULL, quiet = TRUE)
}
\arguments{
\item{x}{A model, or a fit, whose flags then hold too.}
\item{draws, warmup}{Iterations of each chain that are kept, and those before them that tune it.}
\item{chains}{How many chains.}
\item{seed}{A positive integer. Without one, each call gives the same draws; R's own seed has no part.}
\item{flags}{Further flags of the program, for this run.}
\item{quiet}{If \code{FALSE}, what the program prints is shown.}
}
\value{
A data frame that \code{posterior::as_draws_df} takes, with the columns \code{.chain} and \code{.iteration}, one for
each element and reported value, and \code{divergent__}. Its attribute \code{diagnostics} has each one's summaries,
R-hat and effective sample sizes, and \code{folder} is that of the run.
}
\examples{
if (nzchar(Sys.which("admb"))) withAutoprint({
  m <- admb_model(admb_example())
  draws <- admb_sample(m, 500, 500, chains = 2)
  head(attr(draws, "diagnostics"))
  close(m)
})
}
