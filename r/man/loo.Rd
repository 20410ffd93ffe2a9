\name{loo}
\alias{loo}
\title{Criteria from Another Sampler's Draws}
\description{
PSIS-LOO, WAIC, Pareto k and model weights from draws of the pointwise log-likelihood.
}
\usage{
loo(..., var = NULL, r_eff = NULL, groups = NULL, beta = NULL, seed = 1,
    threads = NULL, encoding = NULL, separator = NULL, decimal = NULL,
    progress = interactive())
}
\arguments{
  \item{\dots}{the models, or one list of them. Each is a matrix of draws by observations, an array
    of iterations by chains by observations, draws of the \pkg{posterior} package, a result of
    \code{\link{fit}}, or the paths of its files.}
  \item{var}{the log-likelihood variable, or several to join; \code{"log_lik"}, or the only one.}
  \item{r_eff}{the draws' relative efficiency, as one number or one an observation. By default it is
    estimated where there are chains, and is 1 for a matrix.}
  \item{groups}{a label for each observation, to leave out whole groups.}
  \item{beta}{the draws are from the prior times the likelihood to this power. With several, each
    model is a list of runs, one for each.}
  \item{seed}{of the bootstrap in pseudo-BMA+.}
  \item{threads}{does not change the result; by default one for each processor.}
  \item{encoding, separator, decimal}{how to read text files.}
  \item{progress}{whether to draw a bar during a long run.}
}
\value{A \link{tokui_result}. Observations in memory are paired across models by their
  column names, or by position if they have no names. Where there are names but none in common,
  they are paired by position with a warning. Names that match only in part are an error;
  \code{unname} the draws to pair them by position.}
\seealso{\code{\link{loo_expect}}}
\examples{
y <- c(0.3, 1.9, 1.1, -0.4, 2.2, 0.8)
log_lik <- function(sd) outer(rnorm(2000, mean(y), sd / sqrt(6)), y, dnorm, sd = sd, log = TRUE)
loo(narrow = log_lik(1), wide = log_lik(3))
}
