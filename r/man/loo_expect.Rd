\name{loo_expect}
\alias{loo_expect}
\alias{loo_pit}
\alias{psis_weights}
\title{Leave-One-Out Weights, Expectations and PIT Values}
\description{
Estimates for each observation as if it had been left out, by Pareto-smoothed importance sampling of
another sampler's draws.
}
\usage{
psis_weights(log_lik, var = NULL, r_eff = NULL, threads = NULL,
             progress = interactive())
loo_expect(log_lik, values, kind = "mean", probs = NULL, var = NULL,
           r_eff = NULL, threads = NULL, progress = interactive())
loo_pit(log_lik, replicates, observed, var = NULL, r_eff = NULL, seed = 1,
        threads = NULL, progress = interactive())
}
\arguments{
  \item{log_lik}{one model's draws in memory, as for \code{\link{loo}}.}
  \item{values, replicates}{a matrix, an array or posterior draws, for the same draws and
    observations. Columns with the log-likelihood's names are put in its order.}
  \item{kind}{\code{"mean"}, \code{"variance"}, \code{"sd"} or \code{"quantile"}.}
  \item{probs}{the probabilities of the quantiles.}
  \item{observed}{the data, one value an observation.}
  \item{seed}{places a value at random among the replicates that it ties with, as counts do.}
  \item{var, r_eff, threads, progress}{as for \code{\link{loo}}.}
}
\value{
A list with each observation's \code{pareto_k} and \code{n_eff}. \code{psis_weights} adds
\code{log_weights}, which have the shape of \code{log_lik} and are normalised over the draws. The
others add \code{value} and its Monte Carlo error \code{mcse}, with a row for each of several
probabilities. The Pareto k of a mean, variance or sd allows for the tails of the values.
}
\examples{
y <- c(0.3, 1.9, 1.1, -0.4, 2.2, 0.8)
mu <- rnorm(4000, mean(y), 1 / sqrt(6))
log_lik <- outer(mu, y, dnorm, log = TRUE)
replicates <- matrix(rnorm(4000 * 6, mu), 4000)
loo_expect(log_lik, replicates, "quantile", probs = c(0.05, 0.95))$value
loo_pit(log_lik, replicates, y)$value
}
