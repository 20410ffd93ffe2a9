# The free energy of the galaxies mixture by bridge sampling, from each four chains of draws.
# Usage: Rscript bridge.R DATA CHAIN... Prints a line for each four: F and the CPU seconds.
arguments <- commandArgs(TRUE)
set.seed(1)
y <- read.csv(arguments[1])[[1]]
paths <- arguments[-1]
invisible(loadNamespace("bridgesampling"))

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

for (four in split(paths, (seq_along(paths) - 1) %/% 4)) {
  samples <- coda::mcmc.list(lapply(lapply(four, read.csv), unconstrain))
  bounds <- setNames(rep(Inf, 11), coda::varnames(samples))
  times <- system.time(bridge <- bridgesampling::bridge_sampler(
    samples,
    log_posterior = log_posterior, data = y, lb = -bounds, ub = bounds, silent = TRUE
  ))
  cat(format(-bridge$logml, digits = 10), sum(times[1:2]), "\n")
}
