# The library's formulas hold column names only, so R works out any other term as a new column.
# A side of a formula becomes its `names` and `derive`, a function from data to the new columns.

split_sum <- function(side) {
  if (is.call(side) && deparse1(side[[1]]) %in% c("+", "cbind")) {
    unlist(lapply(as.list(side)[-1], split_sum))
  } else {
    list(side)
  }
}

is_plain <- function(side) {
  all(vapply(split_sum(side), is.name, NA)) || identical(side, 1)
}

quote_name <- function(name) {
  ifelse(grepl("[-+~,()=]|^1$|^\\s|\\s$", name), paste0("`", name, "`"), name)
}

plain_side <- function(names) {
  list(names = names, derive = function(data) list())
}

# Later tables go through the first one's levels and transforms, as predict() has it.
frame_maker <- function(formula, data) {
  frame <- stats::model.frame(formula, data, na.action = stats::na.pass, drop.unused.levels = TRUE)
  terms <- attr(frame, "terms")
  levels <- stats::.getXlevels(terms, frame)
  function(data) stats::model.frame(terms, data, na.action = stats::na.pass, xlev = levels)
}

response_side <- function(term, data, env) {
  if (is.name(term)) {
    return(plain_side(as.character(term)))
  }
  name <- gsub("`", "", deparse1(term))
  frame_of <- frame_maker(stats::as.formula(call("~", term, 1), env), data)
  needed <- intersect(all.vars(term), names(data))
  list(names = name, derive = function(data) {
    if (all(needed %in% names(data))) flat_columns(frame_of(data)[[1]], name) else list()
  })
}

terms_of <- function(side, data, env) {
  if (any(c("|", "||", "offset") %in% setdiff(all.names(side), all.vars(side)))) {
    fail("'", deparse1(side), "': offsets and varying effects need a model file")
  }
  stats::terms(stats::as.formula(call("~", side), env), data = data, simplify = TRUE)
}

has_contrasts <- function(column) {
  usual <- unname(getOption("contrasts")[1]) == "contr.treatment"
  is.ordered(column) || !is.null(attr(column, "contrasts")) ||
    (!usual && (is.factor(column) || is.character(column) || is.logical(column)))
}

predictor_side <- function(terms, data) {
  labels <- lapply(attr(terms, "term.labels"), str2lang)
  # The library codes a factor against its first level, so R works out any other contrasts.
  is_column <- vapply(labels, function(x) is.name(x) && !has_contrasts(data[[as.character(x)]]), NA)
  if (all(is_column)) {
    return(plain_side(vapply(labels, as.character, "")))
  }
  frame_of <- frame_maker(stats::formula(terms), data)
  # A frame with given levels has lost its factors' own contrasts.
  as_given <- stats::model.frame(terms, data, na.action = stats::na.pass, drop.unused.levels = TRUE)
  contrasts <- attr(stats::model.matrix(terms, as_given), "contrasts")
  design <- function(data) {
    plain <- lapply(data, function(x) if (is.factor(x)) `attr<-`(x, "contrasts", NULL) else x)
    stats::model.matrix(terms, frame_of(plain), contrasts.arg = contrasts)
  }
  first <- design(data)
  term_of <- attr(first, "assign")
  titles <- gsub("`", "", colnames(first))
  is_new <- term_of %in% which(!is_column)
  names <- lapply(seq_along(labels), function(term) {
    if (is_column[term]) as.character(labels[[term]]) else titles[term_of == term]
  })
  list(names = unlist(names), derive = function(data) {
    stats::setNames(as.list(as.data.frame(design(data)[, is_new, drop = FALSE])), titles[is_new])
  })
}

is_plain_formula <- function(formula) all(vapply(as.list(formula)[-1], is_plain, NA))

plain_text <- function(formula) {
  sides <- vapply(as.list(formula)[-1], function(side) {
    names <- vapply(split_sum(side), as.character, "")
    if (identical(side, 1)) "1" else paste(quote_name(names), collapse = " + ")
  }, "")
  paste(sides, collapse = " ~ ")
}

# The formula's `text` for the library, its `sides`, and whether it has an `intercept`.
resolve_formula <- function(formula, data) {
  env <- environment(formula)
  left <- if (length(formula) == 3) formula[[2]]
  others <- data[setdiff(names(data), all.vars(left))]
  terms <- terms_of(formula[[length(formula)]], others, env)
  responses <- if (!is.null(left)) lapply(split_sum(left), response_side, data, env)
  predictors <- predictor_side(terms, data)
  join <- function(names) if (length(names)) paste(quote_name(names), collapse = " + ") else "1"
  response_names <- unlist(lapply(responses, `[[`, "names"))
  texts <- c(if (!is.null(left)) join(response_names), join(predictors$names))
  list(
    text = paste(texts, collapse = " ~ "),
    sides = c(responses, list(predictors)),
    intercept = attr(terms, "intercept") == 1
  )
}

add_derived <- function(data, sides) {
  if (length(sides) == 0) {
    return(data)
  }
  if (is_string(data)) fail("terms other than column names need data frames, not files")
  columns <- as.list(data)
  for (side in sides) {
    new <- side$derive(data)
    for (name in names(new)) {
      old <- columns[[name]]
      if (!is.null(old) && !identical(as_cells(old), as_cells(new[[name]]))) {
        fail("the term '", name, "' stands for two different columns; add them to the data")
      }
      columns[[name]] <- new[[name]]
    }
  }
  columns
}
