# Models as users write them, and the specs that the library reads.

# Calls to these are not evaluated, so the package need not mask factor() or poisson().
families <- c(
  "polynomial", "mixture", "linear", "logistic", "poisson", "reduced_rank", "factor",
  "latent_class", "hmm", "network"
)

model_spec <- function(.family, .formula = NULL, ...) {
  options <- list(...)
  if (!is_string(.family)) fail("a model's family or file must be one string")
  if (!is.null(.formula) && !inherits(.formula, "formula")) {
    fail("the model ", .family, " needs a formula, such as y ~ x or ~ y")
  }
  if (length(options) > sum(nzchar(names(options)))) {
    fail("the options of ", .family, " need names; join columns with +")
  }
  structure(list(family = .family, formula = .formula, options = options), class = "tokui_spec")
}

# As in categorical = a + b.
is_sum_of_words <- function(expression, env) {
  words <- all.vars(expression)
  is.call(expression) && identical(expression[[1]], as.name("+")) && length(words) > 0 &&
    all(vapply(words, function(word) !is.numeric(get0(word, env)), NA))
}

# A bare word, as in family = poisson, stands for itself unless it names a value.
option_value <- function(expression, env) {
  if (is_sum_of_words(expression, env)) {
    return(deparse1(expression))
  }
  if (!is.name(expression)) {
    return(eval(expression, env))
  }
  value <- get0(as.character(expression), env)
  if (is.null(value) || is.function(value)) as.character(expression) else value
}

as_formula <- function(expression, env) {
  if (is.name(expression)) {
    value <- get0(as.character(expression), env)
    if (inherits(value, "formula")) {
      return(value)
    }
  }
  makers <- c("~", "as.formula", "formula", "reformulate", "update", "[[", "$")
  is_formula <- is.call(expression) && sub(".*::", "", deparse1(expression[[1]])) %in% makers
  eval(if (is_formula) expression else call("~", expression), env)
}

is_family_call <- function(expression, env) {
  if (!is.call(expression) || !is.name(expression[[1]])) {
    return(FALSE)
  }
  head <- as.character(expression[[1]])
  head %in% families || !exists(head, env, mode = "function")
}

spec_of_call <- function(expression, env) {
  arguments <- as.list(expression)[-1]
  formula <- NULL
  if (length(arguments) > 0 && !isTRUE(nzchar(names(arguments)[1]))) {
    formula <- as_formula(arguments[[1]], env)
    arguments <- arguments[-1]
  }
  options <- lapply(arguments, option_value, env)
  do.call(model_spec, c(list(as.character(expression[[1]]), formula), options), quote = TRUE)
}

# A string may be a model's own text, which is too long for path.expand().
expand_home <- function(text) if (startsWith(text, "~")) path.expand(text) else text

# A list of strings and tokui_spec objects.
specs_of_value <- function(value) {
  if (inherits(value, "tokui_spec")) {
    list(value)
  } else if (inherits(value, "formula")) {
    list(model_spec("linear", value))
  } else if (is.character(value) && !anyNA(value)) {
    lapply(unname(value), expand_home)
  } else if (is.list(value) && !is.object(value)) {
    do.call(c, lapply(unname(value), specs_of_value))
  } else {
    fail(
      "a model must be a family such as mixture(y, k = 3), a formula or a string, not ",
      class(value)[1]
    )
  }
}

# `value` is forced only where the expression is not a family's call.
specs_of <- function(expression, value, env) {
  if (is_family_call(expression, env)) {
    return(list(spec_of_call(expression, env)))
  }
  specs_of_value(value)
}

option_text <- function(value, name) {
  if (!is.atomic(value) || length(value) == 0 || anyNA(value)) {
    fail("the option ", name, " must be numbers or words, without NA")
  }
  words <- if (is.logical(value)) tolower(value) else as.character(value)
  words <- ifelse(grepl("[][,:()=]", words), paste0("`", words, "`"), words)
  paste0(name, "=", if (length(words) == 1) words else paste0("[", toString(words), "]"))
}

spec_text <- function(spec, formula_text) {
  inside <- c(formula_text, unlist(Map(option_text, spec$options, names(spec$options))))
  paste0(path.expand(spec$family), if (length(inside)) paste0("(", toString(inside), ")"))
}

needs_data <- function(spec) is.list(spec) && !is_plain_formula(spec$formula)

# Once any model adds columns, every `.` is spelt out, so that it does not take those in.
resolve_spec <- function(spec, data, any_derived) {
  if (is.character(spec)) {
    if (any_derived && grepl("[(~+]\\s*\\.\\s*[,)+~]", spec)) {
      fail("beside models with derived terms, write '", spec, "' without quotes")
    }
    return(list(text = spec))
  }
  if (!any_derived || is.null(spec$formula)) {
    return(list(text = spec_text(spec, if (!is.null(spec$formula)) plain_text(spec$formula))))
  }
  formula <- resolve_formula(spec$formula, data)
  if (!formula$intercept) spec$options$intercept <- FALSE
  list(text = spec_text(spec, formula$text), sides = formula$sides)
}

# The specs' `texts`, and the `sides` that derive columns for them.
resolve_specs <- function(specs, data) {
  any_derived <- any(vapply(specs, needs_data, NA))
  if (any_derived && !is.list(data)) fail("terms other than column names need a data frame")
  resolved <- lapply(specs, resolve_spec, data, any_derived)
  list(
    texts = vapply(resolved, `[[`, "", "text"),
    sides = do.call(c, lapply(resolved, `[[`, "sides"))
  )
}
