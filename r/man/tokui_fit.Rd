\name{tokui_fit}
\alias{tokui_fit}
\alias{coef.tokui_fit}
\alias{confint.tokui_fit}
\alias{vcov.tokui_fit}
\alias{fitted.tokui_fit}
\alias{residuals.tokui_fit}
\alias{update.tokui_fit}
\alias{ranef}
\alias{posterior_predict}
\title{Coefficients, Residuals and Replicates of a Fit}
\description{
A result of \code{\link{fit}} or \code{\link{candidate}} answers R's usual generics, and
\pkg{broom}'s \code{tidy} and \code{glance}.
}
\usage{
\method{coef}{tokui_fit}(object, ...)

\method{confint}{tokui_fit}(object, parm, level = 0.95, ...)

\method{vcov}{tokui_fit}(object, ...)

\method{fitted}{tokui_fit}(object, ...)

\method{residuals}{tokui_fit}(object, ...)

\method{update}{tokui_fit}(object, formula. = NULL, ..., data = NULL, progress = interactive())

ranef(object, ...)

posterior_predict(object, ...)
}
\arguments{
  \item{object}{a fit. \code{ranef} and \code{posterior_predict} pass anything else to \pkg{nlme} and
    \pkg{rstantools}.}
  \item{parm}{the names or positions of some parameters.}
  \item{level}{of the central posterior interval.}
  \item{formula.}{a change to the formula, such as \code{. ~ . + z}.}
  \item{data, progress}{as for \code{\link{fit}}; by default the same data.}
  \item{\dots}{for \code{update}, options of \code{\link{fit}} or of the model, such as \code{k = 3}. For
    \code{posterior_predict}, \code{newdata} and \code{ndraws}.}
}
\value{
\code{coef} gives the posterior means of a regression's coefficients, or of another model's population
parameters; \code{confint} and \code{vcov} are of the same. \code{fitted} gives each observation's
predictive mean, with a column for each response where there are several. \code{ranef} gives a data
frame of posterior means for each grouping. \code{posterior_predict} gives a matrix of draws by rows,
as \pkg{bayesplot} takes it, and with several responses an array.
}
\examples{
braking <- fit(cars, dist ~ speed)
coef(braking)
confint(braking)
dim(posterior_predict(braking, ndraws = 50))
}
