# What every verb gives back: a list of the command's JSON keys, which prints as the command does.

new_report <- function(fields, text, class, ...) {
  text <- .Call(c_respell, text)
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

# `write` takes a path, and says whether it wrote everything: R only warns of a full disk.
replace_file <- function(path, write) {
  if (startsWith(path, "/dev/")) {
    return(write(path))
  }
  path <- normalizePath(path, mustWork = FALSE)
  temporary <- tempfile(basename(path), dirname(path), ".tmp")
  on.exit(unlink(temporary))
  if (!write(temporary) || !file.rename(temporary, path)) fail("cannot write ", path)
}

write_whole <- function(text, path) {
  replace_file(path, function(place) {
    connection <- file(place, "wb", raw = TRUE)
    tryCatch(writeLines(text, connection, sep = "", useBytes = TRUE), finally = close(connection))
    startsWith(place, "/dev/") || file.size(place) == nchar(text, "bytes")
  })
}

save_report <- function(x, file = NULL, plots = NULL) {
  if (is.null(file) && is.null(plots)) fail("give a file for the page, or a folder for the plots")
  texts <- attr(x, "page")
  if (!is.null(attr(x, "handle"))) texts <- .Call(c_page, attr(x, "handle"))
  if (!is.null(attr(x, "state"))) {
    texts <- if (is.null(frozen(x))) .Call(c_page, result_handle(x)) else frozen(x)$page
    texts[["html"]] <- .Call(c_respell, texts[["html"]])
  }
  if (is.null(texts)) fail("x must be a result of compare, fit, loo, simulate or rlct")
  paths <- character()
  if (!is.null(file)) paths["html"] <- file
  if (!is.null(plots)) {
    dir.create(plots, showWarnings = FALSE, recursive = TRUE)
    paths[names(texts)[-1]] <- file.path(plots, sprintf("%s.svg", names(texts)[-1]))
  }
  for (name in names(paths)) write_whole(texts[[name]], paths[[name]])
  invisible(paths)
}
