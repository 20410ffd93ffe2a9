# The findings of compare(), fit() and loo().

series_keys <- c(
  "elpd_loo", "mcse_elpd_loo", "p_loo", "pareto_k", "r_eff", "n_eff", "elpd_waic", "p_waic",
  "partner",
  "elpd_is", "elpd_kfold", "elpd_future", "influence_pareto_k"
)
model_tables <- c(
  "parameters", "predictions", "ladder", "classes", "checks", "accuracy", "loo_predictions"
)

complete_model <- function(model, position, handle) {
  series <- sapply(series_keys, simplify = FALSE, function(key) {
    .Call(c_result_pointwise, handle, position, key)
  })
  series$label <- .Call(c_result_labels, handle, position)
  tables <- intersect(model_tables, names(Filter(is.list, model)))
  model[tables] <- lapply(model[tables], frame_of)
  model$pointwise <- list2DF(Filter(Negate(is.null), series))
  model
}

# With one model, its keys are the result's too, and the result is a loo object.
single_result <- function(record) {
  model <- record$models[[1]]
  record$warnings <- c(record$warnings, model$warnings)
  loo <- as_loo(model)
  fields <- c(unclass(loo), record, model)
  list(
    fields = fields[!duplicated(names(fields))],
    class = c("tokui_result", oldClass(loo)),
    dims = attr(loo, "dims")
  )
}

new_result <- function(handle, ...) {
  contents <- .Call(c_result_contents, handle)
  record <- respelt(contents$record)
  raise_warnings(record)
  record$models <- Map(complete_model, record$models, seq_along(record$models), list(handle))
  names(record$models) <- vapply(record$models, `[[`, "", "name")
  record$tied <- lapply(record$tied, as.character)
  if (!is.null(record[["predictions"]])) record$predictions <- frame_of(record$predictions)
  tables <- intersect(c("inclusion", "coefficients"), names(record$subsets))
  if (length(tables)) record$subsets[tables] <- lapply(record$subsets[tables], frame_of)
  parts <- if (length(record$models) == 1) {
    single_result(record)
  } else {
    record$loo <- Filter(Negate(is.null), lapply(record$models, as_loo))
    list(fields = record, class = c("tokui_result", "tokui_comparison"))
  }
  new_report(
    parts$fields, contents$text, parts$class,
    dims = parts$dims, observations = record$n, state = new_state(handle, ...)
  )
}

as.data.frame.tokui_result <- function(x, row.names = NULL, # nolint: object_name_linter.
                                       optional = FALSE, ..., table = NULL) {
  if (is.null(table)) table <- if (inherits(x, "tokui_fit")) "parameters" else "models"
  table <- match.arg(table, c("models", "pointwise", model_tables))
  if (table == "predictions" && !is.null(x$average)) {
    return(x$predictions)
  }
  if (table == "models") {
    return(frame_of(x$models))
  }
  frames <- Filter(length, Filter(is.list, lapply(x$models, `[[`, table)))
  if (length(frames) == 0) fail("this result has no table of ", table)
  if (length(x$models) == 1) {
    return(frames[[1]])
  }
  keys <- unique(unlist(lapply(frames, names)))
  do.call(rbind, unname(Map(function(frame, name) {
    frame[setdiff(keys, names(frame))] <- NA
    cbind(model = name, frame[keys])
  }, frames, names(frames))))
}
