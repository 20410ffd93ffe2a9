# What a result holds of the library's own objects, and how that survives saveRDS().

new_state <- function(handle, ...) {
  list2env(list(handle = handle, keeper = .Call(c_keeper_new, handle), ...), parent = emptyenv())
}

render_forms <- c(
  "text", "text details", "markdown", "markdown details", "latex", "latex details", "csv", "methods"
)

render_form <- function(handle, form) {
  .Call(c_result_render, handle, sub(" .*", "", form), endsWith(form, "details"))
}

# The C code calls this when a result is serialised. One that kept no models has no bytes.
freeze <- function(handle) {
  list(
    bytes = tryCatch(.Call(c_result_bytes, handle), tokui_error = function(failure) NULL),
    json = .Call(c_result_json, handle),
    page = .Call(c_page, handle),
    rendered = sapply(render_forms, render_form, handle = handle)
  )
}

state_of <- function(x) {
  if (!is.environment(attr(x, "state"))) {
    fail("this needs a result of compare() or fit() from this version; run it again")
  }
  attr(x, "state")
}

# NULL unless the result has been read back.
frozen <- function(x) .Call(c_keeper_state, state_of(x)$keeper)

result_handle <- function(x) {
  state <- state_of(x)
  if (!.Call(c_is_live, state$handle)) {
    if (is.null(frozen(x)$bytes)) fail("this result was stored without its models; run it again")
    state$handle <- .Call(c_result_load, frozen(x)$bytes)
  }
  state$handle
}

hand_back <- function(x, position, options) {
  .Call(c_result_fit, result_handle(x), position, options, FALSE)
}

posterior_handle <- function(x) {
  if (!inherits(x, "tokui_fit")) fail("x must be a result of fit() or candidate()")
  state <- state_of(x)
  if (!.Call(c_is_live, state$posterior)) {
    state$posterior <- hand_back(x, 1, list(check = "none", figures = FALSE))$posterior
  }
  state$posterior
}

# Calls `use` with new rows as the library's table, with any columns that only R can work out.
with_new_rows <- function(x, newdata, options, use) {
  table <- if (!is.null(newdata)) {
    as_table(add_derived(newdata, state_of(x)$derived), "newdata", options)
  }
  on.exit(.Call(c_release, table))
  use(table)
}
