# What R's own generics, lme4's, rstantools's and broom's ask of a fitted model.

with_role <- function(x, role) x$parameters[x$parameters$role %in% role, , drop = FALSE]

# A regression's coefficients, or another model's population parameters.
coefficients_of <- function(x) {
  with_role(x, if ("coefficient" %in% x$parameters$role) "coefficient" else "parameter")
}

coef.tokui_fit <- function(object, ...) {
  rows <- coefficients_of(object)
  stats::setNames(rows$mean, rows$name)
}

vcov.tokui_fit <- function(object, ...) {
  names <- coefficients_of(object)$name
  draws <- matrix(object$posterior[, , names], ncol = length(names), dimnames = list(NULL, names))
  stats::cov(draws)
}

parameters_at <- function(x, level) {
  handles <- hand_back(x, 1, list(level = level, check = "none", figures = FALSE))
  on.exit(for (handle in handles) .Call(c_release, handle))
  frame_of(.Call(c_result_contents, handles$result)$record$models[[1]]$parameters)
}

confint.tokui_fit <- function(object, parm, level = 0.95, ...) {
  names <- coefficients_of(object)$name
  if (!missing(parm)) names <- if (is.character(parm)) parm else names[parm]
  rows <- parameters_at(object, level)
  if (!all(names %in% rows$name)) fail("there is no parameter '", setdiff(names, rows$name)[1], "'")
  ends <- as.matrix(rows[match(names, rows$name), c("lower", "upper")])
  `dimnames<-`(ends, list(names, paste(signif(50 + c(-50, 50) * level, 6), "%")))
}

nobs.tokui_result <- function(object, ...) as.integer(attr(object, "observations"))

# A vector, or with several responses a matrix.
by_response <- function(values, x) {
  colnames(values) <- .Call(c_posterior_responses, posterior_handle(x))
  if (ncol(values) == 1) values[, 1] else values
}

fitted.tokui_fit <- function(object, ...) {
  means <- vapply(predictions_of(object, NULL, list())$predictions, `[[`, 0, "mean")
  by_response(matrix(means, stats::nobs(object), byrow = TRUE), object)
}

residuals.tokui_fit <- function(object, ...) {
  observed <- .Call(c_posterior_observed, posterior_handle(object), stats::nobs(object))
  by_response(observed, object) - stats::fitted(object)
}

posterior_predict.tokui_fit <- function(object, newdata = NULL, # nolint: object_name_linter.
                                        ndraws = NULL, ...) {
  options <- check_options(list(...), reading_options)
  values <- with_new_rows(object, newdata, options, function(table) {
    .Call(c_posterior_replicates, posterior_handle(object), table, stats::nobs(object))
  })
  total <- dim(values)[3]
  if (is.null(ndraws)) ndraws <- total
  if (length(ndraws) != 1 || !ndraws %in% seq_len(total)) fail("ndraws must be from 1 to ", total)
  values <- aperm(values[, , ceiling(seq_len(ndraws) * total / ndraws), drop = FALSE], c(3, 1, 2))
  names <- .Call(c_posterior_responses, posterior_handle(object))
  if (length(names) == 1) matrix(values, ndraws) else `dimnames<-`(values, list(NULL, NULL, names))
}

# "308,Days" is level 308 and term Days. Either may hold commas, so a split must give a full grid.
effects_frame <- function(indices, means, stem) {
  for (pattern in if (all(grepl(",", indices))) c("^([^,]*),(.*)$", "^(.*),([^,]*)$")) {
    levels <- sub(pattern, "\\1", indices)
    terms <- sub(pattern, "\\2", indices)
    if (length(unique(levels)) * length(unique(terms)) == length(indices)) {
      grid <- tapply(means, list(factor(levels, unique(levels)), factor(terms, unique(terms))), c)
      return(as.data.frame(grid))
    }
  }
  stats::setNames(data.frame(means, row.names = indices), stem)
}

ranef.tokui_fit <- function(object, ...) { # nolint: object_name_linter.
  rows <- with_role(object, "group_effect")
  stems <- sub("\\[.*", "", rows$name)
  indices <- sub("^[^[]*\\[(.*)\\]$", "\\1", rows$name)
  sapply(unique(stems), simplify = FALSE, function(stem) {
    effects_frame(indices[stems == stem], rows$mean[stems == stem], stem)
  })
}

# Their generics belong to other packages, which these stand in for without hiding.
ranef <- function(object, ...) {
  if (inherits(object, "tokui_fit")) ranef.tokui_fit(object, ...) else nlme::ranef(object, ...)
}

posterior_predict <- function(object, ...) {
  if (inherits(object, "tokui_fit")) {
    return(posterior_predict.tokui_fit(object, ...))
  }
  rstantools::posterior_predict(object, ...)
}

tidy.tokui_fit <- function(x, conf.int = FALSE, conf.level = 0.95, # nolint: object_name_linter.
                           effects = c("coefficient", "parameter"), ...) {
  roles <- match.arg(effects, c("coefficient", "parameter", "group_effect"), several.ok = TRUE)
  rows <- if (conf.int) parameters_at(x, conf.level) else x$parameters
  rows <- rows[rows$role %in% roles, , drop = FALSE]
  frame <- data.frame(term = rows$name, estimate = rows$mean, std.error = rows$sd)
  if (conf.int) cbind(frame, conf.low = rows$lower, conf.high = rows$upper) else frame
}

tidy.tokui_result <- function(x, ...) { # nolint: object_name_linter.
  as.data.frame(x, table = "models")
}

glance.tokui_result <- function(x, ...) { # nolint: object_name_linter.
  models <- as.data.frame(x, table = "models")
  keys <- c(
    "elpd_loo", "elpd_kfold", "elpd_future", "p_loo", "elpd_waic", "free_energy", "wbic",
    "lambda_hat"
  )
  keys <- c(rbind(keys, paste0("mcse_", keys)), "se_elpd_loo", "max_pareto_k", "rhat", "misfit")
  shown <- cbind(name = models$name, nobs = stats::nobs(x), models[intersect(keys, names(models))])
  `rownames<-`(shown[position_of(x, NULL), , drop = FALSE], NULL)
}

# Arguments that are no option of fit() are the model's own, as k or family is.
updated_spec <- function(spec, formula, settings) {
  if (is.character(spec)) {
    if (length(settings) > 0 || "." %in% all.vars(formula)) {
      fail("this model was given as text, so give the whole new one to fit()")
    }
    return(if (is.null(formula)) spec else spec_of_formula(formula))
  }
  if (!is.null(formula)) spec$formula <- stats::update(spec$formula, formula)
  spec$options[names(settings)] <- settings
  if (spec$family == "linear" && "family" %in% names(settings)) spec$family <- "regression"
  with_name(spec, NULL)
}

update.tokui_fit <- function(object, formula. = NULL, ..., # nolint: object_name_linter.
                             data = NULL, progress = interactive()) {
  state <- state_of(object)
  if (is.null(data)) data <- state$data
  if (is.null(data) || is.null(state$specs)) fail("a fit from a file cannot be updated; call fit()")
  given <- as.list(substitute(list(...)))[-1]
  if (length(given) > sum(nzchar(names(given)))) fail("the changes need names")
  options <- state$options[setdiff(names(state$options), c(file_options, "latent_for"))]
  for (at in which(names(given) %in% fit_options)) options[names(given)[at]] <- list(...elt(at))
  own <- as.call(c(as.name("model"), given[!names(given) %in% fit_options]))
  spec <- updated_spec(state$specs[[1]], formula., spec_of_call(own, parent.frame())$options)
  run_fit(data, list(specs = list(spec), options = options), progress)
}
