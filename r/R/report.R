# What every verb gives back: a list of the command's JSON keys, which prints as the command does.

new_report <- function(fields, text, class, ...) {
  structure(fields, text = text, ..., class = append(class, "tokui_report", after = 1))
}

print.tokui_report <- function(x, ...) {
  cat(attr(x, "text"))
  invisible(x)
}

# Names match in full, and the loo package's own methods do not get to warn of these names.
`$.tokui_report` <- function(x, name) .subset2(x, name)
`[[.tokui_report` <- function(x, i, ...) .subset2(x, i)

# A data frame of the records' scalars. One that a record lacks is NA.
frame_of <- function(records) {
  rows <- lapply(unname(records), function(record) Filter(Negate(is.list), record))
  keys <- unique(unlist(lapply(rows, names)))
  list2DF(sapply(keys, simplify = FALSE, function(key) {
    unlist(lapply(rows, function(row) if (is.null(row[[key]])) NA else row[[key]]))
  }))
}
