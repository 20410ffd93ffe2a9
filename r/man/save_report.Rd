\name{save_report}
\alias{save_report}
\title{Write a Result as a Web Page}
\description{
Writes the verdict, tables and figures as one self-contained HTML file, and the figures as SVG.
}
\usage{save_report(x, file = NULL, plots = NULL)}
\arguments{
  \item{x}{a result of \code{\link{compare}}, \code{\link{fit}}, \code{\link{loo}},
    \code{\link{simulate}} or \code{\link{rlct}}, made in this R process.}
  \item{file}{the path of the page.}
  \item{plots}{a folder for a file of each figure.}
}
\value{The paths that were written, invisibly.}
\examples{
result <- compare(cars, polynomial(dist ~ speed, degree = 0:3))
save_report(result, tempfile(fileext = ".html"))
}
