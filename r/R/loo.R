# The criteria from another sampler's draws.

variable_names <- function(present, var) {
  stems <- sub("\\[.*", "", present)
  if (is.null(var)) var <- if (length(unique(stems)) == 1) stems[1] else "log_lik"
  absent <- setdiff(var, stems)
  if (length(absent) > 0) {
    fail(
      "the draws have no variable '", absent[1], "', only ", toString(unique(stems), width = 200),
      "; choose with var ="
    )
  }
  unlist(lapply(var, function(name) present[stems == name]))
}

# An array that names Stan's variables, as as.array() of a fit does, holds more than we want.
only_log_lik <- function(draws, var) {
  present <- dimnames(draws)[[length(dim(draws))]]
  if (!inherits(draws, "draws") && !any(sub("\\[.*", "", present) %in% c(var, "log_lik", "lp__"))) {
    return(draws)
  }
  chosen <- variable_names(present, var)
  if (identical(chosen, present)) {
    return(draws)
  }
  draws <- unclass(draws)
  if (is.matrix(draws)) draws[, chosen, drop = FALSE] else draws[, , chosen, drop = FALSE]
}

array_of_draws <- function(draws) {
  if (!is.null(stats::weights(draws))) fail("the draws have weights; resample them first")
  posterior::as_draws_array(draws)
}

# One model's draws as paths, or as a matrix or array of doubles.
as_log_lik <- function(draws, var) {
  if (is.character(draws) && is.null(dim(draws)) && length(draws) > 0) {
    return(path.expand(draws))
  }
  if (inherits(draws, "tokui_fit")) draws <- log_lik_draws(draws)
  if (inherits(draws, c("draws", "rvar"))) draws <- array_of_draws(posterior::as_draws(draws))
  if (!is.numeric(draws) || !length(dim(draws)) %in% 2:3) {
    fail(
      "the log-likelihood must be a matrix of draws by observations, an array of iterations by ",
      "chains by observations, posterior draws or paths, not ", class(draws)[1],
      "; for a fit of brms or rstanarm, pass log_lik(fit)"
    )
  }
  if (!is.double(draws)) storage.mode(draws) <- "double"
  only_log_lik(draws, var)
}

# The observations' names, if each has its own.
labels_of <- function(draws) {
  labels <- dimnames(draws)[[length(dim(draws))]]
  if (!anyNA(labels) && all(nzchar(labels)) && !anyDuplicated(labels)) labels
}

# What puts the names `own` in the order of `labels`; NULL unless they are those in another order.
by_label <- function(own, labels) {
  is_shuffled <- length(own) == length(labels) && !identical(own, labels) && setequal(own, labels)
  if (is_shuffled && !anyDuplicated(own)) match(labels, own)
}

one_each <- function(numbers, n, what) {
  if (!is.null(numbers) && length(numbers) != n) {
    fail(what, " has ", length(numbers), " values, but there are ", n, " observations")
  }
  numbers
}

# A matrix or an array of doubles, as the C code takes it.
block_of <- function(draws, r_eff = NULL, observed = NULL) {
  shape <- if (is.matrix(draws)) c(nrow(draws), 0L, ncol(draws)) else dim(draws)
  if (any(dim(draws) == 0)) fail("the draws are empty")
  list(
    draws, shape, one_each(r_eff, shape[3], "r_eff"), labels_of(draws),
    one_each(observed, shape[3], "observed")
  )
}

add_draws <- function(run, draws, r_eff, options) {
  if (is.character(draws)) {
    if (!is.null(r_eff)) fail("for draws in files, r_eff can only be one number")
    for (path in draws) .Call(c_loo_add_file, run, path, options)
    return()
  }
  .Call(c_loo_add_observations, run, block_of(draws, r_eff))
}

is_plain_list <- function(value) is.list(value) && !is.object(value)

runs_of <- function(model, beta) {
  if (length(beta) <= 1) {
    return(list(model))
  }
  if (!is_plain_list(model) || length(model) != length(beta)) {
    fail("with ", length(beta), " betas, each model is a list of ", length(beta), " runs")
  }
  model
}

# A model without a name goes by its variable's. Files and other expressions are left as NA.
model_names <- function(models, expressions) {
  vapply(seq_along(models), function(at) {
    if (isTRUE(nzchar(names(models)[at]))) {
      return(names(models)[at])
    }
    has_variable <- is.name(expressions[[at]]) && !is.character(models[[at]])
    if (has_variable) as.character(expressions[[at]]) else NA_character_
  }, "")
}

named_models <- function(models, expressions, beta) {
  if (length(models) == 1 && is_plain_list(models[[1]]) && length(beta) <= 1) {
    models <- models[[1]]
    expressions <- vector("list", length(models))
  }
  if (length(models) == 0) fail("loo() needs the draws of at least one model")
  stats::setNames(models, model_names(models, expressions))
}

check_loo_options <- function(r_eff, groups, beta) {
  if (!is.null(r_eff) && !is.numeric(r_eff)) fail("r_eff must be numbers above 0")
  if (!is.null(beta) && !is.numeric(beta)) fail("beta must be numbers from 0 up")
  if (anyNA(groups)) fail("groups has no label for observation ", which(is.na(groups))[1])
}

loo <- function(..., var = NULL, r_eff = NULL, groups = NULL, beta = NULL, seed = 1,
                threads = NULL, encoding = NULL, separator = NULL, decimal = NULL,
                progress = interactive()) {
  models <- named_models(list(...), as.list(substitute(list(...)))[-1], beta)
  check_loo_options(r_eff, groups, beta)
  each_r_eff <- if (length(r_eff) > 1) as.double(r_eff)
  options <- list(
    seed = seed, threads = threads, r_eff = if (is.null(each_r_eff)) r_eff, encoding = encoding,
    variable = if (length(var)) paste(var, collapse = ","), separator = separator, decimal = decimal
  )
  run <- .Call(c_loo_new, options, if (!is.null(groups)) as.character(groups), progress)
  on.exit(.Call(c_release, run))
  for (at in seq_along(models)) {
    .Call(c_loo_begin_model, run, names(models)[at])
    runs <- runs_of(models[[at]], beta)
    for (rung in seq_along(runs)) {
      if (length(beta) > 0) .Call(c_loo_set_beta, run, beta[rung])
      if (inherits(runs[[rung]], "tokui_sampled")) {
        add_sampled(run, runs[[rung]], each_r_eff, var)
      } else {
        add_draws(run, as_log_lik(runs[[rung]], var), each_r_eff, options)
      }
    }
  }
  new_result(.Call(c_loo_finish, run))
}
