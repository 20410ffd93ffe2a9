# The verbs that sample.

sampler_options <- c(
  "seed", "threads", "sampler", "metric", "precision", "chains", "warmup", "iterations", "budget",
  "max_depth", "acceptance"
)
reading_options <- c("encoding", "separator", "decimal", "missing")
study_options <- c(
  sampler_options, reading_options, "drop_missing", "test", "refit", "kfold", "group", "criteria",
  "route", "time_limit"
)
compare_options <- c(study_options, "optimize", "by", "subsets")
fit_options <- c(
  study_options, "temper", "beta", "predict", "local", "localization", "step", "batch", "latent",
  "latent_for"
)

is_model_value <- function(value) {
  inherits(value, c("formula", "tokui_spec")) ||
    (is_string(value) && grepl("[~(]|[.]model$", value))
}

# Of the arguments in `...`, those with an option's name are options. Any other name is a model's.
split_arguments <- function(.known, .env, ...) {
  expressions <- as.list(substitute(list(...)))[-1]
  keys <- if (is.null(names(expressions))) character(length(expressions)) else names(expressions)
  arguments <- list(specs = list(), options = list())
  for (at in seq_along(keys)) {
    key <- keys[at]
    if (key %in% .known) {
      arguments$options[key] <- list(...elt(at))
    } else if (!nzchar(key) || is_family_call(expressions[[at]], .env) ||
                 is_model_value(...elt(at))) {
      specs <- with_names(specs_of(expressions[[at]], ...elt(at), .env), key)
      arguments$specs <- c(arguments$specs, specs)
    } else {
      distances <- utils::adist(key, .known)
      nearest <- .known[which.min(distances)]
      hint <- if (min(distances) <= 2) paste0("; did you mean '", nearest, "'?")
      fail("there is no option '", key, "'", hint)
    }
  }
  arguments
}

run_study <- function(routine, data, arguments) {
  if (length(arguments$specs) == 0) {
    fail("a model is missing, such as mixture(y, k = 3) or a model file")
  }
  specs <- resolve_specs(arguments$specs, data)
  options <- arguments$options
  if (is.character(options$criteria)) options$criteria <- paste(options$criteria, collapse = ",")
  tables <- options[intersect(c("test", "predict", "latent_for"), names(options))]
  tables <- Filter(Negate(is.null), tables)
  tables <- c(list(data = data), tables)
  tables <- Map(function(table, name) {
    as_table(add_derived(table, specs$derived), name, options)
  }, tables, names(tables))
  on.exit(for (table in tables) .Call(c_release, table))
  options[names(tables)] <- tables
  routine(tables$data, specs$texts, options)
}

compare <- function(data, ..., progress = interactive()) {
  arguments <- split_arguments(compare_options, parent.frame(), ...)
  parts <- run_study(function(table, specs, options) {
    .Call(c_compare, table, specs, options, progress)
  }, data, arguments)
  if (is.null(parts$failure)) {
    return(new_result(parts$result))
  }
  result <- suppressWarnings(new_result(parts$result))
  if (parts$stopped) interrupt(result) else fail(parts$failure, result = result)
}

fit <- function(data, ..., progress = interactive()) {
  arguments <- split_arguments(fit_options, parent.frame(), ...)
  if (length(arguments$specs) > 1) fail("fit() takes one model; compare() ranks several")
  path <- arguments$options[["latent"]]
  if ((!is.null(path) || !is.null(arguments$options[["latent_for"]])) && !is_string(path)) {
    fail("latent must name a file to write; latent() gives the same as a data frame")
  }
  arguments$options[["latent"]] <- !is.null(path)
  handles <- run_study(function(table, spec, options) {
    made <- .Call(c_fit, table, spec, options, progress)
    if (!is.null(path)) {
      write_whole(.Call(c_latent_csv, made$posterior, options[["latent_for"]]), path.expand(path))
    }
    made
  }, data, arguments)
  result <- new_result(handles$result)
  draws <- .Call(c_posterior_draws, handles$posterior)
  dimnames(draws) <- list(iteration = NULL, chain = NULL, variable = result$parameters$name)
  result$posterior <- draws
  structure(result, posterior = handles$posterior, class = c("tokui_fit", class(result)))
}

show_model <- function(data, ...) {
  arguments <- split_arguments(c(reading_options, "drop_missing"), parent.frame(), ...)
  if (length(arguments$specs) > 1) fail("show_model() takes one model")
  text <- run_study(function(table, spec, options) {
    .Call(c_show_model, table, spec, options, FALSE)
  }, data, arguments)
  cat(text)
  invisible(text)
}

log_lik_draws <- function(x) {
  if (!inherits(x, "tokui_fit")) fail("x must be a result of fit()")
  .Call(c_posterior_log_lik, attr(x, "posterior"), attr(x, "observations"))
}

latent <- function(x, newdata = NULL) {
  if (!inherits(x, "tokui_fit")) fail("x must be a result of fit()")
  table <- if (!is.null(newdata)) as_table(newdata, "newdata", list())
  on.exit(.Call(c_release, table))
  columns <- .Call(c_posterior_latent, attr(x, "posterior"), table)
  whole <- intersect(c("row", "class"), names(columns))
  columns[whole] <- lapply(columns[whole], as.integer)
  list2DF(columns)
}

as_draws.tokui_fit <- function(x, ...) { # nolint: object_name_linter.
  posterior::as_draws_array(x$posterior)
}
