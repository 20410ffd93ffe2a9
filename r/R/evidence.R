# The free energy of another sampler's posterior, and comparisons of such results.

evidence <- function(x, log_posterior = NULL, data = NULL, lb = NULL, ub = NULL, ...,
                     gradient = NULL, name = NULL, n = NULL, normalised = FALSE, precision = NULL,
                     budget = NULL, seed = 1, threads = NULL, progress = interactive()) {
  if (is.null(name) && is.name(substitute(x))) name <- as.character(substitute(x))
  if (!isTRUE(normalised) && !isFALSE(normalised)) fail("normalised must be TRUE or FALSE")
  sample <- sample_of(x, log_posterior, gradient, NULL, data, lb, ub, ...)
  sample$name <- name
  if (!is.null(n)) sample[["n"]] <- n
  if (normalised) sample$stan_trusted <- 1
  options <- list(precision = precision, budget = budget, seed = seed, threads = threads)
  result <- new_result(.Call(c_evidence, sample, options, progress))
  result$logml <- -result$free_energy
  structure(result, class = c("tokui_evidence", class(result), "bridge"))
}

# bridgesampling's bf() and post_prob() call this, long after the warnings have scrolled away.
logml.tokui_evidence <- function(x, ...) { # nolint: object_name_linter.
  if (is.na(x$free_energy)) fail(x$name, " has no free energy, as ", x$reasons$free_energy)
  for (item in if ("free_energy" %in% x$doubtful) x$warnings) {
    message <- paste0(x$name, ": ", item$message)
    warning(warningCondition(message, code = item$code, model = x$name, class = "tokui_warning"))
  }
  x$logml
}

compare_results <- function(results) {
  if (length(results) == 0 || !all(vapply(results, inherits, NA, "tokui_result"))) {
    fail("compare() takes data and models, or else results only, such as those of evidence()")
  }
  texts <- vapply(results, function(x) {
    if (is.null(frozen(x)$json)) .Call(c_result_json, result_handle(x)) else frozen(x)$json
  }, "")
  names <- if (!is.null(names(results))) replace(names(results), !nzchar(names(results)), NA)
  new_result(.Call(c_evidence_compare, texts, names))
}
