# Errors, warnings and interrupts. The C code calls fail() and interrupt() too.

fail <- function(..., result = NULL) {
  stop(errorCondition(paste0(...), result = result, class = "tokui_error"))
}

interrupt <- function(result = NULL) {
  signalCondition(structure(list(result = result), class = c("interrupt", "condition")))
  invokeRestart("abort")
}

raise_warnings <- function(record) {
  models <- Filter(is.list, record[["models"]])
  for (owner in c(list(record), models)) {
    name <- owner[["name"]]
    subject <- if (!is.null(name) && length(models) > 1) paste0(name, ": ")
    for (item in owner[["warnings"]]) {
      warning(warningCondition(
        paste0(subject, item$message),
        code = item$code, model = name, class = "tokui_warning"
      ))
    }
  }
}
