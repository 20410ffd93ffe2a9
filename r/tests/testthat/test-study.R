energy <- function(...) as.data.frame(compare(...))$free_energy

test_that("every way to write a model gives the same", {
  want <- compare(cars, "polynomial(dist ~ speed, degree=1:2)")$models
  degrees <- 1:2
  formula <- dist ~ speed
  through <- function(...) compare(cars, ...)$models
  expect_identical(compare(cars, polynomial(dist ~ speed, degree = degrees))$models, want)
  expect_identical(compare(cars, polynomial(formula, degree = c(1, 2)))$models, want)
  specs <- lapply(1:2, function(d) model_spec("polynomial", formula, degree = d))
  expect_identical(through(specs), want)
  expect_match(compare(cars, polynomial(formula, degree = 1, prior = watanabe))$name, "watanabe")
})

test_that("maximum likelihood is that of lm, for derived terms too", {
  result <- compare(cars, polynomial(log(dist) ~ sqrt(speed), degree = 1))
  expect_equal(result$max_log_lik, as.numeric(logLik(lm(log(dist) ~ sqrt(speed), cars))))
})

test_that("formulas mean what they do for lm and glm", {
  data <- transform(mtcars, cyl = factor(cyl))
  for (formula in c(mpg ~ cyl, mpg ~ cyl * wt, mpg ~ poly(hp, 2) + wt, mpg ~ . - hp, mpg ~ 1)) {
    expect_equal(compare(data, formula)$max_log_lik, as.numeric(logLik(lm(formula, data))))
  }
  counts <- suppressWarnings(compare(data, poisson(carb ~ log(hp)), precision = 1, chains = 1))
  want <- logLik(glm(carb ~ log(hp), poisson, data))
  expect_equal(counts$max_log_lik, as.numeric(want), tolerance = 1e-6)
})

test_that("derived terms stay out of a dot", {
  both <- energy(cars, polynomial(dist ~ I(speed^2), degree = 1), polynomial(dist ~ ., degree = 1))
  squared <- model_spec("polynomial", dist ~ I(speed^2), degree = 1)
  expect_equal(both, energy(cars, squared, polynomial(dist ~ speed, degree = 1)))
  expect_error(
    compare(cars, polynomial(dist ~ I(speed^2), degree = 1), "polynomial(dist ~ ., degree=1)"),
    "without quotes"
  )
})

test_that("new rows are transformed as the fitted ones were", {
  rows <- cars[c(1, 2, 9), ]
  scaled <- compare(cars, polynomial(dist ~ scale(speed), degree = 1), test = rows)
  plain <- compare(cars, polynomial(dist ~ speed, degree = 1), test = rows)
  expect_equal(scaled$test_loss, plain$test_loss)
})

test_that("odd names and a matrix column work", {
  data <- list(`dist (ft)` = cars$dist, `a-b` = scale(cars$speed))
  expect_equal(
    energy(data, polynomial(`dist (ft)` ~ `a-b`, degree = 1)),
    energy(cars, polynomial(dist ~ speed, degree = 1))
  )
})

test_that("a missing cell is refused, or dropped on request", {
  cars$dist[4] <- NA
  expect_error(compare(cars, dist ~ speed), "row 4, column 'dist'", class = "tokui_error")
  expect_warning(compare(cars, mixture(dist, k = 1)), "1 response is missing")
  expect_warning(result <- compare(cars, log(dist) ~ speed, drop_missing = TRUE), "1 of the 50")
  expect_equal(result$n, 49)
})

test_that("bad input names its cause", {
  expect_error(compare(cars), "a model is missing")
  expect_error(compare(1:3, mixture(y, k = 1)), "must be a data frame")
  expect_error(compare(list(a = 1:2, b = 1), mixture(a, k = 1)), "'b' has 1 rows")
  expect_error(compare(cars, mixtur(dist, k = 1)), "did you mean 'mixture'")
  expect_error(compare(cars, mixture(dist, k = 1), chain = 2), "did you mean 'chains'")
  expect_error(compare(cars, mixture(dist, k = 1), chains = 2.5), "chains must be a whole number")
  expect_error(compare(cars, mixture(dist, k = 1), refit = NA), "refit must be TRUE or FALSE")
  expect_error(compare(cars, mixture(dist, k = NA)), "without NA")
  expect_error(compare(cars, network(dist ~ (1 | speed), hidden = 1)), "belong to regression")
  expect_error(compare(cars, lm(dist ~ speed, cars)), "not lm")
})

test_that("a fit has its draws, warnings and predictions", {
  model <- tempfile(fileext = ".model")
  writeLines(c("param mu ~ normal(0, 100)", "dist ~ normal(mu, 25)"), model)
  result <- fit(cars, model, chains = 2, iterations = 500, predict = cars[1:2, ])
  mu <- result$posterior[, , "mu"]
  expect_lt(abs(mean(mu) - sum(cars$dist) / (50 + 25^2 / 100^2)), 4 * result$parameters$mcse_mean)
  expect_equal(c(log_lik_draws(result)[, , 7]), dnorm(cars$dist[7], c(mu), 25, log = TRUE))
  expect_equal(loo(result)$elpd_loo, result$elpd_loo)
  expect_equal(nrow(as.data.frame(result, table = "predictions")), 2)
  warned <- tryCatch(fit(cars, model, iterations = 20), tokui_warning = identity)
  expect_match(warned$code, "^[a-z_]+$")
  skip_if_not_installed("posterior")
  rhat <- posterior::summarise_draws(result, "rhat")$rhat
  expect_equal(as.numeric(rhat), result$parameters$rhat)
})

test_that("a result that was saved still prints, plots and converts", {
  result <- compare(cars, polynomial(dist ~ speed, degree = 0:2))
  copy <- unserialize(serialize(result, NULL))
  expect_output(print(copy), "degree=2 predicts best")
  expect_identical(as.data.frame(copy), as.data.frame(result))
  expect_equal(nrow(as.data.frame(copy, table = "pointwise")), 150)
  drawing <- tempfile()
  grDevices::pdf(drawing, compress = FALSE, useKerning = FALSE)
  plot(copy)
  grDevices::dev.off()
  lines <- readLines(drawing, warn = FALSE)
  expect_length(grep("(degree=1)", lines, fixed = TRUE, useBytes = TRUE), 2)
})

test_that("a report has the verdict and the figures", {
  result <- compare(cars, polynomial(dist ~ speed, degree = 0:2))
  paths <- save_report(result, tempfile(), plots = tempfile())
  expect_match(paste(readLines(paths["html"], warn = FALSE), collapse = " "), "predicts best")
  expect_match(vapply(paths[-1], readChar, "", 200), "<svg")
  old_format <- unserialize(serialize(result, NULL, version = 2))
  expect_error(save_report(old_format, tempfile()), "run it again")
})

test_that("a model may be its own text, however long", {
  text <- "param a ~ normal(0, 9)\ndist ~ normal(a * speed, 15)\n"
  expect_no_warning(line <- fit(cars, paste(text, strrep("# a comment\n", 500))))
  expect_equal(line$parameters$name, "a")
})

test_that("criteria and the route can be chosen, and a failure keeps the other results", {
  line <- "polynomial(dist ~ speed, degree=1)"
  chosen <- compare(cars, "poisson(dist ~ speed)", criteria = "evidence", route = "reference")
  expect_equal(as.data.frame(chosen)$method, "fitted reference")
  impossible <- "param s ~ uniform(0, 1)\ndist ~ uniform(0, s)\n"
  failure <- tryCatch(compare(cars, impossible, line), error = identity)
  expect_match(conditionMessage(failure), "likelihood is zero")
  expect_equal(failure$result$best$evidence, line)
})

test_that("typed columns mean what they mean to lm", {
  days <- (0:59)^2 %% 31
  data <- data.frame(
    y = sin(1:60) + days / 10, days = days, date = as.Date("2023-01-02") + days,
    digits = rep(c("1", "2", "10"), 20), grade = ordered(rep(1:3, each = 20))
  )
  data$time <- as.POSIXct(data$date)
  data$waited <- data$date - data$date[1]
  data$summed <- factor(data$digits)
  contrasts(data$summed) <- stats::contr.sum(3)
  formulas <- list(y ~ date, y ~ time, y ~ waited, y ~ digits, y ~ grade * days, y ~ summed * days)
  for (formula in formulas) {
    ours <- suppressWarnings(fit(data, formula))
    theirs <- stats::lm(formula, data)
    expect_equal(ours$max_log_lik, as.numeric(stats::logLik(theirs)), tolerance = 1e-6)
    expect_equal(ours$dim, length(stats::coef(theirs)) + 1)
  }
  expect_equal(ours$parameters$name[2:6], names(stats::coef(theirs))[-1])
})

test_that("text, dates and contrasts get lm's columns", {
  days <- (0:59)^2 %% 31
  data <- data.frame(
    y = sin(1:60) + days / 10, x = cos(1:60), stamp = paste0("2023-0", c(1, 2, 6), "-01"),
    share = c("5%", "10%", "20%"), known = addNA(c("a", "b", NA)),
    old = as.Date("0900-01-01") + days, noon = as.Date("2023-01-02") + days / 2,
    grade = ordered(rep(1:3, each = 20))
  )
  expect_as_lm <- function(formula) {
    ours <- suppressWarnings(fit(data, regression(formula), iterations = 50, check = "none"))
    theirs <- stats::lm(formula, data)
    expect_equal(names(coef(ours)), names(coef(theirs)))
    expect_equal(ours$max_log_lik, as.numeric(stats::logLik(theirs)), tolerance = 1e-6)
  }
  formulas <- c(y ~ stamp, y ~ share, y ~ known, y ~ old, y ~ noon, y ~ grade:x)
  for (formula in formulas) expect_as_lm(formula)
  usual <- options(contrasts = c("contr.sum", "contr.poly"))
  on.exit(options(usual))
  expect_as_lm(y ~ I(x > 0) * stamp)
  expect_as_lm(y ~ share * grade)
})

test_that("simulate leaves other packages' models to stats, however they are given", {
  line <- stats::lm(dist ~ speed, cars)
  want <- stats::simulate(line, 2, seed = 1)
  passing_on <- function(...) simulate(...)
  expect_equal(simulate(line, 2, seed = 1), want)
  expect_equal(simulate(object = line, 2, seed = 1), want)
  expect_equal(simulate(nsim = 2, seed = 1, obj = line), want)
  expect_equal(passing_on(object = line, nsim = 2, seed = 1), want)
})

test_that("a constant element keeps its place", {
  model <- "param b[2] ~ normal([10, 20], 0.01)\na = append_row(0, b)\ny ~ normal(a[1], 1)"
  draws <- suppressWarnings(fit(list(y = 0:1), model, iterations = 100))$posterior
  expect_true(all(draws[, , "a[1]"] == 0))
  expect_equal(draws[, , "a[3]"], draws[, , "b[2]"])
})

test_that("each row has its class, and new rows too", {
  eruptions <- fit(faithful, mixture(eruptions + waiting, k = 2))
  rows <- latent(eruptions)
  expect_equal(names(rows), c("row", "p1", "p2", "class", "mcse"))
  expect_equal(rows$class, 1 + (faithful$eruptions > 3))
  expect_equal(as.data.frame(eruptions, table = "classes")$rows, c(97, 175))
  expect_equal(latent(eruptions, data.frame(eruptions = c(2, NA), waiting = c(50, 85)))$class, 1:2)
  path <- tempfile()
  fit(faithful, mixture(eruptions + waiting, k = 2), latent = path, latent_for = faithful[1:3, ])
  expect_equal(utils::read.csv(path)$p1, rows$p1[1:3], tolerance = 1e-6)
  expect_error(latent(fit(cars, dist ~ speed)), "no hidden classes")
})

test_that("an option may name columns", {
  passengers <- as.data.frame(Titanic)
  counted <- compare(passengers, latent_class(., k = 1, weights = Freq))
  expect_equal(counted$n, sum(Titanic))
  mixed <- suppressWarnings(fit(mtcars, mixture(mpg + am + vs, k = 2, categorical = am + vs)))
  expect_true("chance[2,vs=1]" %in% mixed$parameters$name)
})
