# tokui::evidence() beside bridgesampling, on the same draws and the same R function.
# Usage: Rscript evidence.R MODEL DIM RUNS PEER_RUNS VALUE_RUNS. Prints a CSV line for each run.

# Stationary AR(1) series of standard normals: iterations by chains by coordinates.
normal_chains <- function(dim, iterations = 1000, chains = 4, correlation = 0.3) {
  z <- array(rnorm(iterations * chains * dim), c(iterations, chains, dim))
  for (s in 2:iterations) {
    z[s, , ] <- correlation * z[s - 1, , ] + sqrt(1 - correlation^2) * z[s, , ]
  }
  matrix(z, ncol = dim)
}

# y ~ N(X b, v), b ~ N(0, v), v ~ inverse gamma(2, 1), with predictors correlated at 0.7^lag and 0.3
# through one factor. The point is (log v, b).
regression <- function(dim) {
  p <- dim - 1
  n <- 3 * dim
  x <- matrix(rnorm(n * p), n) %*% chol(0.3 + 0.7 * 0.7^abs(outer(1:p, 1:p, "-")))
  y <- x %*% rnorm(p) + rnorm(n)
  root <- chol(crossprod(x) + diag(p))
  centre <- drop(chol2inv(root) %*% crossprod(x, y))
  shape <- 2 + n / 2
  rate <- 1 + (sum(y^2) - sum((root %*% centre)^2)) / 2
  list(
    truth = n / 2 * log(2 * pi) + sum(log(diag(root))) + shape * log(rate) - lgamma(shape),
    value = function(w, data) {
      squares <- sum((y - x %*% w[-1])^2) + sum(w[-1]^2)
      -(n + p) / 2 * log(2 * pi) - (shape + p / 2) * w[1] - (1 + squares / 2) * exp(-w[1])
    },
    gradient = function(w, data) {
      residuals <- y - x %*% w[-1]
      squares <- sum(residuals^2) + sum(w[-1]^2)
      c(1 + squares / 2, crossprod(x, residuals) - w[-1]) * exp(-w[1]) - c(shape + p / 2, rep(0, p))
    },
    from_normals = function(z) {
      v <- rate / qgamma(pnorm(z[, 1]), shape)
      cbind(log(v), t(centre + backsolve(root, t(z[, -1] * sqrt(v)))))
    }
  )
}

# y_j ~ N(mu + tau z_j, s_j^2), z_j ~ N(0, 1), mu ~ N(0, 25), log tau ~ N(0, 1). The point is
# (log tau, mu, z), and F comes from quadrature over log tau.
hierarchy <- function(dim) {
  s <- seq(0.7, 2, length.out = dim - 2)
  y <- rnorm(dim - 2, 1, sqrt(1 + s^2))
  grid <- seq(-8, 5, by = 0.001)
  given <- function(log_tau) {
    weights <- 1 / outer(exp(2 * log_tau), s^2, "+")
    precision <- 1 / 25 + rowSums(weights)
    list(weights = weights, precision = precision, mean = drop(weights %*% y) / precision)
  }
  log_mass <- with(given(grid), dnorm(grid, log = TRUE) + (
    rowSums(log(weights / (2 * pi))) - log(25 * precision) - weights %*% y^2 + precision * mean^2
  ) / 2)
  mass <- exp(log_mass - max(log_mass))
  list(
    truth = -max(log_mass) - log(0.001 * sum(mass)),
    value = function(w, data) {
      sum(dnorm(y, w[2] + exp(w[1]) * w[-(1:2)], s, log = TRUE)) + sum(dnorm(w[-2], log = TRUE)) +
        dnorm(w[2], 0, 5, log = TRUE)
    },
    gradient = function(w, data) {
      z <- w[-(1:2)]
      pull <- (y - w[2] - exp(w[1]) * z) / s^2
      c(exp(w[1]) * sum(pull * z) - w[1], sum(pull) - w[2] / 25, exp(w[1]) * pull - z)
    },
    from_normals = function(z) {
      log_tau <- approx(cumsum(mass) / sum(mass), grid + 0.0005, pnorm(z[, 1]), ties = min)$y
      own <- given(log_tau)
      mu <- own$mean + z[, 2] / sqrt(own$precision)
      spread <- sqrt(t(t(own$weights) * s^2))
      cbind(log_tau, mu, exp(log_tau) * own$weights * outer(-mu, y, "+") + spread * z[, -(1:2)])
    }
  )
}

ours <- function(chains, model, seed, gradient) {
  found <- tokui::evidence(chains, model$value, gradient = gradient, seed = seed, threads = 1)
  c(found$free_energy, found$mcse_free_energy)
}

theirs <- function(chains, model) {
  bounds <- setNames(rep(Inf, coda::nvar(chains)), coda::varnames(chains))
  bridgesampling::bridge_sampler(
    chains,
    log_posterior = model$value, data = NULL, lb = -bounds, ub = bounds, silent = TRUE
  )
}

report <- function(tool, call, truth) {
  seconds <- sum(system.time(found <- suppressWarnings(call))[1:2])
  if (is.list(found)) found <- c(-found$logml, bridgesampling::error_measures(found)$cv)
  cat(tool, found[1] - truth, found[2], seconds, sep = ",")
  cat("\n")
}

arguments <- commandArgs(TRUE)
sizes <- as.integer(arguments[-1])
set.seed(1)
model <- match.fun(arguments[1])(sizes[1])
invisible(lapply(c("tokui", "bridgesampling"), loadNamespace))
for (seed in seq_len(sizes[2])) {
  set.seed(1000 + seed)
  draws <- model$from_normals(normal_chains(sizes[1]))
  colnames(draws) <- paste0("w", seq_len(sizes[1]))
  chains <- coda::mcmc.list(lapply(0:3, function(c) coda::mcmc(draws[1000 * c + 1:1000, ])))
  report("gradient", ours(chains, model, seed, model$gradient), model$truth)
  if (seed <= sizes[3]) report("bridgesampling", theirs(chains, model), model$truth)
  if (seed <= sizes[4]) report("value", ours(chains, model, seed, NULL), model$truth)
}
