"""The free energies of latent variable models, against independent answers."""

import json

import numpy as np
import pytest
from support.program import EXAMPLES, run_json, shared, warning_codes
from support.tables import assert_within_error, write
from support.trial import PROBLEMS, attempt, latent


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in PROBLEMS if PROBLEMS[name].kind == latent.KIND])
def test_small_cases(tmp_path, name):
    energy, *others = attempt(name, tmp_path, 0)[1]
    assert abs(energy.miss) < 4 * energy.error, energy
    assert PROBLEMS[name].make().options or not energy.is_doubted, "a default route has doubts"
    for score in others:
        assert score.is_doubted or abs(score.miss) < 4 * score.error, score


@pytest.mark.slow
@pytest.mark.parametrize("table", ["iris", "faithful", "wine"])
def test_the_reference_mixtures(table):
    folder = shared("reference/mixtures")
    truths = json.loads((folder / "truth.json").read_text())
    truths = [truth for truth in truths if truth["data"] == f"{table}_std.csv"]
    prior = f"covariance={truths[0]['covariance']}, mean=0, kappa=0.1, shape=2, scale=0.2"
    spec = f"mixture(., k=1:{len(truths)}, {prior})"
    models = run_json("compare", folder / truths[0]["data"], spec)["models"]
    for model, truth in zip(models, truths, strict=True):
        rounding = 0.0005  # of the table, and ten times that for elpd
        assert_within_error(model, "free_energy", truth["F"], truth["error"] + rounding)
        if truth["elpd_loo"] and "elpd_loo" not in model["doubtful"]:
            error = truth["elpd_loo_error"] + 10 * rounding
            assert_within_error(model, "elpd_loo", truth["elpd_loo"], error)


def test_no_linear_map_or_order_of_the_rows_changes_a_full_covariances_prior(tmp_path):
    """With one class F is exact, so it shows any change in the prior."""
    x = np.genfromtxt(EXAMPLES / "iris.csv", delimiter=",", skip_header=1)[:, :4]
    random = np.random.default_rng(1)
    matrix = random.normal(size=(4, 4)) * [1e-3, 1, 1, 1e4]
    energies = []
    for table in (x, random.permutation(x) @ matrix + 7):
        data = write(tmp_path / "d.csv", **dict(zip("abcd", table.T, strict=True)))
        energies += [run_json("compare", data, "mixture(., k=1)")["models"][0]["free_energy"]]
    assert energies[1] - energies[0] == pytest.approx(150 * np.linalg.slogdet(matrix)[1], abs=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("width", [2, 10])
def test_thin_tilted_clusters_are_counted(tmp_path, width):
    random = np.random.default_rng(width)
    x = random.normal(size=(180, width))
    x[:, 0] = 0.1 * x[:, 0] + np.arange(180) % 3
    x = x * ([1] + [10] * (width - 1)) @ np.linalg.qr(random.normal(size=(width, width)))[0]
    data = write(tmp_path / "d.csv", **{f"x{j}": column for j, column in enumerate(x.T)})
    result = run_json("compare", data, "mixture(., k=1:4)", "--criteria", "evidence")
    assert result["best"]["evidence"] == "mixture(., k=3)"


@pytest.mark.slow
def test_covariances_sweep_with_the_number_of_classes():
    spec = "mixture(., k=1:2, covariance=[full, spherical], equal=[true, false])"
    models = run_json("compare", EXAMPLES / "faithful.csv", spec, "--criteria", "theory")["models"]
    assert sorted(model["dim"] for model in models) == [3, 3, 5, 5, 6, 7, 8, 11]
    assert all(np.isfinite(model["sbic"]) for model in models)


def test_a_narrow_class_on_a_few_rows_is_no_maximum(tmp_path):
    """Three rows within 0.001 would add some 15 nats."""
    y = np.append(np.random.default_rng(3).normal(size=100), [0.5, 0.5005, 0.501])
    data = write(tmp_path / "d.csv", y=y)
    one, two = run_json("compare", data, "mixture(y, k=1:2)", "--criteria", "theory")["models"]
    assert 0 <= two["max_log_lik"] - one["max_log_lik"] < 6


@pytest.mark.slow
def test_the_triangular_form_and_the_ladder_agree_on_factors():
    arguments = ("compare", EXAMPLES / "scores.csv", "factor(t1 + t2 + t3 + t4 + t5 + t6, k=2)")
    (own,), (ladder,) = (run_json(*arguments, "--route", r)["models"] for r in ("auto", "ladder"))
    assert own["method"] == "fitted reference"
    for key in ("free_energy", "wbic", "elpd_loo"):
        assert_within_error(own, key, ladder[key], ladder[f"mcse_{key}"])
    assert own["bic"] == pytest.approx(ladder["bic"], abs=1e-4)


# The table, the spec, the best candidate by evidence, and its maximum log-likelihood.
CASES = [
    ("cigar", "mixture(u + v, k=1:4)", 2, -573.78),
    ("cigar_axis", "mixture(u + v, k=1:4)", 2, -573.78),
    ("seqs", "hmm(y, states=2, sequence=subject)", 0, -149.39),
    ("gaps", "hmm(y, states=2)", 0, -86.81),
    ("gaps1", "hmm(y, states=2)", 0, -86.81),
    ("cat", "hmm(sym, states=1:2, family=categorical)", 1, None),
    ("five_columns", "mixture(., k=2, covariance=diagonal)", 0, None),
]


@pytest.mark.slow
@pytest.mark.parametrize("table, spec, best, maximum", CASES)
def test_the_shared_cases(table, spec, best, maximum):
    result = run_json("compare", shared(f"cases/latent/{table}.csv"), spec)
    model = result["models"][best]
    assert result["best"]["evidence"] == model["name"]
    assert model["mcse_free_energy"] <= 0.1 and "free_energy" not in model["doubtful"]
    assert maximum is None or model["max_log_lik"] == pytest.approx(maximum, abs=0.01)


@pytest.mark.slow
def test_the_shared_latent_classes():
    folder = shared("cases/latent")
    result = run_json("compare", folder / "lca_na.csv", "latent_class(., k=1:3)")
    assert result["n"] == 200
    assert result["models"][0]["free_energy"] == pytest.approx(944.225, abs=0.0005)
    counted = run_json("compare", folder / "lca_freq.csv", "latent_class(., k=1:2, weights=freq)")
    listed = run_json("compare", folder / "lca4.csv", "latent_class(., k=1:2)")
    for own, other in zip(counted["models"], listed["models"], strict=True):
        assert_within_error(own, "free_energy", other["free_energy"], other["mcse_free_energy"])


@pytest.mark.parametrize("outlier, is_far", [(1e5, False), (1e9, True)])
def test_a_gross_outlier_gets_a_class_and_no_maximum(tmp_path, outlier, is_far):
    data = write(tmp_path / "d.csv", y=np.append(np.random.default_rng(1).normal(size=60), outlier))
    one, two = run_json("compare", data, "mixture(y, k=1:2)")["models"]
    assert two["free_energy"] < one["free_energy"] - 100 and two["max_log_lik"] is None
    assert ("far_apart" in warning_codes(two)) == is_far


@pytest.mark.slow
def test_leave_one_out_is_doubted_where_the_parameters_are_nearly_as_many_as_the_rows(tmp_path):
    """Pareto k alone passes four of these ten runs, and one of those is five errors too high."""
    for seed in range(1, 11):
        _, (_, score) = attempt("covariances, spherical, equal=true", tmp_path, seed)
        assert score.is_doubted or abs(score.miss) < 4 * score.error
