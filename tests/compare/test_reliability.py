"""Missed modes, funnels and rows that importance sampling cannot leave out: the quick part of the
standing trial, and what a user is told."""

import json

import numpy as np
import pytest
from support.program import EXAMPLES, run, run_json, shared, warning_codes
from support.tables import assert_within_error, write
from support.trial import PROBLEMS, attempt, is_confidently_wrong

RIGHT = [
    "far mode, 60",
    "far mode, 80",
    "far line, reference",
    "far regression, 25",
    "two roots, reference",
    "narrow line, 0",
    "narrow line, 10",
    "narrow line in logs",
    "point source, 4",
    "upper end, 1.6",
    "both ends",
    "outlier, repaired",
    "outlying counts, 150",
    "outlier, refitted",
    "student effects, 0",
    "few cauchy rows, reference",
    "vague normal, reference",
    "rare successes, 0",
]
DOUBTED = {
    "far line, ladder": ("missed_mode", "free_energy"),
    "outlier, warned": ("high_pareto_k", "elpd_loo"),
    "rates without spread, 6": ("divergences", "free_energy"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", RIGHT)
def test_trouble_that_is_overcome(tmp_path, name):
    model, scores = attempt(name, tmp_path, 1)
    for score in scores:
        assert not score.is_doubted, model["warnings"]
        assert abs(score.miss) < 4 * np.hypot(score.error, 0.002), score


@pytest.mark.slow
@pytest.mark.parametrize("name", DOUBTED)
def test_trouble_that_is_owned_up_to(tmp_path, name):
    model, scores = attempt(name, tmp_path, 1)
    code, key = DOUBTED[name]
    assert key in model["doubtful"] and code in warning_codes(model)
    assert not any(map(is_confidently_wrong, scores))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["far mode, 80", "rate for each row, refitted"])
def test_refits_are_right_where_the_posteriors_hardly_overlap(tmp_path, name):
    case = PROBLEMS[name].make()
    data = write(tmp_path / "d.csv", **case.columns)
    (model,) = run_json("compare", data, case.model, "--refit")["models"]
    assert "elpd_loo" not in model["doubtful"] and "waic_loss" in model["doubtful"]
    assert_within_error(model, "elpd_loo", case.truth["elpd_loo"])


def test_a_plain_fit_finds_the_far_mode(tmp_path):
    y = np.random.default_rng(1).normal(100, 0.6, 20)
    model = "param m ~ normal(0, 6)\ny ~ cauchy(m, 1)\n"
    (fitted,) = run_json("fit", write(tmp_path / "d.csv", y=y), model)["models"]
    assert fitted["parameters"][0]["mean"] == pytest.approx(100, abs=1)


def test_a_likelihood_that_was_only_seen_flat_is_doubted(tmp_path):
    """The needle's place is scrambled, so that no row's value leads to it."""
    data = write(tmp_path / "d.csv", y=[0.3, 1.2, 5.0])
    hidden = "param m ~ normal(0, 1)\ny ~ normal(5 * (abs(m - 0.123) < 1e-12), 1)\n"
    constant = "param m ~ normal(0, 1)\ny ~ normal(0, 1)\n"
    doubted, sure = run_json("compare", data, hidden, constant)["models"]
    assert "flat_likelihood" in warning_codes(doubted) and "free_energy" in doubted["doubtful"]
    assert "free_energy" not in sure["doubtful"]


def test_tables_and_the_verdict_show_what_is_doubtful(tmp_path):
    data = write(tmp_path / "d.csv", y=np.random.default_rng(1).normal(100, 0.6, 20))
    far = "param m ~ normal(0, 6)\ny ~ cauchy(m, 1)\n"
    near = "param m ~ normal(0, 60)\ny ~ cauchy(m, 1)\n"
    text = " ".join(run("compare", data, far, near, "--route", "ladder").stdout.split())
    assert "That could change, as the free energy is doubtful for model 1." in text
    assert " ? 20" in text and "A ? marks" in text


def test_doubtful_is_always_present():
    spec = "polynomial(dist ~ speed, degree=1)"
    for command in ("compare", "fit"):
        assert run_json(command, EXAMPLES / "cars.csv", spec)["models"][0]["doubtful"] == []


@pytest.mark.slow
@pytest.mark.slow
def test_a_maximum_that_varies_with_the_seed_has_an_error():
    spec = "mixture(Sepal.Length + Sepal.Width + Petal.Length + Petal.Width, k=5:6)"
    arguments = ("compare", EXAMPLES / "iris.csv", spec, "--criteria", "theory", "--budget", 20)
    models = [run_json(*arguments, "--seed", seed)["models"][1] for seed in range(1, 7)]
    for key in ("max_log_lik", "bic", "sbic"):
        values, errors = np.transpose([(model[key], model[f"mcse_{key}"]) for model in models])
        assert 0 < values.std(ddof=1) < 2.5 * np.sqrt(np.mean(errors**2))


FOLDERS = "far_mode far_mode_t4 narrow_line line_free_background point_source support_loo"


@pytest.mark.slow
@pytest.mark.parametrize("name", [*FOLDERS.split(), "threshold_loo", "funnel"])
def test_the_shared_cases(name):
    folder = shared(f"cases/sampling/{name}")
    truth = json.loads((folder / "truth.json").read_text())
    path = folder / ("centred.model" if name == "funnel" else "m.model")
    (model,) = run_json("compare", folder / "data.csv", path)["models"]
    for key in truth.keys() & {"free_energy", "elpd_loo"}:
        assert key not in model["doubtful"]
        assert_within_error(model, key, truth[key], 0.002)
