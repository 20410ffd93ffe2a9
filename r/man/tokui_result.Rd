\name{tokui_result}
\alias{tokui_result}
\alias{as.data.frame.tokui_result}
\alias{plot.tokui_result}
\alias{log_lik_draws}
\title{Results of compare, fit and loo}
\description{
A list with the keys of the command's JSON, which prints as a verdict and a table;
\code{summary} prints the rest. The Monte Carlo
error of \code{X} is \code{mcse_X}, and its sampling error is \code{se_X}. What cannot be computed is
\code{NA}, with the cause under \code{reasons}.
}
\usage{
\method{as.data.frame}{tokui_result}(x, row.names = NULL, optional = FALSE, ..., table = NULL)

\method{plot}{tokui_result}(x, which = NULL, ...)

log_lik_draws(x)
}
\arguments{
  \item{x}{a result; for \code{log_lik_draws}, of \code{\link{fit}}.}
  \item{table}{\code{"models"}, \code{"pointwise"}, \code{"parameters"}, \code{"predictions"},
    \code{"ladder"}, \code{"classes"}, \code{"checks"}, \code{"accuracy"} or \code{"loo_predictions"}. The default is the parameters of a fit, and the models otherwise.}
  \item{which}{any of \code{"prediction"}, \code{"evidence"}, \code{"parameters"} (the first 30) and
    \code{"pareto_k"} (of the model that predicts best).}
  \item{row.names, optional, \dots}{not used.}
}
\details{
\code{x$best} names the winners and \code{x$models} has a list for each model. With one model, its
keys are the result's too, and the result is an object of the \pkg{loo} package. With several,
\code{x$loo} lists such objects, and \code{loo::loo_compare(x)} compares them.

A fit has its draws in \code{x$posterior}, and the \pkg{posterior} package takes it as it is.

Errors have class \code{tokui_error}. Warnings have class \code{tokui_warning}, and a \code{code}.
}
\value{
\code{as.data.frame} gives a data frame, \code{plot} gives \code{x} invisibly, and
\code{log_lik_draws} gives an array of iterations by chains by observations.
}
\examples{
result <- compare(cars, polynomial(dist ~ speed, degree = 0:3))
as.data.frame(result)[c("name", "elpd_loo", "free_energy")]
plot(result)
}
