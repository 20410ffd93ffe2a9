\name{show_model}
\alias{show_model}
\title{A Regression as a Model File}
\description{
Prints the model file that a regression comes to, priors and all. Edit the text and give it to
\code{\link{fit}} or \code{\link{compare}} as a model. It names any columns that R worked out for the
formula, which the data must then have.
}
\usage{show_model(data, ...)}
\arguments{
  \item{data}{as for \code{\link{compare}}.}
  \item{\dots}{one regression; \code{drop_missing}, and the options that say how to read a file.}
}
\value{The text, invisibly.}
\examples{
show_model(cars, regression(dist ~ speed, family = student))
}
