# A formula as the library reads it. The library expands the terms and codes the factors. A variable
# that only R can work out becomes columns of the table, which the formula then names.
#
# A `translation` is an environment with the `data`, the formula's `env`, and `derived`: a list of
# functions from any data to such columns.

term_operators <- c("+", "-", "*", "/", ":", "^", "%in%", "(", "|", "||")

# Later tables go through the first one's levels and transforms, as predict() has it.
evaluator <- function(expression, translation) {
  formula <- stats::as.formula(call("~", call("I", expression), 1), translation$env)
  if (!head_of(expression) %in% term_operators) formula[[2]] <- expression
  frame <- stats::model.frame(formula, translation$data, na.action = stats::na.pass)
  terms <- attr(frame, "terms")
  function(data) {
    value <- stats::model.frame(terms, data, na.action = stats::na.pass)[[1]]
    `oldClass<-`(value, setdiff(oldClass(value), "AsIs"))
  }
}

# As model.matrix names them.
columns_of <- function(value, label) {
  if (NCOL(value) == 1) {
    return(stats::setNames(list(if (is.matrix(value)) value[, 1] else value), label))
  }
  endings <- if (is.null(colnames(value))) seq_len(ncol(value)) else colnames(value)
  stats::setNames(lapply(seq_len(ncol(value)), function(j) value[, j]), paste0(label, endings))
}

# A table for prediction may lack what only the responses need.
derive <- function(translation, expression, columns_from, is_optional = FALSE) {
  needed <- intersect(all.vars(expression), names(translation$data))
  translation$derived <- c(translation$derived, function(data) {
    if (!is_optional || all(needed %in% names(data))) columns_from(data)
  })
  lapply(names(columns_from(translation$data)), as.name)
}

as_columns <- function(expression, translation, is_optional = FALSE) {
  value_in <- evaluator(expression, translation)
  label <- gsub("`", "", deparse1(expression))
  names <- derive(translation, expression, function(data) {
    columns_of(value_in(data), label)
  }, is_optional)
  if (length(names) == 1) names[[1]] else call("(", join_with_plus(names))
}

contrasts_of <- function(value) {
  if (!is.factor(value) || !all(levels(value) %in% value)) value <- factor(value)
  coding <- stats::contrasts(value)
  endings <- if (is.null(colnames(coding))) seq_len(ncol(coding)) else colnames(coding)
  `dimnames<-`(coding, list(levels(value), endings))
}

# given() keeps R's names. With a factor's contrasts it takes the factor too, as some terms need all
# its indicators.
as_given <- function(expression, translation) {
  value_in <- evaluator(expression, translation)
  label <- gsub("`", "", deparse1(expression))
  first <- value_in(translation$data)
  coding <- if (has_contrasts(first)) contrasts_of(first)
  names <- derive(translation, expression, function(data) {
    value <- value_in(data)
    if (is.null(coding)) {
      return(columns_of(value, label))
    }
    rows <- coding[match(as.character(value), rownames(coding)), , drop = FALSE]
    own <- lapply(seq_len(ncol(rows)), function(j) unname(rows[, j]))
    if (!is.name(expression) || !is.factor(value)) value <- factor(value, rownames(coding))
    stats::setNames(c(own, list(value)), c(paste0(label, colnames(coding)), label))
  })
  if (!is.null(coding)) names(names) <- c(character(ncol(coding)), "factor")
  as.call(c(as.name("given"), names))
}

# The library refuses a name that is in neither the data nor the formula's environment.
is_outside <- function(expression, translation) {
  name <- if (is.name(expression)) as.character(expression)
  !is.null(name) && !name %in% names(translation$data) &&
    NROW(get0(name, translation$env)) == NROW(translation$data[[1]]) &&
    is.atomic(get0(name, translation$env))
}

as_number <- function(expression, translation, is_optional = FALSE) {
  is_native <- !is_outside(expression, translation) &&
    (!is.call(expression) || is_arithmetic(expression, translation$data))
  if (is_native) expression else as_columns(expression, translation, is_optional)
}

as_column <- function(expression, translation, is_optional = FALSE) {
  is_native <- !is.call(expression) && !is_outside(expression, translation)
  if (is_native) expression else as_columns(expression, translation, is_optional)
}

as_predictor <- function(expression, translation) {
  if (head_of(expression) %in% c("s", "offset") && length(expression) > 1) {
    settings <- which(names(expression) %in% c("k", "bs"))
    expression[settings] <- lapply(expression[settings], eval, translation$env)
    expression[[2]] <- as_number(expression[[2]], translation)
    return(expression)
  }
  is_native <- !is_outside(expression, translation) &&
    is_native_variable(expression, translation$data)
  if (is_native) expression else as_given(expression, translation)
}

as_response <- function(expression, translation) {
  if (head_of(expression) == "|") {
    expression[[2]] <- as_response(expression[[2]], translation)
    return(expression)
  }
  if (sub(".*::", "", head_of(expression)) %in% c("Surv", "cbind")) {
    expression[[1]] <- as.name(sub(".*::", "", head_of(expression)))
    expression[-1] <- lapply(expression[-1], as_number, translation, TRUE)
    return(expression)
  }
  is_native <- !is_outside(expression, translation) &&
    (is_native_response(expression, translation$data) || translation$is_binomial)
  if (is_native) expression else as_columns(expression, translation, TRUE)
}

# Applies `translate` to each variable of a side. The groups to the right of a bar are columns.
map_variables <- function(side, translation, translate) {
  head <- head_of(side)
  if (is.numeric(side) || identical(side, as.name("."))) {
    return(side)
  }
  if (!head %in% term_operators) {
    return(translate(side, translation))
  }
  if (head == "(" && head_of(side[[2]]) %in% c("|", "||")) {
    side[[2]][[2]] <- map_variables(side[[2]][[2]], translation, translate)
    side[[2]][[3]] <- map_variables(side[[2]][[3]], translation, as_column)
    return(side)
  }
  side[-1] <- lapply(side[-1], map_variables, translation, translate)
  side
}

join_with_plus <- function(parts) Reduce(function(a, b) call("+", a, b), parts)

# The other families take columns as their responses, which cbind may join.
as_responses <- function(side, translation) {
  if (head_of(side) == "cbind") side <- join_with_plus(arguments_of(side))
  map_variables(side, translation, function(variable, translation) {
    as_column(variable, translation, TRUE)
  })
}

# The formula's sides, as a list of expressions.
translate_formula <- function(formula, family, translation) {
  translation$env <- environment(formula)
  sides <- arguments_of(formula)
  is_regression <- family %in% regression_families
  if (length(sides) == 1) {
    return(list(as_responses(sides[[1]], translation)))
  }
  left <- (if (is_regression) as_response else as_responses)(sides[[1]], translation)
  translate <- if (family == "polynomial") as_column else as_predictor
  list(left, map_variables(sides[[2]], translation, translate))
}

# Where columns are added, or some need R's contrasts, `.` is spelt out as the data's own.
spell_out_dot <- function(formula, data, taken) {
  last <- length(formula)
  named <- if (last == 3) all.vars(formula[[2]])
  fill <- function(side, others) {
    columns <- join_with_plus(lapply(setdiff(names(data), c(others, taken)), as.name))
    if (is.null(columns)) side else do.call(substitute, list(side, list(. = call("(", columns))))
  }
  if (last == 3) formula[[2]] <- fill(formula[[2]], all.vars(formula[[3]]))
  formula[[last]] <- fill(formula[[last]], named)
  formula
}

add_derived <- function(data, derived) {
  if (length(derived) == 0) {
    return(data)
  }
  if (is_string(data)) fail("terms that only R can work out need data frames, not files")
  columns <- as.list(data)
  for (columns_from in derived) {
    new <- columns_from(data)
    for (name in names(new)) {
      old <- columns[[name]]
      if (!is.null(old) && !identical(as.character(old), as.character(new[[name]]))) {
        fail("the term '", name, "' stands for two different columns; add them to the data")
      }
      columns[[name]] <- new[[name]]
    }
  }
  columns
}
