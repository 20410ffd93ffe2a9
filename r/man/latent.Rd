\name{latent}
\alias{latent}
\title{Class Probabilities and Factor Scores}
\description{
Says which class or state each row is in, or gives its factor scores, for a fit of \code{mixture},
\code{latent_class}, \code{hmm} or \code{factor}.
}
\usage{
latent(x, newdata = NULL)
}
\arguments{
  \item{x}{a result of \code{\link{fit}}.}
  \item{newdata}{other rows, given as the data were; by default the fitted ones.}
}
\value{
A data frame with the columns \code{row}; then \code{p1}, \code{p2}, \dots and \code{class}, or
\code{score1}, \dots and \code{sd1}, \dots; and \code{mcse}, the largest Monte Carlo error in the
row. In a hidden Markov model \code{class} is the likeliest path.
}
\examples{
eruptions <- fit(faithful, mixture(eruptions + waiting, k = 2))
head(latent(eruptions))
latent(eruptions, data.frame(eruptions = 3, waiting = NA))
}
