"""Memberships and loadings against mclust and factanal, on their usual examples."""

import subprocess

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from support.latent import fit_latent, numbered, summaries
from support.program import EXAMPLES, run_json, shared

pytestmark = pytest.mark.slow


def in_r(path, expression):
    """The matrix that an expression makes of the table's numeric columns, x."""
    code = (
        f"suppressMessages(library(mclust)); x <- Filter(is.numeric, read.csv('{path}'));"
        f"write.table(unclass({expression}), row.names = FALSE, col.names = FALSE)"
    )
    done = subprocess.run(["Rscript", "-e", code], capture_output=True, text=True, check=True)
    return np.loadtxt(done.stdout.splitlines(), ndmin=2)


def matched(ours, theirs):
    """Their columns in the order of ours."""
    return theirs[:, linear_sum_assignment(-abs(ours.T @ theirs))[1]]


@pytest.mark.parametrize("table, form", [("iris", "VVV"), ("wine", "VVE")])
def test_memberships_agree_with_mclust(tmp_path, table, form):
    """A row may differ only where one of the two is unsure of it."""
    path, columns = EXAMPLES / "iris.csv", "Sepal.Length + Sepal.Width + Petal.Length + Petal.Width"
    if table == "wine":
        path, columns = shared("reference/mixtures/wine_std.csv"), "."
    ours = numbered(fit_latent(tmp_path, path, f"mixture({columns}, k=3)")[1], "p")
    theirs = matched(ours, in_r(path, f"Mclust(x, 3, '{form}', verbose = FALSE)$z"))
    differs = ours.argmax(1) != theirs.argmax(1)
    assert differs.mean() <= 0.03
    assert np.all(np.minimum(ours.max(1), theirs.max(1))[differs] < 0.99)


@pytest.mark.parametrize("rotation", ["varimax", "promax"])
def test_loadings_and_scores_agree_with_factanal(tmp_path, rotation):
    """A posterior mean lies well within a posterior sd of the maximum likelihood."""
    path = shared("data/holzinger.csv")
    model, rows = fit_latent(tmp_path, path, f"factor(., k=3, rotation={rotation})")
    ours, sds = (summaries(model, "standardised", key).reshape(9, 3) for key in ("mean", "sd"))
    theirs = matched(ours, in_r(path, f"factanal(x, 3, rotation = '{rotation}')$loadings"))
    assert np.all(abs(ours - theirs) < sds / 2)
    if rotation == "varimax":
        scores = numbered(rows, "score")
        theirs = matched(scores, in_r(path, "factanal(x, 3, scores = 'regression')$scores"))
        assert np.all(abs(scores - theirs) < numbered(rows, "sd") / 2)
        third = summaries(model, "loading", "q05").reshape(9, 3)[:3, 2]
        assert np.all(third > 0.2)


def test_the_earthquakes_are_forecast_from_their_end(tmp_path):
    (tmp_path / "new.csv").write_text("year\n2007\n")
    arguments = (shared("data/earthquakes.csv"), "hmm(count, states=2, family=poisson)")
    (model,) = run_json("fit", *arguments, "--predict", tmp_path / "new.csv")["models"]
    (prediction,) = model["predictions"]
    assert abs(prediction["mean"] - 16.1) < 0.05 + 4 * prediction["mcse_mean"]
