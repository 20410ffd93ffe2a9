# Another sampler's draws with their log density, as the library takes them.

# `draws` is iterations by chains by parameters. `value` takes one point, and `both`, which may be
# NULL, gives the value and then the gradient.
new_sample <- function(draws, value, both, ...) {
  shape <- dim(draws)
  names <- dimnames(draws)[[3]]
  density <- function(points, with_gradient) {
    rownames(points) <- names
    at <- if (with_gradient) both else value
    found <- matrix(0, if (with_gradient) 1 + nrow(points) else 1, ncol(points))
    for (s in seq_len(ncol(points))) {
      own <- at(points[, s])
      if (!is.numeric(own) || length(own) != nrow(found)) {
        if (with_gradient) fail("the gradient must be ", nrow(points), " numbers")
        fail("the log density must be one number, not ", length(own), " of type ", typeof(own))
      }
      found[, s] <- own
    }
    found
  }
  list(
    values = as.double(aperm(draws, c(3, 1, 2))), draws = shape[1], chains = shape[2],
    dim = shape[3], parameter_names = names, density = density,
    has_gradient = if (!is.null(both)) 1, ...
  )
}

stack_chains <- function(chains) {
  if (length(unique(lapply(chains, dim))) != 1) fail("the chains must have the same shape")
  stacked <- aperm(simplify2array(chains, except = NULL), c(1, 3, 2))
  dimnames(stacked) <- list(NULL, NULL, colnames(chains[[1]]))
  stacked
}

draws_array_of <- function(x) {
  draws <- if (inherits(x, "draws")) {
    unclass(posterior::as_draws_array(x))
  } else if (is.matrix(x) || is.data.frame(x)) {
    stack_chains(list(as.matrix(x)))
  } else if (inherits(x, "mcmc.list")) {
    stack_chains(lapply(x, function(chain) as.matrix(unclass(chain))))
  } else {
    x
  }
  if (!is.numeric(draws) || length(dim(draws)) != 3 || length(draws) == 0) {
    fail(
      "x must be a fit of rstan, brms or cmdstanr, or numbers: a matrix with a row for each draw, ",
      "an mcmc.list, or an array of iterations by chains by parameters"
    )
  }
  draws
}

# Bounds go by name where they have names, and a parameter that is not named has none.
bounds_of <- function(given, draws, what, none) {
  names <- dimnames(draws)[[3]]
  if (is.null(given)) {
    return(NULL)
  }
  if (is.null(names(given)) && is.numeric(given) && length(given) == dim(draws)[3]) {
    return(as.double(given))
  }
  if (!is.numeric(given) || is.null(names(given))) {
    fail(what, " must be numbers with the parameters' names, or one for each parameter")
  }
  unknown <- setdiff(names(given), names)
  if (length(unknown)) fail(what, " names '", unknown[1], "', which is not among the draws")
  unname(ifelse(names %in% names(given), as.double(given[names]), none))
}

# JAGS monitors more than the parameters, so in an mcmc.list the bounds say which they are.
named_in_bounds <- function(draws, x, lb) {
  is_chosen <- inherits(x, "mcmc.list") && all(names(lb) %in% dimnames(draws)[[3]])
  if (is_chosen && length(names(lb))) draws[, , names(lb), drop = FALSE] else draws
}

# The functions take a named vector, and then `data` if there is any or they ask for it.
function_sample <- function(x, log_posterior, gradient, log_lik, data, lb, ub, ...) {
  draws <- named_in_bounds(draws_array_of(x), x, lb)
  if (!is.function(log_posterior)) fail("draws need log_posterior, a function of the parameters")
  if (!is.null(gradient) && !is.function(gradient)) fail("gradient must be a function")
  bind <- function(f) {
    if (is.null(data) && !"data" %in% names(formals(f))) {
      function(point) f(point, ...)
    } else {
      function(point) f(point, data, ...)
    }
  }
  value <- bind(log_posterior)
  derivative <- if (!is.null(gradient)) bind(gradient)
  new_sample(
    draws, value, if (!is.null(gradient)) function(point) c(value(point), derivative(point)),
    lower = bounds_of(lb, draws, "lb", -Inf), upper = bounds_of(ub, draws, "ub", Inf),
    make_pointwise = if (is.function(log_lik)) function(variable) bind(log_lik)
  )
}

bridgesampling_options <- c(
  "repetitions", "method", "cores", "use_neff", "maxiter", "param_types", "silent", "verbose"
)

sample_of <- function(x, log_posterior, gradient, log_lik, data, lb, ub, ...) {
  foreign <- intersect(...names(), bridgesampling_options)
  if (length(foreign)) fail("'", foreign[1], "' is an option of bridgesampling only; leave it out")
  if (!inherits(x, c("stanfit", "brmsfit", "CmdStanFit"))) {
    return(function_sample(x, log_posterior, gradient, log_lik, data, lb, ub, ...))
  }
  if (length(c(log_posterior, gradient, log_lik, lb, ub, list(...)))) {
    fail("a Stan fit has its own density and bounds, and takes no further arguments")
  }
  if (inherits(x, "brmsfit")) {
    brms_sample(x)
  } else if (inherits(x, "stanfit")) {
    rstan_sample(x, data)
  } else {
    cmdstanr_sample(x)
  }
}

sampled <- function(x, log_posterior = NULL, log_lik = NULL, data = NULL, lb = NULL, ub = NULL,
                    ...) {
  if (inherits(x, "brmsfit")) {
    fail("brms keeps its log-likelihood outside the Stan program; use brms::loo_moment_match()")
  }
  sample <- sample_of(x, log_posterior, NULL, log_lik, data, lb, ub, ...)
  if (is.null(sample$make_pointwise)) fail("draws need log_lik, a function of the parameters")
  structure(sample, class = "tokui_sampled")
}

print.tokui_sampled <- function(x, ...) {
  cat(x$chains, "chains of", x$draws, "draws of", x$dim, "parameters, for loo()\n")
  invisible(x)
}

add_sampled <- function(run, sample, r_eff, var) {
  if (!is.null(r_eff) || length(var) > 1) fail("moment matching takes one r_eff and one variable")
  log_lik <- sample$make_pointwise(if (is.null(var)) "log_lik" else var)
  sample$pointwise <- function(point) {
    as.double(log_lik(stats::setNames(point, sample$parameter_names)))
  }
  sample[["n"]] <- length(sample$pointwise(sample$values[seq_len(sample$dim)]))
  .Call(c_loo_add_sample, run, sample)
}
