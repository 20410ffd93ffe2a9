# Which variables of a formula the library reads as R does. R works out all the others.

# By their number of arguments, none of them named.
native_functions <- list(
  c(
    "(", "I", "-", "+", "!", "log", "log2", "log10", "log1p", "exp", "expm1", "sqrt", "abs", "sign",
    "floor", "ceiling", "lgamma", "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh",
    "tanh", "mean", "sd", "var", "min", "max", "qlogis", "plogis", "pnorm", "scale"
  ),
  c("+", "-", "*", "/", "^", "<", "<=", ">", ">=", "==", "!=", "&", "|", "log", "pmin", "pmax"),
  "ifelse"
)

# Those that a response may go through, and keep its Jacobian.
invertible_functions <- c(
  "(", "I", "+", "-", "*", "/", "^", "<", "<=", ">", ">=", "==", "!=", "log", "log2", "log10",
  "log1p", "exp", "sqrt", "asin", "qlogis", "scale"
)

head_of <- function(expression) if (is.call(expression)) deparse1(expression[[1]]) else ""

arguments_of <- function(call) as.list(call)[-1]

column_of <- function(expression, data) if (is.name(expression)) data[[as.character(expression)]]

is_number_column <- function(column) {
  (is.numeric(column) || is.logical(column)) && NCOL(column) == 1
}

is_level_test <- function(expression, data) {
  head_of(expression) %in% c("==", "!=") && is.character(expression[[3]]) &&
    expression[[3]] %in% column_of(expression[[2]], data)
}

is_arithmetic <- function(expression, data) {
  if (!is.call(expression)) {
    is_constant <- (is.numeric(expression) || is.logical(expression)) && all(is.finite(expression))
    return(is_constant || is_number_column(column_of(expression, data)))
  }
  arguments <- arguments_of(expression)
  is_known <- head_of(expression) %in% unlist(native_functions[length(arguments)]) &&
    is.null(names(arguments))
  is_level_test(expression, data) || (is_known && all(vapply(arguments, is_arithmetic, NA, data)))
}

# The library codes a factor against its first level.
has_contrasts <- function(column) {
  usual <- unname(getOption("contrasts")[1]) == "contr.treatment"
  is.ordered(column) || !is.null(attr(column, "contrasts")) ||
    (!usual && (is.factor(column) || is.character(column) || is.logical(column)))
}

is_native_factor <- function(expression, data) {
  column <- if (length(expression) == 2) column_of(expression[[2]], data)
  head_of(expression) %in% c("factor", "as.factor") && !is.null(column) &&
    !inherits(column, c("Date", "POSIXt")) && !has_contrasts(column) && !has_contrasts("")
}

is_native_polynomial <- function(expression, data) {
  if (head_of(expression) != "poly" || length(expression) < 3) {
    return(FALSE)
  }
  arguments <- arguments_of(expression)
  is_arithmetic(arguments[[1]], data) && all(vapply(arguments[-1], is.atomic, NA)) &&
    all(names(arguments) %in% c("", "degree", "raw"))
}

# A condition is a factor, so it follows the option `contrasts` too.
is_coded_condition <- function(expression, data) {
  has_contrasts(TRUE) && is.logical(eval(expression, data, asNamespace("stats")))
}

is_native_variable <- function(expression, data) {
  if (is.name(expression)) {
    return(NCOL(column_of(expression, data)) == 1 && !has_contrasts(column_of(expression, data)))
  }
  if (is_arithmetic(expression, data)) {
    return(!is_coded_condition(expression, data))
  }
  is_native_factor(expression, data) || is_native_polynomial(expression, data)
}

is_native_response <- function(expression, data) {
  columns <- all.vars(expression, unique = FALSE)
  functions <- setdiff(all.names(expression), columns)
  is.name(expression) || is_native_factor(expression, data) ||
    (is_arithmetic(expression, data) && length(columns) == 1 &&
      all(functions %in% invertible_functions))
}
