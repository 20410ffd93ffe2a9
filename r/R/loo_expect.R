# Leave-one-out weights from another sampler's draws, and expectations under them.

log_lik_in_memory <- function(log_lik, var) {
  if (is.character(log_lik)) fail("the draws must be in memory, not in files")
  as_log_lik(log_lik, var)
}

as_values <- function(values, labels) {
  if (inherits(values, c("draws", "rvar"))) {
    values <- array_of_draws(posterior::as_draws(values))
    stems <- unique(sub("\\[.*", "", dimnames(values)[[3]]))
    if (length(stems) > 1) fail("the values hold ", toString(stems, width = 200), "; choose one")
  }
  if (!(is.numeric(values) || is.logical(values)) || !length(dim(values)) %in% 2:3) {
    fail(
      "the values must be a matrix of draws by observations, an array of iterations by chains by ",
      "observations, or posterior draws of one variable, not ", class(values)[1]
    )
  }
  if (!is.double(values)) storage.mode(values) <- "double"
  order <- by_label(labels_of(values), labels)
  if (is.null(order)) {
    return(values)
  }
  values <- unclass(values)
  if (is.matrix(values)) values[, order, drop = FALSE] else values[, , order, drop = FALSE]
}

answer <- function(kind, log_lik, values, options, probs = NULL, observed = NULL) {
  check_loo_options(options$r_eff, NULL, NULL)
  each_r_eff <- if (length(options$r_eff) > 1) as.double(options$r_eff)
  if (!is.null(each_r_eff)) options$r_eff <- NULL
  if (kind != "log_weights") values <- block_of(as_values(values, labels_of(log_lik)))
  block <- block_of(log_lik, each_r_eff, observed)
  found <- .Call(c_loo_expect, block, list(kind, values, probs), options, options$progress)
  for (line in strsplit(found$warnings, "\n", fixed = TRUE)[[1]]) {
    item <- list(code = sub(" .*", "", line), message = sub("^[^ ]* ", "", line))
    raise_warnings(list(warnings = list(item)))
  }
  found$warnings <- NULL
  found
}

psis_weights <- function(log_lik, var = NULL, r_eff = NULL, threads = NULL,
                         progress = interactive()) {
  log_lik <- log_lik_in_memory(log_lik, var)
  options <- list(r_eff = r_eff, threads = threads, progress = progress)
  found <- answer("log_weights", log_lik, NULL, options)
  dim(found$value) <- dim(log_lik)
  dimnames(found$value) <- dimnames(log_lik)
  list(log_weights = found$value, pareto_k = found$pareto_k, n_eff = found$n_eff)
}

loo_expect <- function(log_lik, values, kind = "mean", probs = NULL, var = NULL, r_eff = NULL,
                       threads = NULL, progress = interactive()) {
  if (!is_string(kind) || !kind %in% c("mean", "variance", "sd", "quantile")) {
    fail("kind must be 'mean', 'variance', 'sd' or 'quantile'")
  }
  if (!is.null(probs) && !is.numeric(probs)) fail("probs must be numbers between 0 and 1")
  options <- list(r_eff = r_eff, threads = threads, progress = progress)
  found <- answer(kind, log_lik_in_memory(log_lik, var), values, options, as.double(probs))
  if (length(probs) > 1) found[1:2] <- lapply(found[1:2], matrix, nrow = length(probs))
  found
}

loo_pit <- function(log_lik, replicates, observed, var = NULL, r_eff = NULL, seed = 1,
                    threads = NULL, progress = interactive()) {
  if (!is.numeric(observed) && !is.logical(observed)) fail("observed must be numbers")
  log_lik <- log_lik_in_memory(log_lik, var)
  order <- by_label(names(observed), labels_of(log_lik))
  if (!is.null(order)) observed <- observed[order]
  options <- list(r_eff = r_eff, seed = seed, threads = threads, progress = progress)
  answer("pit", log_lik, replicates, options, observed = as.double(observed))
}
