"""The conjugate regressions: closed forms against SciPy, and the sampler against those."""

import json

import numpy as np
import pytest
from scipy import stats
from support.program import EXAMPLES, FIXTURES, refusal, run_json
from support.tables import assert_within_error, write

CUBIC = FIXTURES / "compare" / "cubic.csv"
CARS = EXAMPLES / "cars.csv"
SAMPLED = ["training_loss", "waic_loss", "functional_variance", "elpd_loo", "wbic", "lambda_hat"]


def test_watanabes_prior_gives_the_lecture_values():
    spec = "polynomial(y ~ x, degree=0:8, prior=watanabe, tau=0.001, r=1)"
    result = run_json("compare", CUBIC, spec)
    exact = json.loads(CUBIC.with_suffix(".json").read_text())["models"]
    for model, want in zip(result["models"], exact, strict=True):
        for key in ("training_loss", "cv_loss", "functional_variance", "waic_loss"):
            assert model[key] == pytest.approx(want[key], abs=1e-8)
        assert model["free_energy"] is None
        assert "improper" in model["reasons"]["free_energy"]
    assert result["best"]["evidence"] is None


def marginal(basis, y, pilot):
    """Under the default prior the responses are multivariate Student with 2 degrees of freedom."""
    spread = pilot * np.eye(len(y)) + y.var() * basis @ basis.T
    return lambda rows: stats.multivariate_t.logpdf(
        y[rows] - y.mean(), shape=spread[np.ix_(rows, rows)], df=2
    )


def check_against_student(model, basis, y, pilot):
    density, rows = marginal(basis, y, pilot), np.arange(len(y))
    assert model["free_energy"] == pytest.approx(-density(rows), abs=1e-8)
    left_out = [density(rows) - density(rows[rows != i]) for i in rows]
    assert model["pointwise"]["elpd_loo"] == pytest.approx(left_out, abs=1e-8)
    residual = y - basis @ np.linalg.lstsq(basis, y, rcond=None)[0]
    best = stats.norm.logpdf(residual, scale=residual.std()).sum()
    assert model["max_log_lik"] == pytest.approx(best, abs=1e-8)
    assert model["aic"] == pytest.approx(basis.shape[1] + 1 - best)
    assert model["bic"] == pytest.approx((basis.shape[1] + 1) / 2 * np.log(len(y)) - best)


def test_the_default_prior_gives_students_marginal():
    x, y = np.loadtxt(CARS, delimiter=",", skiprows=1).T
    powers = np.polynomial.legendre.legvander((x - 14.5) / 10.5, 12)
    basis = np.linalg.qr(powers)[0] * np.sqrt(len(x))
    pilot = np.sum((y - basis @ basis.T @ y / len(x)) ** 2) / (len(x) - 13)
    result = run_json("compare", CARS, "polynomial(dist ~ speed, degree=0:5)", "--pointwise")
    for degree, model in enumerate(result["models"]):
        check_against_student(model, basis[:, : degree + 1], y, pilot)
    weights = np.exp([-model["free_energy"] for model in result["models"]])
    assert [m["probability"] for m in result["models"]] == pytest.approx(weights / weights.sum())


def test_linear_takes_text_as_a_factor(tmp_path):
    rng = np.random.default_rng(2)
    x, site = rng.normal(size=30), rng.choice(["west", "east", "north"], 30)
    y = x + 2 * (site == "west") + rng.normal(size=30)
    data = write(tmp_path / "d.csv", y=y, x=x, site=site)
    columns = np.column_stack([x, site == "north", site == "west"])
    basis = np.column_stack([np.ones(30), np.sqrt(30) * np.linalg.qr(stats.zscore(columns))[0]])
    pilot = np.linalg.lstsq(basis, y, rcond=None)[1][0] / 26
    (model,) = run_json("fit", data, "linear(y ~ .)", "--pointwise")["models"]
    check_against_student(model, basis, y, pilot)
    names = [parameter["name"] for parameter in model["parameters"]]
    assert names == ["intercept", "x", "site=north", "site=west", "sigma"]
    ridge = basis.T @ basis + pilot / y.var() * np.eye(4)
    fitted = y.mean() + basis @ np.linalg.solve(ridge, basis.T @ (y - y.mean()))
    raw = np.linalg.lstsq(np.column_stack([np.ones(30), columns]), fitted, rcond=None)[0]
    for parameter, want in zip(model["parameters"], raw, strict=False):
        assert_within_error(parameter, "mean", want)


def test_a_point_of_extreme_leverage_is_left_out_exactly(tmp_path):
    x = np.append(np.linspace(0, 1, 11), 3000)
    y = np.sin(7 * x)
    spec = "polynomial(y ~ x, degree=1, prior=watanabe)"
    (model,) = run_json("compare", write(tmp_path / "all.csv", x=x, y=y), spec, "--pointwise")[
        "models"
    ]
    rest, last = (
        write(tmp_path / "a.csv", x=x[:-1], y=y[:-1]),
        write(tmp_path / "b.csv", x=x[-1:], y=y[-1:]),
    )
    (held,) = run_json("compare", rest, spec, "--test", last)["models"]
    assert model["pointwise"]["elpd_loo"][-1] == pytest.approx(-held["test_loss"], abs=1e-9)


@pytest.mark.parametrize("sampler", ["nuts", pytest.param("langevin", marks=pytest.mark.slow)])
def test_the_sampler_reproduces_the_closed_forms(sampler):
    spec = "polynomial(dist ~ speed, degree=[0, 2])"
    exact = run_json("compare", CARS, spec)["models"]
    sampled = run_json("compare", CARS, spec, "--sampler", sampler)["models"]
    for model, want in zip(sampled, exact, strict=True):
        assert model["method"] == f"tempered {sampler}"
        for key in ["free_energy", *SAMPLED]:
            assert_within_error(model, key, want[key])
        assert model["max_log_lik"] == pytest.approx(want["max_log_lik"], abs=1e-6)


def test_the_sampler_reproduces_them_under_the_improper_prior():
    spec = "polynomial(y ~ x, degree=1, prior=watanabe)"
    (exact,) = run_json("compare", CUBIC, spec)["models"]
    (model,) = run_json("compare", CUBIC, spec, "--sampler", "nuts")["models"]
    assert model["free_energy"] is None
    for key in SAMPLED:
        assert_within_error(model, key, exact[key])


def test_a_degree_that_the_data_cannot_carry_is_refused(tmp_path):
    data = write(tmp_path / "d.csv", x=[1, 1, 2, 2, 3], y=[1, 2, 3, 5, 4])
    assert "at most 2" in refusal("compare", data, "polynomial(y ~ x, degree=3)")
