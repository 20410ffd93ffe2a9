# A path, a data frame or a list of columns as the library's table.

is_string <- function(data) is.character(data) && length(data) == 1 && !is.na(data)

seconds_a_day <- 86400
readable_days <- as.double(as.Date(c("1000-01-01", "2501-01-01")))

# Dates go as text that the library reads as a file's: as days, or by name where they are groups.
# Those that it would not know for dates go as days.
date_cells <- function(column) {
  is_date <- inherits(column, "Date")
  seconds <- if (is_date) as.double(column) * seconds_a_day else as.double(as.POSIXct(column))
  days <- seconds / seconds_a_day
  if (any(days < readable_days[1] | days >= readable_days[2], na.rm = TRUE)) {
    return(days)
  }
  form <- if (is_date && all(days %% 1 == 0, na.rm = TRUE)) "%Y-%m-%d" else "%Y-%m-%d %H:%M:%OS6"
  structure(format(.POSIXct(seconds, "UTC"), form), class = "tokui_cells")
}

# The level that addNA() makes is no missing value.
factor_cells <- function(column) {
  names <- levels(column)
  names[is.na(names)] <- if ("NA" %in% names) "<NA>" else "NA"
  `attr<-`(column, "levels", names)
}

as_cells <- function(column) {
  if (inherits(column, c("Date", "POSIXt"))) {
    return(date_cells(column))
  }
  # bit64's long integers would lose digits.
  if (inherits(column, "integer64")) {
    digits <- as.character(column)
    return(if (all(nchar(digits) <= 15, na.rm = TRUE)) as.double(digits) else digits)
  }
  if (is.logical(column)) {
    return(as.vector(column))
  }
  if (is.numeric(column) || inherits(column, "difftime")) {
    return(as.double(column))
  }
  if (is.factor(column)) factor_cells(column) else as.character(column)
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
