# Errors, warnings and interrupts. The C code calls fail() and interrupt() too.

fail <- function(..., result = NULL) {
  stop(errorCondition(paste0(...), result = result, class = "tokui_error"))
}

interrupt <- function(result = NULL) {
  signalCondition(structure(list(result = result), class = c("interrupt", "condition")))
  invokeRestart("abort")
}

# A record's messages and reasons, with the command's options as R's arguments.
respelt <- function(record, are_reasons = FALSE) {
  keys <- if (is.null(names(record))) character(length(record)) else names(record)
  for (at in which(!keys %in% c("parameters", "predictions", "loo_predictions"))) {
    if (is.list(record[[at]])) {
      record[[at]] <- respelt(record[[at]], keys[at] == "reasons")
    } else if (is_string(record[[at]]) && (are_reasons || keys[at] %in% message_keys)) {
      record[[at]] <- .Call(c_respell, record[[at]])
    }
  }
  record
}

message_keys <- c("message", "reason", "error")

raise_warnings <- function(record) {
  models <- Filter(is.list, record[["models"]])
  for (owner in c(list(record), models)) {
    name <- owner[["name"]]
    subject <- if (!is.null(name) && length(models) > 1) paste0(name, ": ")
    for (item in owner[["warnings"]]) {
      warning(warningCondition(
        paste0(subject, .Call(c_respell, item$message)),
        code = item$code, model = name, class = "tokui_warning"
      ))
    }
  }
}
