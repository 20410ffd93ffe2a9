"""Models whose group effects are integrated out, against grids, dense algebra and NUTS."""

import json

import numpy as np
import pytest
from scipy import special, stats
from support.hierarchies import CASES, files_of, gamma_rates, grid_of, log_scale_prior
from support.program import run, run_json, shared, warning_codes
from support.tables import assert_within_error, write

GRID_ERROR = 0.004
ONE_FACTOR = ["binary fours", "few groups", "no spread"]


def parameters_of(model):
    return {parameter["name"]: parameter for parameter in model["parameters"]}


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[pytest.mark.long] * (name == "crossed poisson")) for name in CASES],
)
def test_criteria_match_a_grid(tmp_path, name):
    case = CASES[name]()
    (model,) = run_json("compare", *files_of(case, tmp_path))["models"]
    assert model["method"] == "integrated effects"
    assert model["warnings"] == []
    assert model["mcse_free_energy"] < 0.1
    for key in {"free_energy", "wbic", "lambda_hat", "elpd_loo"} & case.truth.keys():
        assert_within_error(model, key, case.truth[key], GRID_ERROR)


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_summaries_match_a_grid(tmp_path, name):
    case = CASES[name]()
    (model,) = run_json("fit", *files_of(case, tmp_path))["models"]
    assert model["method"] == "integrated effects"
    for parameter, truth in case.truth["parameters"].items():
        for key, value in truth.items():
            assert_within_error(parameters_of(model)[parameter], key, value, truth["sd"] / 500)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["few groups", "crossed poisson", "normal slopes"])
def test_the_effects_match_a_long_run_of_nuts(tmp_path, name):
    files = files_of(CASES[name](), tmp_path)
    (model,) = run_json("fit", *files)["models"]
    long_run = ["--sampler", "nuts", "--iterations", 10000, "--acceptance", 0.95]
    if name == "few groups":  # NUTS cannot enter the funnel of the centred form
        files[1].write_text(
            "param a ~ normal(0, 1)\nparam tau ~ half_normal(0.5)\nparam z[g] ~ normal(0, 1)\n"
            "u = a + tau * z\ny ~ poisson(exp(u[g]))\n"
        )
    (joint,) = run_json("fit", *files, *long_run)["models"]
    assert joint["method"] == "nuts"
    for parameter in model["parameters"]:
        other = parameters_of(joint)[parameter["name"]]
        for key in ("mean", "sd"):
            assert_within_error(parameter, key, other[key], other[f"mcse_{key}"])
    for key in ("lppd", "p_waic"):
        assert_within_error(model, key, joint[key], joint[f"mcse_{key}"])


@pytest.mark.long
@pytest.mark.slow
def test_leave_one_out_matches_refits(tmp_path):
    files = files_of(CASES["crossed poisson"](), tmp_path)
    (model,) = run_json("compare", *files, "--criteria", "prediction", "--kfold", 84)["models"]
    assert_within_error(model, "elpd_loo", model["elpd_kfold"], model["mcse_elpd_kfold"])


@pytest.mark.slow
@pytest.mark.parametrize("name", ONE_FACTOR)
def test_groups_are_left_out_whole(tmp_path, name):
    case = CASES[name]()
    (model,) = run_json("compare", *files_of(case, tmp_path), "--group", "g")["models"]
    assert_within_error(model, "elpd_kfold", case.truth["elpd_kfold"], GRID_ERROR)
    if name != "few groups":  # where a group's ratios are too uneven, and it is refitted
        assert_within_error(model, "elpd_group", case.truth["elpd_group"], GRID_ERROR)


def test_bic_counts_no_group_effects(tmp_path):
    """With one effect a group and a known noise, the likelihood is that of the groups' means."""
    random = np.random.default_rng(6)
    g = np.repeat(np.arange(20), 5)
    y = (random.normal(size=100) + random.normal(size=20)[g]).round(3)
    (tmp_path / "m.model").write_text(
        "param s ~ half_normal(2)\nparam u[g] ~ normal(0, s)\ny ~ normal(u[g], 1)\n"
    )
    arguments = ("compare", write(tmp_path / "d.csv", y=y, g=g), tmp_path / "m.model")
    (model,) = run_json(*arguments)["models"]
    variance = np.mean(y.reshape(20, 5).mean(1) ** 2) - 1 / 5
    highest = stats.multivariate_normal.logpdf(y, cov=np.eye(100) + variance * (g[:, None] == g))
    assert (model["dim"], model["integrated_effects"]) == (21, 20)
    assert model["bic"] == pytest.approx(-highest + np.log(100) / 2, abs=1e-5)
    assert model["aic"] == pytest.approx(-highest + 1, abs=1e-5)
    assert "count no group effects" in " ".join(run(*arguments, "--details").stdout.split())


@pytest.mark.long
@pytest.mark.slow
def test_many_crossed_levels_match_dense_algebra(tmp_path):
    """Enough levels for several panels of the factorisation, and for a bias in each row to show."""
    random = np.random.default_rng(7)
    g, h = random.integers(900, size=15000), random.integers(300, size=15000)
    effects = random.normal(size=900)[g] + random.normal(size=300)[h]
    y = (random.normal(size=15000) + 0.6 * effects).round(3)
    (tmp_path / "m.model").write_text(
        "param s ~ half_normal(1)\nparam u[g], v[h] ~ normal(0, s)\ny ~ normal(u[g] + v[h], 1)\n"
    )
    data = write(tmp_path / "d.csv", y=y, g=g, h=h)
    (model,) = run_json("compare", data, tmp_path / "m.model")["models"]

    design = np.c_[np.eye(900)[g], np.eye(300)[h]]
    values, vectors = np.linalg.eigh(design.T @ design)
    rotated = design @ vectors
    (log_s,), volume = grid_of((-0.75, -0.3, 31))
    variances = 1 / (values[:, None] + np.exp(-2 * log_s))
    scores = rotated.T @ y
    log_lik = stats.norm.logpdf(y).sum() + (scores**2 @ variances + np.log(variances).sum(0)) / 2
    joint = log_lik - 1200 * log_s + log_scale_prior(log_s, 1) + volume
    left = 1 - rotated**2 @ variances
    residuals = y[:, None] - rotated @ (scores[:, None] * variances)
    left_out = stats.norm.logpdf(residuals / left, 0, left**-0.5)
    elpd = np.sum(special.logsumexp(joint) - special.logsumexp(joint - left_out, axis=1))
    assert_within_error(model, "free_energy", -special.logsumexp(joint), 1e-4)
    assert_within_error(model, "elpd_loo", elpd)


@pytest.mark.slow
def test_a_hierarchy_that_is_not_gaussian_takes_a_path_from_a_reference(tmp_path):
    case = gamma_rates()
    (model,) = run_json("fit", *files_of(case, tmp_path), "--temper")["models"]
    assert model["method"] == "fitted reference"
    assert model["mcse_free_energy"] < 0.1
    assert_within_error(model, "free_energy", case.truth["free_energy"])
    for parameter, truth in case.truth["parameters"].items():
        assert_within_error(parameters_of(model)[parameter], "mean", truth["mean"])


@pytest.mark.slow
@pytest.mark.parametrize("route", ["reference", "ladder"])
def test_the_other_routes_agree(tmp_path, route):
    case = CASES["no spread"]()
    files = files_of(case, tmp_path)
    files[1].write_text(
        "param a ~ normal(0, 2)\nparam tau ~ half_normal(1)\nparam z[g] ~ normal(0, 1)\n"
        "y ~ bernoulli_logit(a + tau * z[g])\n"
    )
    (model,) = run_json("compare", *files, "--route", route)["models"]
    assert model["method"] == {"reference": "fitted reference", "ladder": "tempered nuts"}[route]
    assert "effects_counted" in warning_codes(model)
    assert_within_error(model, "free_energy", case.truth["free_energy"], GRID_ERROR)


PUBLISHED = "radon_mn radon_all radon_all_slopes verbagg cbpp sleepstudy sleepstudy_slopes insteval"


@pytest.mark.slow
@pytest.mark.parametrize("name", PUBLISHED.split())
def test_the_evidence_of_published_data(name):
    folder = shared("reference/mixed")
    case = json.loads((folder / "truth.json").read_text())["cases"][name]
    (model,) = run_json("compare", folder / case["data"], folder / case["model"])["models"]
    assert model["method"] == "integrated effects"
    assert warning_codes(model) <= ({"high_pareto_k"} if "sleepstudy" in name else set())
    assert model["mcse_free_energy"] < 0.1
    assert_within_error(model, "free_energy", case["F"], case["error"])
