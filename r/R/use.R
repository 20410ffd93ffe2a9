# Putting a result to use: a candidate's fit, predictions, files and text for a paper.

new_fit <- function(handles, ...) {
  result <- new_result(handles$result, posterior = handles$posterior, ...)
  draws <- .Call(c_posterior_draws, handles$posterior)
  dimnames(draws) <- list(iteration = NULL, chain = NULL, variable = result$parameters$name)
  result$posterior <- draws
  structure(result, class = c("tokui_fit", class(result)))
}

position_of <- function(x, model) {
  best <- c(if (length(x$models) == 1) names(x$models), x$best$prediction, x$best$evidence)
  if (is.null(model)) model <- best[!is.na(best)][1]
  position <- if (is.character(model)) match(model, names(x$models)) else model
  if (length(position) != 1 || !position %in% seq_along(x$models)) {
    fail("model must be a position, or one of ", toString(sQuote(names(x$models), FALSE)))
  }
  position
}

candidate <- function(x, model = NULL, level = NULL, check = NULL) {
  position <- position_of(x, model)
  state <- state_of(x)
  spec <- if (length(state$specs) == length(x$models)) {
    state$specs[position]
  } else {
    list(c(x$models[[position]][["spec"]], names(x$models)[position])[1])
  }
  new_fit(
    hand_back(x, position, list(level = level, check = check)),
    derived = state$derived, data = state$data, specs = spec,
    options = state$options[names(state$options) %in% fit_options]
  )
}

check_options <- function(options, known) {
  odd <- setdiff(if (is.null(names(options))) character(length(options)) else names(options), known)
  if (length(odd) > 0) fail("there is no option '", odd[1], "' here, only ", toString(known))
  options
}

predictions_of <- function(x, newdata, options) {
  with_new_rows(x, newdata, options, function(table) {
    handle <- .Call(c_result_predict, result_handle(x), table, options, FALSE)
    on.exit(.Call(c_release, handle))
    respelt(.Call(c_result_contents, handle)$record)
  })
}

predict.tokui_result <- function(object, newdata = NULL, level = 0.9, average = NULL, ...) {
  options <- check_options(list(...), c("threads", reading_options))
  record <- predictions_of(object, newdata, c(list(level = level, average = average), options))
  raise_warnings(record)
  frame_of(record$predictions)
}

save_fit <- function(x, file) {
  if (!is_string(file)) fail("file must be one path")
  bytes <- .Call(c_result_bytes, result_handle(x))
  replace_file(file, function(path) {
    writeBin(bytes, path)
    startsWith(path, "/dev/") || file.size(path) == length(bytes)
  })
  invisible(file)
}

load_fit <- function(file) {
  if (!is_string(file)) fail("file must be one path")
  handle <- .Call(c_result_read, path.expand(file))
  if (.Call(c_result_contents, handle)$record$command != "fit") {
    return(new_result(handle))
  }
  new_fit(.Call(c_result_fit, handle, 1, list(), FALSE))
}

format_result <- function(x, format = c("markdown", "latex", "csv", "methods", "text"),
                          details = FALSE) {
  format <- match.arg(format)
  form <- if (details && paste(format, "details") %in% render_forms) paste(format, "details")
  form <- c(form, format)[1]
  stored <- frozen(x)$rendered
  text <- if (is.null(stored)) render_form(result_handle(x), form) else stored[[form]]
  structure(if (format == "text") .Call(c_respell, text) else text, class = "tokui_text")
}

print.tokui_text <- function(x, ...) {
  cat(x)
  invisible(x)
}

summary.tokui_result <- function(object, ...) {
  tables <- list(models = as.data.frame(object, table = "models"), parameters = object$parameters)
  new_report(tables, c(format_result(object, "text", details = TRUE)), "summary.tokui_result")
}
