kl <- function(q, p, seed = 1, progress = interactive()) {
  if (!is_string(q) || !is_string(p)) fail("q and p must be strings, such as \"normal(0, 1)\"")
  parts <- .Call(c_kl, q, p, list(seed = seed), progress)
  record <- parts$contents$record
  raise_warnings(record)
  # The JSON has null for what is infinite.
  keys <- setdiff(names(parts), "contents")
  record[keys] <- parts[keys]
  new_report(record, parts$contents$text, "tokui_kl")
}

as.data.frame.tokui_kl <- function(x, row.names = NULL, # nolint: object_name_linter.
                                   optional = FALSE, ...) {
  frame_of(list(unclass(x)))
}
