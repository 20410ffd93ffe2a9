# A model's leave-one-out estimate in the layout of the loo package.

or_na <- function(value) if (is.null(value)) NA_real_ else value

as_loo <- function(model) {
  series <- model$pointwise
  if (is.na(or_na(model[["elpd_loo"]])) || is.null(series[["elpd_loo"]])) {
    return(NULL)
  }
  # loo_compare() pairs by position, so every model takes the first one's order.
  if (!is.null(series[["partner"]])) series <- series[order(series$partner), ]
  elpd <- c(Estimate = model$elpd_loo, SE = model$se_elpd_loo)
  is_smoothed <- !is.null(series[["pareto_k"]])
  influence <- if (is.null(series[["influence_pareto_k"]])) "pareto_k" else "influence_pareto_k"
  structure(
    list(
      estimates = rbind(
        elpd_loo = elpd,
        p_loo = c(or_na(model[["p_loo"]]), or_na(model[["se_p_loo"]])),
        looic = c(-2, 2) * elpd
      ),
      pointwise = cbind(
        elpd_loo = series$elpd_loo,
        mcse_elpd_loo = or_na(series[["mcse_elpd_loo"]]),
        p_loo = or_na(series[["p_loo"]]),
        looic = -2 * series$elpd_loo,
        influence_pareto_k = or_na(series[[influence]])
      ),
      diagnostics = if (is_smoothed) {
        list(
          pareto_k = series$pareto_k,
          n_eff = rep_len(or_na(series[["n_eff"]]), nrow(series)),
          r_eff = series[["r_eff"]]
        )
      }
    ),
    dims = c(or_na(model[["total_draws"]]), nrow(series)),
    class = c(if (is_smoothed) c("psis_loo", "importance_sampling_loo"), "loo")
  )
}

loo_compare.tokui_comparison <- function(x, ...) { # nolint: object_name_linter.
  loo::loo_compare(x$loo, ...)
}

result_labels <- function(result) {
  if (inherits(result, "tokui_result") && inherits(result, "loo")) {
    result$models[[1]]$pointwise[["label"]]
  }
}

# Results of separate calls are paired by their labels, where those are the same.
loo_compare.tokui_result <- function(x, ...) { # nolint: object_name_linter.
  others <- list(...)
  orders <- lapply(others, function(other) by_label(result_labels(other), result_labels(x)))
  if (all(lengths(orders) == 0)) {
    return(NextMethod())
  }
  for (at in which(lengths(orders) > 0)) {
    others[[at]]$pointwise <- others[[at]]$pointwise[orders[[at]], , drop = FALSE]
  }
  class(x) <- setdiff(class(x), "tokui_result")
  do.call(loo::loo_compare, c(list(x), others))
}
