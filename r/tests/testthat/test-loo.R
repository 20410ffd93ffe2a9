skip_if_not_installed("loo")
skip_if_not_installed("posterior")

draws <- loo::example_loglik_array()
flat <- loo::example_loglik_matrix()
quiet <- suppressWarnings

test_that("a matrix gives the loo package's numbers", {
  r_eff <- seq(0.5, 1, length.out = ncol(flat))
  ours <- quiet(loo(flat, r_eff = r_eff))
  theirs <- quiet(loo::loo(flat, r_eff = r_eff))
  expect_equal(ours$estimates, theirs$estimates, tolerance = 1e-10)
  expect_equal(ours$pointwise[, -2], theirs$pointwise[, -2], tolerance = 1e-10)
  expect_equal(loo::pareto_k_table(ours), loo::pareto_k_table(theirs), tolerance = 1e-8)
  expect_equal(ours$elpd_waic, quiet(loo::waic(flat))$estimates[1, 1])
})

test_that("the loo package compares our results, with its own too", {
  a <- quiet(loo(flat))
  b <- quiet(loo(flat * 1.1))
  both <- quiet(loo(a = flat, b = flat * 1.1))
  theirs <- quiet(loo::loo(flat * 1.1, r_eff = rep(1, ncol(flat))))
  want <- c(both$models$b$elpd_diff, both$models$b$se_diff)
  for (table in list(loo::loo_compare(a, b), loo::loo_compare(both), loo::loo_compare(a, theirs))) {
    expect_equal(as.numeric(unlist(table[2, c("elpd_diff", "se_diff")])), want)
  }
})

test_that("every format of the posterior package gives the array's numbers", {
  want <- quiet(loo(draws))
  expect_equal(want$chains, 2)
  all <- array(c(draws[, , 1], draws), dim(draws) + c(0, 0, 1))
  dimnames(all) <- list(NULL, NULL, c("log_lik_sum", paste0("log_lik[", 1:32, "]")))
  for (format in paste0("as_draws_", c("array", "df", "matrix", "list", "rvars"))) {
    converted <- getExportedValue("posterior", format)(posterior::as_draws_array(all))
    expect_equal(quiet(loo(converted))$pointwise, want$pointwise)
  }
  expect_equal(quiet(loo(all))$pointwise, want$pointwise)
  expect_error(loo(converted, var = "y"), "no variable 'y', only log_lik_sum, log_lik")
})

test_that("models are named, and files and groups work", {
  path <- file.path(tempdir(), "saved.csv")
  utils::write.table(flat, path, sep = ",", row.names = FALSE, col.names = FALSE)
  result <- quiet(loo(flat, other = flat, path))
  expect_named(result$models, c("flat", "other", "saved"))
  expect_equal(result$models$saved$elpd_loo, result$models$flat$elpd_loo)
  expect_named(quiet(loo(list(x = flat, y = flat)))$models, c("x", "y"))
  groups <- rep(1:16, 2)
  summed <- t(rowsum(t(flat), groups))
  expect_equal(quiet(loo(flat, groups = groups))$elpd_loo, quiet(loo(summed))$elpd_loo)
})

test_that("bad draws name their cause", {
  expect_error(loo(1:3), "must be a matrix")
  expect_error(loo(flat[0, ]), "empty")
  expect_error(loo(flat, r_eff = c(1, 1)), "there are 32 observations")
  expect_error(loo(flat, beta = 0:1), "a list of 2 runs")
  flat[3, 5] <- NA
  expect_error(loo(flat), "observation 5", class = "tokui_error")
})

test_that("column names pair the observations, in the loo package's comparison too", {
  colnames(flat) <- paste0("car", 1:32)
  shuffled <- 1.1 * flat[, c(5:32, 2, 4, 1, 3)]
  want <- quiet(loo(flat, 1.1 * flat))$models[[2]]$se_diff
  both <- quiet(loo(flat, shuffled))
  expect_equal(both$models$shuffled$se_diff, want)
  expect_equal(both$models$shuffled$pointwise$label, colnames(shuffled))
  apart <- loo::loo_compare(quiet(loo(flat)), quiet(loo(shuffled)))
  for (table in list(loo::loo_compare(both), loo::loo_compare(both$loo), apart)) {
    expect_equal(as.numeric(table[2, "se_diff"]), want)
  }
  colnames(shuffled)[1] <- "bus"
  expect_error(quiet(loo(flat, shuffled)), "only the second has bus")
})

test_that("plain matrices, as log_lik() of brms gives, are paired without a warning", {
  a <- outer(stats::qnorm(stats::ppoints(400)), 1:6 / 50) - 1
  b <- a * 1.1
  expect_silent(both <- loo(a, b))
  expect_equal(both$models$b$se_diff, sqrt(6) * stats::sd(
    loo(a)$pointwise[, "elpd_loo"] - loo(b)$pointwise[, "elpd_loo"]
  ))
  colnames(a) <- letters[1:6]
  expect_warning(loo(a, b), "no labels in common")
  colnames(b) <- LETTERS[1:6]
  expect_warning(loo(a, b), "no labels in common")
})

test_that("weights and expectations are the loo package's", {
  r_eff <- loo::relative_eff(exp(draws))
  theirs <- quiet(loo::psis(-flat, r_eff = r_eff))
  ours <- quiet(psis_weights(draws))
  expect_equal(dim(ours$log_weights), dim(draws))
  expect_equal(c(quiet(psis_weights(flat, r_eff = r_eff))$log_weights), c(weights(theirs)))
  expect_equal(ours$n_eff, quiet(loo(draws))$diagnostics$n_eff)
  set.seed(1)
  x <- matrix(stats::rt(length(flat), 5), nrow(flat)) + flat
  for (kind in c("mean", "variance", "quantile")) {
    probs <- if (kind == "quantile") c(0.1, 0.9)
    want <- quiet(loo::E_loo(x, theirs, type = kind, probs = probs, log_ratios = -flat))
    found <- quiet(loo_expect(flat, x, kind, probs, r_eff = r_eff))
    # Older versions of the loo package divide variances otherwise, and have another Pareto k.
    is_current <- utils::packageVersion("loo") >= "2.9.0"
    if (is_current || kind != "variance") expect_equal(found$value, want$value)
    if (is_current) expect_equal(found$pareto_k, want$pareto_k)
  }
  y <- colMeans(flat)
  pit <- quiet(loo_pit(flat, x, y, r_eff = r_eff))$value
  expect_equal(pit, colSums(weights(theirs, log = FALSE) * sweep(x, 2, y, "<")))
  colnames(flat) <- colnames(x) <- names(y) <- paste0("car", 1:32)
  expect_equal(quiet(loo_pit(flat, x[, 32:1], y[c(2:32, 1)], r_eff = r_eff))$value, pit)
})

test_that("expectations warn of heavy tails and refuse what does not fit", {
  heavy <- matrix(1.5 * log(stats::ppoints(1000)))
  expect_warning(psis_weights(heavy), "Pareto k is above", class = "tokui_warning")
  expect_error(loo_expect(flat, flat[, 1:3]), "of 3 observations", class = "tokui_error")
  expect_error(loo_expect(flat, flat, "quantile"), "need probabilities")
  expect_error(loo_pit(flat, flat, 1:3), "observed has 3 values")
})
