\name{candidate}
\alias{candidate}
\alias{predict.tokui_result}
\alias{save_fit}
\alias{load_fit}
\alias{format_result}
\title{Using a Result Without Sampling Again}
\description{
These take a candidate out of a comparison, predict new rows, keep a result in a file that the
command and Python read too, and write its tables and methods for a paper.
}
\usage{
candidate(x, model = NULL, level = NULL, check = NULL)

\method{predict}{tokui_result}(object, newdata = NULL, level = 0.9, average = NULL, ...)

save_fit(x, file)

load_fit(file)

format_result(x, format = c("markdown", "latex", "csv", "methods", "text"), details = FALSE)
}
\arguments{
  \item{x, object}{a result of \code{\link{compare}} or \code{\link{fit}}.}
  \item{model}{a name or a position; by default the model that predicts best.}
  \item{level}{of the intervals.}
  \item{check}{against the data: \code{"quick"}, \code{"full"} or \code{"none"}.}
  \item{newdata}{rows to predict, given as the data were; by default the fitted ones.}
  \item{average}{the weights of several models: \code{"stacking"} or \code{"probability"}.}
  \item{\dots}{\code{threads}, and the options that say how a file is read.}
  \item{file}{a path.}
  \item{format}{\code{"methods"} is a paragraph with its references. The others give the tables.}
  \item{details}{whether to give every table, as \code{summary} does.}
}
\details{
\code{saveRDS} keeps a result whole. A file of \code{save_fit} holds no R code, so its predictions need
any terms that only R can work out, such as \code{ns(x, 3)}, as columns.
}
\value{
\code{candidate} gives a \link[=tokui_fit]{fit}, and \code{load_fit} what was saved. \code{predict}
gives a data frame with each row's \code{mean}, \code{sd}, \code{lower} and \code{upper}, and their
Monte Carlo errors. \code{format_result} gives one string.
}
\examples{
result <- compare(cars, polynomial(dist ~ speed, degree = 0:3))
predict(result, data.frame(speed = 30), level = 0.95)[c("mean", "lower", "upper")]
coef(candidate(result))
format_result(result, "markdown")
}
