set.seed(1)
rates <- cbind(p = rbeta(4000, 3, 9), rate = rgamma(4000, 5, 2))
counts <- list(successes = 2, events = 4)
log_posterior <- function(x, data) {
  dbinom(data$successes, 10, x[["p"]], log = TRUE) + dpois(data$events, x[["rate"]], log = TRUE) +
    dexp(x[["rate"]], log = TRUE)
}
run <- function(draws = rates, f = log_posterior, ...) {
  evidence(draws, f, counts, lb = c(rate = 0, p = 0), ub = c(p = 1), ...)
}

test_that("a matrix and a function give the free energy", {
  result <- run()
  expect_lt(abs(result$free_energy - log(11 * 32)), 3.5 * result$mcse_free_energy)
  expect_equal(result$logml, -result$free_energy)
  slope <- function(x, data) c(2 / x[["p"]] - 8 / (1 - x[["p"]]), 4 / x[["rate"]] - 2)
  result <- expect_silent(run(gradient = slope))
  expect_lt(abs(result$free_energy - log(11 * 32)), 3.5 * result$mcse_free_energy)
})

test_that("chains may come as an array or as an mcmc.list with more variables", {
  want <- run(array(rates, c(2000, 2, 2), list(NULL, NULL, colnames(rates))))
  chains <- lapply(list(1:2000, 2001:4000), function(rows) cbind(deviance = 1, rates[rows, ]))
  bounds <- c(p = 0, rate = 0)
  found <- evidence(structure(chains, class = "mcmc.list"), log_posterior, counts, bounds, c(p = 1))
  expect_equal(found$free_energy, want$free_energy)
})

test_that("results compare, also after being stored", {
  a <- unserialize(serialize(run(name = "a"), NULL))
  both <- compare(a, worse = run(f = function(x, data) log_posterior(x, data) - 2))
  expect_equal(as.data.frame(both)$probability, plogis(c(2, -2)))
  expect_equal(names(both$models), c("a", "worse"))
  expect_error(compare(a, y ~ x), "results only", class = "tokui_error")
})

test_that("errors in the density and in the input come back as conditions", {
  expect_error(run(f = function(x, data) stop("mine")), "mine")
  expect_error(run(f = function(x, data) x), "must be one number", class = "tokui_error")
  expect_error(run(silent = TRUE), "of bridgesampling only")
  expect_error(evidence(rates, log_posterior, lb = c(q = 0)), "lb names 'q'")
  expect_error(evidence(-rates, log_posterior, lb = c(p = 0)), "p is -0.* in draw 1 of chain 1")
  expect_warning(run(f = function(x, data) log_posterior(x, data) + 9 * x[["p"]]), "not from this")
})

test_that("a time limit is caught, and leaves R usable", {
  caught <- tryCatch(
    {
      setTimeLimit(elapsed = 0.3, transient = TRUE)
      compare(cars, mixture(dist, k = 2:9), precision = 1e-6, budget = 1e6)
    },
    error = conditionMessage, finally = setTimeLimit()
  )
  expect_match(caught, "time limit")
  expect_equal(compare(cars, polynomial(dist ~ speed, degree = 1))$n, 50)
})

test_that("moment matching gives the exact leave-one-out density of an outlier", {
  y <- c(rep(1:3, 3), 40)
  draws <- cbind(rate = rgamma(4000, 1 + sum(y), 11))
  terms <- function(x) dpois(y, x[["rate"]], log = TRUE)
  sample <- sampled(draws, function(x) sum(terms(x)) - x[["rate"]], terms, lb = 0)
  expect_warning(result <- loo(sample), "Moment matching repaired")
  exact <- sum(dnbinom(y, 1 + sum(y) - y, 10 / 11, log = TRUE))
  expect_lt(abs(result$models[[1]]$elpd_loo - exact), 3.5 * result$models[[1]]$mcse_elpd_loo)
})
