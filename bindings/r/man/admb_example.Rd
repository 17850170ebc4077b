\name{admb_example}
\alias{admb_example}
\title{A Small Model to Try}
\description{
Copies a template and its data file to R's temporary folder. The model is a survey index on simulated data: the
logarithm of each tow's catch is a trend, plus a deviation for its year, plus noise.
}
\usage{
admb_example()
}
\value{The path of the template.}
\examples{
writeLines(readLines(admb_example()))
}
