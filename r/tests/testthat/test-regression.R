test_that("names and maxima are lm's, whoever works out the variables", {
  data <- transform(mtcars, cyl = factor(cyl), gear = ordered(gear), manual = am == 1)
  data$summed <- factor(data$carb > 2)
  contrasts(data$summed) <- stats::contr.sum(2)
  outside <- sin(seq_len(nrow(data)))
  formulas <- c(
    mpg ~ cyl * wt + manual, mpg ~ 0 + cyl / log(hp), mpg ~ splines::ns(hp, 3) * manual,
    mpg ~ gear + gear:wt + cut(qsec, 3), mpg ~ 0 + summed * gear - summed:gear, mpg ~ summed * wt,
    mpg ~ outside + offset(rank(wt) / 9), mpg ~ poly(wt, 2, raw = TRUE) + I(hp %% 7 > 2)
  )
  for (formula in formulas) {
    ours <- suppressWarnings(fit(data, regression(formula), iterations = 50))
    theirs <- stats::lm(formula, data)
    expect_equal(ours$name, paste0("regression(", deparse1(formula), ")"))
    expect_equal(ours$parameters$name, c(names(stats::coef(theirs)), "sigma"))
    expect_equal(ours$max_log_lik, as.numeric(stats::logLik(theirs)))
  }
})

test_that("new rows take R's transforms and contrasts from the fitted ones", {
  data <- transform(mtcars, gear = ordered(gear))
  formula <- mpg ~ splines::ns(hp, 2) + gear
  rows <- data[c(3, 18), c("hp", "gear")]
  ours <- fit(data, regression(formula, prior_sd = 1000), predict = rows)$predictions
  theirs <- stats::predict(stats::lm(formula, data), rows)
  expect_lt(max(abs(ours$mean - theirs) / ours$mcse_mean), 4)
})

test_that("a transformed response keeps its Jacobian", {
  result <- compare(cars, plain = dist ~ speed, logged = log(dist) ~ speed)
  want <- as.numeric(stats::logLik(stats::lm(log(dist) ~ speed, cars))) - sum(log(cars$dist))
  expect_equal(names(result$models), c("plain", "logged"))
  expect_equal(result$models$logged$max_log_lik, want)
})

test_that("families, weights and trials are given as for glm", {
  data <- transform(esoph, n = ncases + ncontrols, old = agegp > "45-54")
  want <- as.numeric(stats::logLik(stats::glm(ncases / n ~ old, binomial("probit"), data, n)))
  result <- compare(
    data,
    regression(cbind(ncases, ncontrols) ~ old, family = binomial("probit")),
    regression(ncases / n ~ old, family = binomial, link = probit, weights = n),
    regression(ncases ~ old, family = binomial, trials = n, link = "probit")
  )
  expect_equal(as.data.frame(result)$max_log_lik, rep(want, 3), tolerance = 1e-6)
  counts <- rep(1:2, 25)
  expect_equal(compare(cars, regression(dist ~ speed, weights = counts))$n, 75)
})

test_that("a mixed model gives the same as its text, and shows its file", {
  data <- as.data.frame(ChickWeight[1:120, ])
  own <- "regression(log(weight)~Time+(1|Chick), dispersion=~Time)"
  call <- suppressWarnings(
    compare(data, regression(log(weight) ~ Time + (1 | Chick), dispersion = ~Time), own)
  )
  expect_identical(call$models[[1]]$free_energy, call$models[[2]]$free_energy)
  expect_output(show_model(data, weight ~ Time + (1 | Chick)), "param Chick_z[Chick]", fixed = TRUE)
})

test_that("subsets come as data frames", {
  found <- compare(mtcars, mpg ~ wt * hp + qsec, subsets = TRUE)$subsets
  expect_equal(found$count, 10)
  expect_equal(found$inclusion$name, c("wt", "hp", "qsec", "wt:hp"))
})
