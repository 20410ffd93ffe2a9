\name{evidence}
\alias{evidence}
\alias{sampled}
\title{Free energies and Bayes factors from another sampler's fit}
\description{
  \code{evidence} gives the free energy, which is minus the log marginal likelihood, with its Monte
  Carlo error. It needs only the posterior's draws and log density. \code{\link{compare}} ranks
  several such results, and so do \code{bf} and \code{post_prob} of the package bridgesampling.

  \code{sampled} wraps the same for \code{\link{loo}}, which then repairs the observations of high
  Pareto k by moment matching. A Stan program must have a variable \code{log_lik} for that.
}
\usage{
evidence(x, log_posterior = NULL, data = NULL, lb = NULL, ub = NULL, ...,
         gradient = NULL, name = NULL, n = NULL, normalised = FALSE,
         precision = NULL, budget = NULL, seed = 1, threads = NULL,
         progress = interactive())
sampled(x, log_posterior = NULL, log_lik = NULL, data = NULL, lb = NULL,
        ub = NULL, ...)
}
\arguments{
  \item{x}{a fit of rstan, brms or cmdstanr; or draws, as a matrix with a row for each, an
    \code{mcmc.list}, or an array of iterations by chains by parameters.}
  \item{log_posterior}{for draws, a function of one named vector and of \code{data}. It gives the
    log of prior times likelihood, with every constant.}
  \item{gradient, log_lik}{functions of the same arguments, which give the gradient of that, and the
    log-likelihood of each observation.}
  \item{data}{passed to these functions. A \code{stanfit} that was read from a file needs its data
    here.}
  \item{lb, ub}{the parameters' lower and upper bounds, by name. The default is none.}
  \item{...}{further arguments of these functions.}
  \item{name}{what results call the model.}
  \item{n}{the number of observations, so that a comparison can check it.}
  \item{normalised}{vouches for the priors of a Stan program, where they are put in doubt.}
  \item{precision}{the error to run until; by default 0.1.}
  \item{budget}{the evaluations of the density to stop at; by default 500,000.}
  \item{seed, threads, progress}{as for \code{\link{compare}}.}
}
\value{
  A result with \code{free_energy}, \code{mcse_free_energy} and \code{logml}. These are \code{NA},
  with a warning, where a prior is flat or Stan has left out constants, as it does after \code{~}.
}
\examples{
draws <- cbind(p = rbeta(4000, 3, 9))
free <- evidence(draws, function(x) dbinom(2, 10, x[["p"]], log = TRUE),
                 lb = c(p = 0), ub = c(p = 1))
c(free$free_energy, log(11))
}
