\name{model_spec}
\alias{model_spec}
\title{Ways to Write a Model}
\description{
A model is a call to a family, such as \code{mixture(waiting, k = 1:3)}; a formula, which means a
regression with normal noise; a string, with a spec, the path of a model file, or such a file's text on several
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
The families are \code{regression}, \code{linear}, \code{logistic}, \code{poisson},
\code{polynomial}, \code{mixture},
\code{reduced_rank}, \code{factor}, \code{latent_class}, \code{hmm} and \code{network}. They are not
R functions: the verbs read such a call, and evaluate its options where they were called. Use
\code{model_spec} to keep a model in a variable or to pass it through a function of your own.

A regression's formula means what it does for \code{\link[stats]{lm}} and lme4, and \code{s(x)} is a
penalised spline. R works out any function that the library lacks, and any contrasts other than
treatment ones. \code{family} is a word or a \code{\link[stats]{family}} object; \code{dispersion} and
\code{zero} are formulas; and \code{weights}, \code{trials}, \code{se} and \code{event} are looked for
in the data first. In the other families, \code{+} and \code{cbind} on the left join several responses.

A name given to a model, as an argument or in a list, is its name in the result.
}
\value{An object of class \code{tokui_spec}.}
\examples{
curves <- lapply(1:2, function(d) model_spec("polynomial", dist ~ log(speed), degree = d))
compare(cars, curves)$best
}
