# Plots in base graphics, so that they work on any device and on a result read from a file.

colours <- c(plain = "#0072B2", marked = "#D55E00")

# What the names have in common says nothing on an axis: "mixture(y, k=2)" becomes "k=2".
short_names <- function(names) {
  stems <- sub("[^(,]*$", "", names)
  if (length(names) > 1 && all(stems == stems[1]) && nzchar(stems[1])) {
    names <- trimws(sub("\\)$", "", substring(names, nchar(stems[1]) + 1)))
  }
  sub("^(.{16}).{4,}(.{17})$", "\\1...\\2", names)
}

plot_intervals <- function(labels, middle, low, high, title, marked = FALSE) {
  margins <- graphics::par("mai")
  margins[2:3] <- c(max(graphics::strwidth(labels, "inches")) + 0.3, 0.2)
  before <- graphics::par(mai = margins)
  on.exit(graphics::par(before))
  rows <- rev(seq_along(labels))
  colour <- colours[1 + marked]
  graphics::plot(
    middle, rows, xlim = range(middle, low, high, finite = TRUE), ylim = c(0.5, length(rows) + 0.5),
    yaxt = "n", ylab = "", xlab = title, pch = 19, col = colour
  )
  graphics::axis(2, rows, labels, las = 1, tick = FALSE, mgp = c(3, 0.3, 0))
  graphics::segments(low, rows, high, rows, col = colour, lwd = 2)
}

plot_criterion <- function(x, value, error, title, contest) {
  models <- frame_of(x$models)
  middle <- or_na(models[[value]])
  if (all(is.na(middle))) fail("this result has no ", value)
  margin <- 2 * or_na(models[[error]])
  marked <- models$name %in% x$best[[contest]]
  plot_intervals(short_names(models$name), middle, middle - margin, middle + margin, title, marked)
}

plot_prediction <- function(x) {
  plot_criterion(x, "elpd_diff", "se_diff", "elpd less the best (\u00b1 2 se)", "prediction")
}

plot_evidence <- function(x) {
  plot_criterion(x, "free_energy", "mcse_free_energy", "free energy (\u00b1 2 mcse)", "evidence")
}

plot_parameters <- function(x) {
  shown <- utils::head(as.data.frame(x, table = "parameters"), 30)
  plot_intervals(shown$name, shown$q50, shown$q05, shown$q95, "posterior median and 90% interval")
}

plot_pareto_k <- function(x) {
  model <- Find(function(model) identical(model$name, x$best$prediction), x$models)
  k <- model$pointwise[["pareto_k"]]
  if (is.null(k)) fail("this result has no Pareto k")
  threshold <- if (is.null(model[["k_threshold"]])) 0.7 else model$k_threshold
  limits <- range(k, 0, 1, finite = TRUE)
  graphics::plot(
    pmin(k, limits[2]), ylim = limits, xlab = "observation", ylab = "Pareto k", main = model$name,
    pch = ifelse(is.finite(k), 20, 17), col = colours[1 + (k > threshold)]
  )
  graphics::abline(h = threshold, lty = 2)
}

default_plots <- function(x) {
  models <- frame_of(x$models)
  if (inherits(x, "tokui_fit")) {
    "parameters"
  } else if (nrow(models) == 1 && !is.null(x$diagnostics)) {
    "pareto_k"
  } else {
    has <- function(key) !all(is.na(or_na(models[[key]])))
    c(if (has("elpd_diff") || !has("free_energy")) "prediction", if (has("free_energy")) "evidence")
  }
}

plot.tokui_result <- function(x, which = NULL, ...) {
  plots <- list(
    prediction = plot_prediction, evidence = plot_evidence, parameters = plot_parameters,
    pareto_k = plot_pareto_k
  )
  which <- if (is.null(which)) default_plots(x) else match.arg(which, names(plots), TRUE)
  if (length(which) > 1) {
    before <- graphics::par(mfrow = c(length(which), 1))
    on.exit(graphics::par(before))
  }
  for (draw in plots[which]) draw(x)
  invisible(x)
}

# Against the truth, the theory is of the losses of only those models that contain it.
theory_of <- function(rows, which) {
  key <- sub("^lambda_.*", "lambda", sub("^against_best_", "", which))
  theory <- rep_len(or_na(rows[[paste0("theory_", key)]]), nrow(rows))
  if (grepl("_error$|^free_energy$", which) && !startsWith(which, "against_best")) {
    theory[rows$contains_truth %in% FALSE & rows$baseline == "truth"] <- NA
  }
  theory
}

plot.tokui_simulation <- function(x, which = "generalization_error", ...) {
  rows <- x$rows
  which <- match.arg(which, sub("^se_", "", grep("^se_", names(rows), value = TRUE)))
  middle <- rows[[which]]
  if (all(is.na(middle))) fail("this simulation has no ", which)
  margin <- 2 * rows[[paste0("se_", which)]]
  theory <- theory_of(rows, which)
  note <- if (all(is.na(theory))) "(\u00b1 2 se)" else "(\u00b1 2 se; dashed: theory)"
  models <- unique(rows$model)
  colour <- rep_len(grDevices::palette.colors()[c(6, 7, 4, 8, 2, 3, 1)], length(models))
  model <- match(rows$model, models)
  graphics::plot(
    rows$n, middle, log = "x", xlab = "n", ylab = paste(which, note),
    ylim = range(middle, middle - margin, middle + margin, theory, finite = TRUE),
    col = colour[model], pch = 15 + model %% 4
  )
  graphics::segments(rows$n, middle - margin, rows$n, middle + margin, col = colour[model])
  for (m in seq_along(models)) {
    graphics::lines(rows$n[model == m], middle[model == m], col = colour[m])
    graphics::lines(rows$n[model == m], theory[model == m], col = colour[m], lty = 2)
  }
  graphics::legend(
    "topright", short_names(models), col = colour, pch = 15 + seq_along(models) %% 4, bty = "n"
  )
  invisible(x)
}
