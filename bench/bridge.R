# The free energy of the galaxies mixture from CmdStan's draws, by bridge sampling.
# Usage: Rscript bridge.R SEED DATA CHAIN...
arguments <- commandArgs(TRUE)
set.seed(as.integer(arguments[1]))
y <- read.csv(arguments[2])[[1]]
chains <- lapply(arguments[-(1:2)], function(path) read.csv(path, comment.char = "#"))

unconstrain <- function(draws) {
  part <- function(name) as.matrix(draws[paste0(name, ".", 1:4)])
  coda::mcmc(cbind(log(part("w")[, 1:3] / draws$w.4), part("mu"), log(part("v"))))
}

log_posterior <- function(p, data) {
  w <- exp(c(p[1:3], 0)) / sum(exp(c(p[1:3], 0)))
  mu <- p[4:7]
  v <- exp(p[8:11])
  prior <- lgamma(4) + sum(log(w) + dnorm(mu, 20, sqrt(v / 0.1), log = TRUE))
  prior <- prior + sum(dgamma(1 / v, 3, 20, log = TRUE) - log(v))
  prior + sum(log(colSums(w * dnorm(matrix(data, 4, length(data), byrow = TRUE), mu, sqrt(v)))))
}

samples <- coda::mcmc.list(lapply(chains, unconstrain))
bounds <- setNames(rep(Inf, 11), coda::varnames(samples))
bridge <- bridgesampling::bridge_sampler(
  samples,
  log_posterior = log_posterior, data = y, lb = -bounds, ub = bounds, silent = TRUE
)
cat(format(-bridge$logml, digits = 10))
