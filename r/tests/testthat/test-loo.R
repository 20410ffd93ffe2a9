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
