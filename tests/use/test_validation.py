"""Repaired leave-one-out, leave-future-out and subsampling, against closed forms."""

import numpy as np
import pytest
from scipy import stats
from support import closed_forms as exact
from support.program import EXAMPLES, refusal, run, run_json, warning_codes
from support.tables import assert_within_error, write


def line(n, seed=1):
    random = np.random.default_rng(seed)
    x = random.normal(size=n)
    return x, 1 + x / 2 + random.normal(0, 0.5, n)


@pytest.mark.parametrize("command", ["fit", "compare"])
def test_moment_matching_repairs_far_rows(tmp_path, command):
    x, y = line(30)
    x[0], y[1] = 30, 14
    data, truth = write(tmp_path / "d.csv", x=x, y=y), exact.line_without_each(x, y).logpdf(y)
    (model,) = run_json(command, data, exact.LINE, "--pointwise")["models"]
    assert model["warnings"] == [] and model["moment_matched"] >= 2 and "refitted" not in model
    series = model["pointwise"]
    assert min(series["influence_pareto_k"][:2]) > 0.7 > max(series["pareto_k"])
    assert_within_error(model, "elpd_loo", truth.sum())
    assert_within_error(model, "cv_loss", -truth.mean())
    assert sum(series["elpd_loo"]) == pytest.approx(model["elpd_loo"])
    assert model["lppd"] - model["elpd_loo"] == pytest.approx(model["p_loo"])


def test_a_skewed_posterior_is_matched_too(tmp_path):
    y = np.r_[0, 1, 0, 0, 2, 0, 1, 0, 60]
    (model,) = run_json("fit", write(tmp_path / "d.csv", y=y), exact.RATE)["models"]
    assert model["warnings"] == []
    assert_within_error(model, "elpd_loo", exact.rate_predictive(y.sum() - y, 8).logpmf(y).sum())


@pytest.mark.slow
def test_the_demo_ends_without_a_warning():
    done = run("compare", EXAMPLES / "galaxies.csv", "mixture(velocity, k=1:6)")
    assert done.stderr == "" and "?" not in done.stdout and "misfit" not in done.stdout
    assert len(done.stdout.splitlines()) <= 24


def test_the_future_of_a_sampled_model(tmp_path):
    x, y = line(80)
    data = write(tmp_path / "d.csv", x=x, y=y)
    (model,) = run_json("fit", data, exact.LINE, "--future", 5, "--pointwise")["models"]
    assert_within_error(model, "elpd_future", exact.line_in_order(x, y, 5).sum())
    assert 1 <= model["future_refits"] < 10
    series = model["pointwise"]["elpd_future"]
    assert series[:5] == [None] * 5 and sum(series[5:]) == pytest.approx(model["elpd_future"])


def test_the_future_of_a_closed_form_is_exact(tmp_path):
    """Under a flat prior on the coefficients and the precision, a new row is Student's t."""
    x, y = line(40)
    design, truth = np.column_stack([np.ones(40), x]), 0
    for i in range(10, 40):
        coefficients, (squares,), *_ = np.linalg.lstsq(design[:i], y[:i], rcond=None)
        leverage = design[i] @ np.linalg.solve(design[:i].T @ design[:i], design[i])
        truth += stats.t.logpdf(
            y[i], i, design[i] @ coefficients, np.sqrt(squares / i * (1 + leverage))
        )
    spec = "polynomial(y ~ x, degree=1, prior=watanabe, tau=1e-12, r=1)"
    (model,) = run_json("compare", write(tmp_path / "d.csv", x=x, y=y), spec, "--future", 10)[
        "models"
    ]
    assert model["elpd_future"] == pytest.approx(truth, abs=1e-7) and model["mcse_elpd_future"] == 0


@pytest.mark.slow
def test_the_future_of_a_hidden_markov_model(tmp_path):
    y = np.array([1, 0, 2, 9, 12, 8, 1, 2, 0, 1, 11, 10, 2, 1, 9, 13])
    (model,) = run_json("compare", write(tmp_path / "d.csv", y=y), exact.TWO_STATES, "--future", 3)[
        "models"
    ]
    assert_within_error(model, "free_energy", -exact.two_state_evidence(y))
    assert_within_error(
        model, "elpd_future", exact.two_state_evidence(y) - exact.two_state_evidence(y[:3])
    )


def test_the_future_decides_the_ranking():
    arguments = ["compare", EXAMPLES / "cars.csv", "polynomial(dist ~ speed, degree=0:3)"]
    result = run_json(*arguments, "--future", 10, "--pointwise")
    series = np.array([model["pointwise"]["elpd_future"][10:] for model in result["models"]])
    best = series.sum(1).argmax()
    assert result["best"]["prediction"] == result["models"][best]["name"]
    for model, gaps in zip(result["models"], series - series[best], strict=True):
        assert model["elpd_diff"] == pytest.approx(gaps.sum())
        assert model["se_diff"] == pytest.approx(np.sqrt(40 * gaps.var(ddof=1)))
    assert "none of the 50" in refusal(*arguments, "--future", 50)
    assert "choose one" in refusal(*arguments, "--future", 10, "--kfold", 2)


def test_a_subsample_estimates_all_the_rows(tmp_path):
    y = np.random.default_rng(1).poisson(3, 20000)
    data = write(tmp_path / "d.csv", y=y)
    (model,) = run_json("fit", data, exact.RATE, "--subsample", 300, "--iterations", 250)["models"]
    terms = exact.rate_predictive(y.sum() - y, len(y) - 1).logpmf(y)
    assert model["subsample"] == 300 and model["mcse_elpd_loo"] < 0.2
    assert "high_pareto_k" not in warning_codes(model)
    assert_within_error(model, "elpd_loo", terms.sum())
    assert_within_error(model, "lppd", exact.rate_predictive(y.sum(), len(y)).logpmf(y).sum())
    assert model["se_elpd_loo"] == pytest.approx(np.sqrt(len(y)) * terms.std(), rel=0.01)


def test_the_future_brings_groups_that_are_not_yet_seen(tmp_path):
    random, g = np.random.default_rng(1), np.arange(48) // 4
    y = 2 * random.normal(size=12)[g] + random.normal(size=48)
    model = "param m ~ normal(0, 3)\nparam u[g] ~ normal(0, 2)\ny ~ normal(m + u[g], 1)"
    cover = 9 + 4 * (g[:, None] == g) + np.eye(48)
    logs = [stats.multivariate_normal.logpdf(y[:n], cov=cover[:n, :n]) for n in (48, 10)]
    (found,) = run_json("compare", write(tmp_path / "d.csv", y=y, g=g), model, "--future", 10)[
        "models"
    ]
    assert_within_error(found, "elpd_future", logs[0] - logs[1])
