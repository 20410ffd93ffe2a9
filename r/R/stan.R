# Fits of rstan and cmdstanr, on Stan's unconstrained scale.

# Both leave out the constants of `~`, and raise an exception where a point is rejected.
stan_sample <- function(draws, log_prob, grad_log_prob, program, constrain = NULL) {
  unless_rejected <- function(f, length) {
    function(point) tryCatch(f(point), "C++Error" = function(rejection) rep(-Inf, length))
  }
  both <- function(point) {
    gradient <- grad_log_prob(point)
    c(attr(gradient, "log_prob"), gradient)
  }
  make_pointwise <- function(variable) {
    first <- constrain(draws[1, 1, ])[[variable]]
    if (is.null(first)) fail("the Stan program has no variable '", variable, "'")
    unless_rejected(function(point) constrain(point)[[variable]], length(first))
  }
  new_sample(
    draws, unless_rejected(log_prob, 1), unless_rejected(both, 1 + dim(draws)[3]),
    stan_program = paste(program, collapse = "\n"), stan_propto = 1, make_pointwise = make_pointwise
  )
}

has_live_model <- function(fit) {
  tryCatch(rstan::get_num_upars(fit) >= 0, error = function(failure) FALSE)
}

live_model <- function(fit, data) {
  if (has_live_model(fit)) {
    return(fit)
  }
  if (is.null(data)) {
    fail("this stanfit was read back without its data, so give them as `data`")
  }
  model <- suppressMessages(rstan::sampling(fit@stanmodel, data = data, chains = 0))
  if (!has_live_model(model)) fail("Stan cannot set the model up with these data")
  model
}

parameter_names_of <- function(model) {
  model@.MISC$stan_fit_instance$unconstrained_param_names(FALSE, FALSE)
}

# A function from a draw's number to its variables, as a list of arrays.
variables_of <- function(fit) {
  if (fit@mode != 0 || !identical(fit@stan_args[[1]]$method, "sampling")) {
    fail("the fit must hold draws of Stan's sampler, not an approximation or an optimum")
  }
  saved <- as.array(fit)
  values <- t(matrix(saved, ncol = dim(saved)[3]))
  shapes <- fit@sim$dims_oi[fit@sim$pars_oi]
  sizes <- vapply(shapes, prod, 0)
  places <- Map(function(end, size) end - size + seq_len(size), cumsum(sizes), sizes)
  structure(shape = dim(saved)[1:2], function(s) {
    Map(function(place, shape) {
      if (length(shape)) array(values[place, s], shape) else values[place, s]
    }, places, shapes)
  })
}

live_sample <- function(model, variables, shape, program) {
  names <- parameter_names_of(model)
  free <- vapply(seq_len(prod(shape)), function(s) {
    rstan::unconstrain_pars(model, variables(s))
  }, numeric(length(names)))
  stan_sample(
    array(t(free), c(shape, length(names)), list(NULL, NULL, names)),
    function(point) rstan::log_prob(model, point),
    function(point) rstan::grad_log_prob(model, point), program,
    function(point) rstan::constrain_pars(model, point)
  )
}

unsaved_parameters <- function(model, variables) {
  setdiff(sub("[.].*", "", parameter_names_of(model)), names(variables))
}

rstan_sample <- function(fit, data) {
  variables <- variables_of(fit)
  model <- live_model(fit, data)
  unsaved <- unsaved_parameters(model, variables(1))
  if (length(unsaved)) {
    fail("the fit has no draws of '", unsaved[1], "'; sample again without `pars`")
  }
  live_sample(model, variables, attr(variables, "shape"), rstan::get_stancode(fit))
}

cmdstanr_sample <- function(fit) {
  if (!inherits(fit, "CmdStanMCMC")) {
    fail("the fit must hold draws of Stan's sampler, not an approximation or an optimum")
  }
  fit$init_model_methods()
  draws <- unclass(fit$unconstrain_draws(format = "draws_array"))
  stan_sample(draws, fit$log_prob, fit$grad_log_prob, fit$code(), fit$constrain_variables)
}
