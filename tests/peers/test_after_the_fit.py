"""Leave-one-out predictions against R's loo, and replicates in bayesplot and ArviZ."""

import json
import subprocess

import arviz as az
import matplotlib
import numpy as np
import pandas as pd
import pytest
from support.program import EXAMPLES, run_json
from support.python import import_tokui
from support.tables import read_draws

tokui = import_tokui()
pytestmark = pytest.mark.filterwarnings("ignore")
matplotlib.use("Agg")

LOO = """
log_lik <- as.matrix(read.csv("log_lik.csv")); means <- as.matrix(read.csv("means.csv"))
yrep <- as.matrix(read.csv("rep.csv")); rows <- read.csv("rows.csv")
weights <- loo::psis(-log_lik, r_eff = rows$r_eff)
expect <- function(x, ...) loo::E_loo(x, weights, log_ratios = -log_lik, ...)$value
y <- matrix(rows$y, nrow(yrep), ncol(yrep), byrow = TRUE)
ends <- expect(yrep, type = "quantile", probs = c(0.05, 0.95))
for (plot in list(
  bayesplot::ppc_dens_overlay(rows$y, yrep[1:20, ]), bayesplot::ppc_stat(rows$y, yrep, "sd"),
  bayesplot::ppc_loo_pit_qq(rows$y, yrep, weights(weights))
)) ggplot2::ggsave("plot.png", plot, width = 4, height = 3)
cat(jsonlite::toJSON(digits = NA, list(
  mean = expect(means), lower = ends[1, ], upper = ends[2, ],
  pareto_k = loo::pareto_k_values(weights),
  below = expect(0 + (yrep < y)), up_to = expect(0 + (yrep <= y))
)))
"""


@pytest.mark.parametrize("family, inverse_link", [("normal", lambda eta: eta), ("poisson", np.exp)])
def test_loo_predictions_are_those_of_r(tmp_path, family, inverse_link):
    cars = pd.read_csv(EXAMPLES / "cars.csv")
    files = ["--draws", tmp_path / "draws.csv", "--replicates", tmp_path / "rep.csv"]
    spec = f"regression(dist ~ speed, family={family}, prior_sd=50)"
    (model,) = run_json(
        "fit", EXAMPLES / "cars.csv", spec, "--check", "full", "--pointwise", *files
    )["models"]
    draws = pd.DataFrame(read_draws(tmp_path / "draws.csv"))
    draws.filter(like="log_lik").to_csv(tmp_path / "log_lik.csv", index=False)
    eta = draws.iloc[:, 7:9].to_numpy() @ [np.ones(50), cars.speed]
    pd.DataFrame(inverse_link(eta)).to_csv(tmp_path / "means.csv", index=False)
    pd.DataFrame({"y": cars.dist, "r_eff": model["pointwise"]["r_eff"]}).to_csv(
        tmp_path / "rows.csv"
    )
    theirs = json.loads(subprocess.check_output(["Rscript", "-e", LOO], cwd=tmp_path))
    ours = pd.DataFrame(model["loo_predictions"])
    for key in ["mean", "lower", "upper", "pareto_k"]:
        assert list(ours[key]) == pytest.approx(theirs[key], abs=1e-6), key
    assert np.all(ours.pit > np.array(theirs["below"]) - 1e-8)
    assert np.all(ours.pit < np.array(theirs["up_to"]) + 1e-8)


@pytest.mark.parametrize("group", ["posterior", "prior"])
def test_arviz_plots_the_replicates(group):
    fit = tokui.fit(EXAMPLES / "cars.csv", "dist ~ speed", prior_only=group == "prior")
    tree = fit.to_arviz()
    assert tree[f"{group}_predictive"]["dist"].shape == (4, 1000, 50)
    if hasattr(az, "plot_ppc_dist"):
        az.plot_ppc_dist(tree, group=f"{group}_predictive", num_samples=10)
    else:
        az.plot_ppc(tree, group=group, num_pp_samples=10)
