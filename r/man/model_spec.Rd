\name{model_spec}
\alias{model_spec}
\title{Ways to Write a Model}
\description{
A model is a call to a family, such as \code{mixture(waiting, k = 1:3)}; a formula, which means a
linear model; a string, with a spec, the path of a model file, or such a file's text on several
lines; a \code{model_spec}; or a list of any but the first.
An option with several values makes one candidate for each.
}
\usage{model_spec(.family, .formula = NULL, ...)}
\arguments{
  \item{.family}{a family's name, or the path of a model file.}
  \item{.formula}{\code{y ~ x}, or \code{~ y} for a family without predictors.}
  \item{\dots}{the family's options, or the file's constants.}
}
\details{
The families are \code{polynomial}, \code{mixture}, \code{linear}, \code{logistic}, \code{poisson},
\code{reduced_rank}, \code{factor}, \code{latent_class}, \code{hmm} and \code{network}. They are not
R functions: the verbs read such a call, and evaluate its options where they were called. Use
\code{model_spec} to keep a model in a variable or to pass it through a function of your own.

Formulas may hold \code{.}, interactions and transforms, as for \code{\link[stats]{lm}}. On the left,
\code{+} and \code{cbind} join several responses. Offsets, varying effects and a linear model
without an intercept need a model file.
}
\value{An object of class \code{tokui_spec}.}
\examples{
curves <- lapply(1:2, function(d) model_spec("polynomial", dist ~ log(speed), degree = d))
compare(cars, curves)$best
}
