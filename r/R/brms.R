# Fits of brms. By default it keeps functions of some parameters in their place: the intercept of
# uncentred predictors, and group effects and correlations for their standardised forms.

# b_Intercept is Intercept - means_X . b, and for the thresholds of an ordinal model, +.
centred_intercept <- function(name, saved, data) {
  part <- sub("^Intercept", "", name)
  raw <- saved[[paste0("b", part, "_Intercept")]]
  slopes <- saved[[paste0("b", part)]]
  if (length(slopes) == 0) {
    return(raw)
  }
  means <- utils::tail(colMeans(data[[paste0("X", part)]]), length(slopes))
  raw + if (is.array(raw)) -sum(means * slopes) else sum(means * slopes)
}

correlation_factor <- function(group, saved) {
  correlations <- diag(length(saved[[paste0("sd_", group)]]))
  above <- saved[[paste0("cor_", group)]]
  if (!is.null(above)) correlations[upper.tri(correlations)] <- above
  t(chol(correlations))
}

# The effects are t(diag(sd) L z): one matrix where they are correlated, and else a vector each.
standardised_effects <- function(group, saved) {
  effects <- saved[grepl(paste0("^r_", group, "(_|$)"), names(saved))]
  sd <- as.vector(saved[[paste0("sd_", group)]])
  effects <- matrix(unlist(effects), ncol = length(sd))
  forwardsolve(sd * correlation_factor(group, saved), t(effects))
}

with_unsaved <- function(saved, unsaved, data) {
  for (name in unsaved) {
    saved[[name]] <- switch(sub("_.*", "", name),
      Intercept = centred_intercept(name, saved, data),
      L = correlation_factor(sub("L_", "", name), saved),
      z = standardised_effects(sub("z_", "", name), saved)
    )
  }
  saved
}

# Whether Stan gets the saved values back from the recovered parameters.
gives_back <- function(model, saved, recovered) {
  again <- rstan::constrain_pars(model, rstan::unconstrain_pars(model, recovered))
  shared <- intersect(names(saved)[!startsWith(names(saved), "prior_")], names(again))
  isTRUE(all.equal(unname(unlist(again[shared])), unname(unlist(saved[shared])), tolerance = 1e-4))
}

brms_sample <- function(fit) {
  saved <- variables_of(fit$fit)
  data <- brms::standata(fit)
  model <- live_model(brms::add_rstan_model(fit)$fit, data)
  unsaved <- unsaved_parameters(model, saved(1))
  variables <- function(s) with_unsaved(saved(s), unsaved, data)
  is_whole <- length(unsaved) == 0 ||
    tryCatch(gives_back(model, saved(1), variables(1)), error = function(failure) FALSE)
  if (!is_whole) {
    fail(
      "the fit has no draws of '", paste(unsaved, collapse = "', '"), "'; sample again with ",
      "update(fit, save_pars = save_pars(all = TRUE))"
    )
  }
  sample <- live_sample(model, variables, attr(saved, "shape"), rstan::get_stancode(model))
  c(sample, list(n = stats::nobs(fit)))
}
