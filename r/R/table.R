# A path, a data frame or a list of columns as the library's table.

is_string <- function(data) is.character(data) && length(data) == 1 && !is.na(data)

as_cells <- function(column) {
  # Dates go as text, which the library reads as days. bit64's long integers would lose digits.
  if (inherits(column, "POSIXt")) {
    return(format(as.POSIXct(column), "%Y-%m-%d %H:%M:%OS6", tz = "UTC"))
  }
  if (inherits(column, "integer64")) {
    digits <- as.character(column)
    return(if (all(nchar(digits) <= 15, na.rm = TRUE)) as.double(digits) else digits)
  }
  if (is.logical(column)) {
    return(as.vector(column))
  }
  is_number <- is.numeric(column) || inherits(column, "difftime")
  if (is_number) as.double(column) else if (is.factor(column)) column else as.character(column)
}

# A matrix in a data frame, such as scale() leaves there, gives a column for each of its own.
flat_columns <- function(column, name) {
  if (length(dim(column)) != 2) {
    return(stats::setNames(list(column), name))
  }
  parts <- as.list(as.data.frame(unclass(column)))
  suffixes <- if (is.null(colnames(column))) seq_along(parts) else colnames(column)
  stats::setNames(parts, if (length(parts) == 1) name else paste0(name, ".", suffixes))
}

as_table <- function(data, name, options) {
  if (is_string(data)) {
    return(.Call(c_table_read, path.expand(data), options))
  }
  if (!is.list(data) || length(data) == 0 || is.null(names(data))) {
    fail(name, " must be a data frame, a named list of columns or a path")
  }
  columns <- do.call(c, unname(Map(flat_columns, data, names(data))))
  columns <- lapply(columns, as_cells)
  rows <- lengths(columns)
  odd <- which(rows != rows[1])[1]
  if (!is.na(odd)) {
    fail(
      name, ": column '", names(rows)[odd], "' has ", rows[odd], " rows, but '", names(rows)[1],
      "' has ", rows[1]
    )
  }
  .Call(c_table_new, name, rows[1], columns)
}
