quietly <- function(value) suppressWarnings(value)
line <- quietly(fit(cars, regression(dist ~ speed)))
ahead <- data.frame(speed = c(10, 30))

test_that("the usual generics agree with lm and with the draws", {
  peer <- lm(dist ~ speed, cars)
  errors <- sqrt(diag(vcov(peer)))
  expect_named(coef(line), names(coef(peer)))
  expect_true(all(abs(coef(line) - coef(peer)) < 0.2 * errors))
  expect_equal(dimnames(confint(line)), dimnames(confint(peer)))
  draws <- c(line$posterior[, , "speed"])
  expect_equal(c(confint(line, "speed", 0.5)), unname(quantile(draws, c(0.25, 0.75))))
  expect_equal(vcov(line)["speed", "speed"], var(draws))
  expect_equal(nobs(line), 50)
  expect_equal(fitted(line), c(cbind(1, cars$speed) %*% coef(line)))
  expect_equal(residuals(line), cars$dist - fitted(line))
  expect_equal(predict(line, ahead)$mean, c(cbind(1, ahead$speed) %*% coef(line)))
  expect_equal(dim(posterior_predict(line)), c(4000, 50))
  expect_equal(dim(posterior_predict(line, ahead, ndraws = 10)), c(10, 2))
  expect_output(print(summary(line)), "Checks of fit")
  expect_error(predict(line, ahead, interval = "prediction"), "no option 'interval'")
})

test_that("broom's generics give data frames", {
  terms <- generics::tidy(line, conf.int = TRUE)
  expect_named(terms, c("term", "estimate", "std.error", "conf.low", "conf.high"))
  expect_equal(terms$conf.low[1:2], unname(confint(line)[, 1]))
  row <- generics::glance(line)
  expect_equal(row[c("nobs", "elpd_loo")], data.frame(nobs = 50L, elpd_loo = line$elpd_loo))
})

test_that("update changes the formula, the options or the data", {
  curve <- quietly(update(line, . ~ . + I(speed^2), iterations = 20))
  expect_named(coef(curve), c("(Intercept)", "speed", "I(speed^2)"))
  robust <- quietly(update(line, family = student, data = cars[1:30, ], iterations = 20))
  expect_true("nu" %in% robust$parameters$name && nobs(robust) == 30)
})

test_that("group effects come as lme4 gives them", {
  growth <- quietly(fit(ChickWeight, weight ~ Time + (Time | Chick), iterations = 20, budget = 20))
  effects <- ranef(growth)$Chick
  expect_named(effects, c("(Intercept)", "Time"))
  expect_setequal(rownames(effects), levels(ChickWeight$Chick))
  expect_equal(effects["7", "Time"], mean(growth$posterior[, , "Chick[7,Time]"]))
  expect_identical(nlme::ranef(growth), ranef(growth))
})

test_that("results survive saveRDS, with terms that only R can work out", {
  path <- tempfile()
  stored <- function(x) {
    saveRDS(x, path)
    readRDS(path)
  }
  result <- quietly(
    compare(cars, dist ~ splines::ns(speed, 2), robust = regression(dist ~ speed, family = student))
  )
  for (x in list(result, quietly(candidate(result, 1)))) {
    back <- stored(stored(x))
    expect_identical(quietly(predict(back, ahead)), quietly(predict(x, ahead)))
    expect_identical(format_result(back, "latex", TRUE), format_result(x, "latex", TRUE))
    expect_identical(coef(quietly(candidate(back, 1))), coef(quietly(candidate(x, 1))))
    save_report(back, path)
    expect_match(paste(readLines(path), collapse = ""), "Methods, for a paper")
  }
  back <- stored(line)
  expect_identical(posterior_predict(back), posterior_predict(line))
  expect_identical(log_lik_draws(back), log_lik_draws(line))
  save_fit(back, path)
  expect_identical(predict(load_fit(path), ahead), predict(line, ahead))
})

test_that("files are written as the command writes them", {
  path <- tempfile()
  drawn <- fit(cars, dist ~ speed, prior_only = TRUE, iterations = 20, replicates = path)
  expect_equal(unname(as.matrix(read.csv(path))), posterior_predict(drawn))
})

test_that("messages spell options as R does", {
  expect_error(fit(airquality, Temp ~ Ozone), "drop_missing = TRUE")
  brief <- quietly(fit(cars, poisson(dist ~ speed), iterations = 20))
  said <- c(attr(brief, "text"), unlist(brief$warnings), unlist(brief$reasons))
  expect_false(any(grepl("--", said)))
})
