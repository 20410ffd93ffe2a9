# Models as users write them, and the specs that the library reads.

# Calls to these are not evaluated, so the package need not mask factor() or poisson().
families <- c(
  "regression", "linear", "logistic", "poisson", "polynomial", "mixture", "reduced_rank", "factor",
  "latent_class", "hmm", "network"
)
regression_families <- families[1:4]

# As for lm's weights, these are looked for in the data first.
column_settings <- c("weights", "trials", "se", "event", "left_censored", "right_censored", "upper")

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
  options <- Map(function(argument, name) {
    is_column <- isTRUE(name %in% column_settings) && is.language(argument)
    if (is_column) {
      structure(list(argument, env), class = "tokui_column")
    } else {
      option_value(argument, env)
    }
  }, arguments, if (is.null(names(arguments))) character(length(arguments)) else names(arguments))
  do.call(model_spec, c(list(as.character(expression[[1]]), formula), options), quote = TRUE)
}

# A string may be a model's own text, which is too long for path.expand().
expand_home <- function(text) if (startsWith(text, "~")) path.expand(text) else text

# A formula alone is linear(), whose names are plainer, unless it has more than lm's fixed terms.
spec_of_formula <- function(formula) {
  special <- c("|", "||", "s", "offset", "Surv")
  has_more <- any(special %in% setdiff(all.names(formula), all.vars(formula)))
  model_spec(if (has_more || !has_intercept(formula)) "regression" else "linear", formula)
}

has_intercept <- function(formula) {
  attr(stats::terms(formula, allowDotAsName = TRUE), "intercept") == 1
}

with_name <- function(spec, name) `attr<-`(spec, "label", if (isTRUE(nzchar(name))) name)

with_names <- function(specs, name) {
  if (!isTRUE(nzchar(name))) {
    return(specs)
  }
  Map(with_name, specs, if (length(specs) == 1) name else paste(name, seq_along(specs)))
}

# A list of strings and tokui_spec objects, each with any name as its "label".
specs_of_value <- function(value) {
  if (inherits(value, "tokui_spec")) {
    list(value)
  } else if (inherits(value, "formula")) {
    list(spec_of_formula(value))
  } else if (is_string(value) && is.null(names(value))) {
    list(expand_home(value))
  } else if ((is.list(value) && !is.object(value)) || (is.character(value) && !anyNA(value))) {
    names <- if (is.null(names(value))) character(length(value)) else names(value)
    do.call(c, unname(Map(with_names, lapply(unname(value), specs_of_value), names)))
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

quoted <- function(text) paste0("`", gsub("`", "``", text, fixed = TRUE), "`")

code_of <- function(expression) deparse1(expression, backtick = TRUE)

option_text <- function(value, name) {
  if (inherits(value, "family")) {
    family <- sub("^Negative Binomial.*", "negative_binomial", value$family)
    return(paste0("family=", tolower(family), ", link=", value$link))
  }
  if (!is.atomic(value) || length(value) == 0 || anyNA(value)) {
    fail("the option ", name, " must be numbers or words, without NA")
  }
  words <- if (is.logical(value)) tolower(value) else as.character(value)
  if (name == "levels") words <- paste(words, collapse = " < ")
  if (name == "priors") words <- paste(words, collapse = "; ")
  words <- ifelse(grepl("[][,:()=`\"']", words), quoted(words), words)
  paste0(name, "=", if (length(words) == 1) words else paste0("[", toString(words), "]"))
}

# Whether an option's expression has a value for each row, and not one for all.
is_of_rows <- function(expression, env, data) {
  is_column <- function(word) {
    word %in% names(data) || !exists(word, env) || is.function(get(word, env))
  }
  if (any(vapply(all.vars(expression), is_column, NA))) {
    return(TRUE)
  }
  size <- length(eval(expression, env))
  is.list(data) && size > 1 && size == NROW(data[[1]])
}

# The data's own column, an expression in them, or a value from where the call was made.
column_text <- function(column, name, translation) {
  expression <- column[[1]]
  translation$env <- column[[2]]
  has_data <- is.list(translation$data)
  if (!is_of_rows(expression, column[[2]], translation$data)) {
    return(option_text(eval(expression, column[[2]]), name))
  }
  is_whole <- name %in% c("weights", "upper")
  translate <- if (is_whole) as_column else as_number
  if (has_data) expression <- translate(expression, translation, !name %in% c("trials", "se"))
  option_text(if (is.name(expression)) as.character(expression) else code_of(expression), name)
}

setting_text <- function(value, name, translation) {
  if (inherits(value, "tokui_column")) {
    return(column_text(value, name, translation))
  }
  if (!inherits(value, "formula")) {
    return(option_text(value, name))
  }
  translation$env <- environment(value)
  side <- value[[length(value)]]
  if (is.list(translation$data)) side <- map_variables(side, translation, as_predictor)
  paste0(name, "=~", code_of(side))
}

# The other families leave their intercept out by an option.
with_intercept_as_option <- function(spec) {
  is_other <- !spec$family %in% regression_families && length(spec$formula) == 3
  if (!is_other || has_intercept(spec$formula)) {
    return(spec)
  }
  spec$options$intercept <- FALSE
  spec$formula[[3]] <- call("+", spec$formula[[3]], 1)
  spec
}

spec_text <- function(spec, translation, as_written = FALSE) {
  if (as_written) {
    are_columns <- vapply(spec$options, inherits, NA, "tokui_column")
    spec$options[are_columns] <- lapply(spec$options[are_columns], function(x) code_of(x[[1]]))
  }
  spec <- with_intercept_as_option(spec)
  family <- spec$options$family
  if (inherits(family, "family")) family <- family$family
  translation$is_binomial <- identical(family, "binomial")
  sides <- if (is.list(translation$data) && !is.null(spec$formula)) {
    translate_formula(spec$formula, spec$family, translation)
  } else {
    arguments_of(spec$formula)
  }
  formula <- if (length(sides)) paste(vapply(sides, code_of, ""), collapse = " ~ ")
  settings <- unlist(Map(setting_text, spec$options, names(spec$options), list(translation)))
  inside <- c(formula, settings)
  paste0(path.expand(spec$family), if (length(inside)) paste0("(", toString(inside), ")"))
}

new_translation <- function(data) list2env(list(data = if (is.list(data)) data, derived = list()))

named_in_settings <- function(spec) {
  settings <- spec$options[names(spec$options) %in% c(column_settings, "sequence")]
  unlist(lapply(settings, function(x) if (inherits(x, "tokui_column")) all.vars(x[[1]]) else x))
}

labelled <- function(text, label) if (is.null(label)) text else paste(quoted(label), "=", text)

resolve_string <- function(spec, spells_out) {
  if (spells_out && grepl("[(~+]\\s*\\.\\s*([,)+~]|$)", spec)) {
    fail("beside models with derived terms, write '", spec, "' without quotes")
  }
  labelled(c(spec), attr(spec, "label"))
}

# A regression keeps the user's own formula as its name, whatever the library is given.
name_of <- function(spec, text) {
  own <- spec_text(spec, new_translation(NULL), as_written = TRUE)
  is_single <- !grepl("=[", own, fixed = TRUE)
  if (text != own && is_single && spec$family %in% regression_families) own
}

resolve_spec <- function(spec, translation, spells_out) {
  if (is.character(spec)) {
    return(resolve_string(spec, spells_out))
  }
  given <- spec
  if (spells_out && !is.null(spec$formula)) {
    given$formula <- spell_out_dot(spec$formula, translation$data, named_in_settings(spec))
  }
  text <- spec_text(given, translation)
  labelled(text, if (is.null(attr(spec, "label"))) name_of(spec, text) else attr(spec, "label"))
}

# The specs' `texts`, and the functions that make their `derived` columns.
resolve_specs <- function(specs, data) {
  trial <- new_translation(data)
  for (spec in Filter(is.list, specs)) {
    if (is.list(data) && !is.null(spec$formula)) {
      spec$formula <- spell_out_dot(spec$formula, data, named_in_settings(spec))
    }
    spec_text(spec, trial)
  }
  translation <- new_translation(data)
  texts <- vapply(specs, resolve_spec, "", translation, length(trial$derived) > 0)
  list(texts = unname(texts), derived = translation$derived)
}
