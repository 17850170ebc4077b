\name{admbcl-package}
\alias{admbcl}
\alias{admbcl-package}
\docType{package}
\title{AD Model Builder Models as Objects}
\description{
\code{\link{admb_model}} builds a template with admb-cl, and gives its objective, gradient, Hessian and variables as
functions. \code{\link{admb_fit}} fits it, \code{\link{admb_profile}} and its kin review it, and
\code{\link{admb_sample}} draws from its posterior. \code{vignette("admbcl")} goes through them.

To build a template, admb-cl's \command{admb} must be on the \env{PATH}.
}
\section{Conditions}{
A model's errors have the class \code{admb_error}, and its warnings \code{admb_warning}.
}
\keyword{package}
