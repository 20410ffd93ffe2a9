"""A predictive mean or sd that does not exist is null, with the reason."""

import numpy as np
import pytest
from scipy import stats
from support.program import run, run_json
from support.tables import assert_within_error, write

BRIEF = ["--iterations", 100, "--warmup", 100, "--budget", 100, "--check", "none"]
LOCATION = "param m ~ uniform(0.9, 1.1)\n"


@pytest.fixture
def data(tmp_path):
    return write(tmp_path / "d.csv", y=np.linspace(1.2, 3, 10))


def test_a_cauchy_response_has_quantiles_alone(data):
    arguments = ["fit", data, LOCATION + "y ~ cauchy(m, 1)", "--predict", data, *BRIEF]
    (model,) = run_json(*arguments)["models"]
    row = model["predictions"][0]
    assert row["mean"] is row["sd"] is None and row["lower"] < row["q50"] < row["upper"]
    assert set(model["prediction_reasons"]) == {"mean", "sd"}
    assert "No predictive mean or sd: under some draws" in run(*arguments).stdout


@pytest.mark.parametrize(
    "line, moments",
    [
        ("y ~ student_t(1, m, 1)", 0),
        ("y ~ student_t(2, m, 1)", 1),
        ("y ~ student_t(2.1, m, 1)", 2),
        ("y / 3 - 1 ~ student_t(2, m, 1)", 1),
        ("y ~ half_student_t(2, m)", 1),
        ("y ~ loglogistic(m, 2)", 1),
        ("y ~ loglogistic(m, 2.1)", 2),
        ("y ~ pareto(m, 1.5)", 1),
        ("y ~ inv_gamma(1.5, m)", 1),
        ("y ~ mixture(0.99, normal(m, 1), student_t(1.5, m, 1))", 1),
        ("y ~ student_t(1.5, m, 1) T[0, ]", 1),
        ("y ~ cauchy(m, 1) T[0, 5]", 2),
        ("y ~ loglogistic(m, 0.5) T[, 5]", 2),
        ("log(y) ~ normal(m, 2)", 2),
        ("log(y) ~ student_t(30, m, 1)", 0),
        ("log(y) ~ logistic(m, 0.4)", 2),
        ("log(y) ~ logistic(m, 0.5)", 1),
        ("log(y) ~ logistic(m, 1)", 0),
        ("log(y) ~ gumbel(m, 0.6)", 1),
        ("log(1 / y) ~ gumbel(m, 0.6)", 2),
        ("sqrt(y) ~ student_t(4, m, 1)", 1),
        ("sqrt(y) ~ student_t(5, m, 1)", 2),
        ("1 / y ~ normal(m, 1)", 0),
        ("1 / y - 1 ~ normal(m, 1)", 0),
        ("1 / y ~ exponential(m)", 0),
        ("1 / y ~ gamma(1.5, m)", 1),
        ("1 / y ~ gamma(2.5, m)", 2),
        ("1 / y ~ lognormal(m, 1)", 2),
        ("1 / y ~ student_t(3, m, 1) T[0, ]", 0),
        ("1 / y ~ student_t(3, m, 1) T[0.1, ]", 2),
        ("y^-2 ~ exponential(m)", 1),
        ("log(log(y)) ~ normal(m, 1)", 0),
        ("log(y) / 20 ~ logistic(0.04 * m, 0.01)", 2),
        ("log(y) / 20 ~ logistic(0.04 * m, 0.025)", 1),
        ("sqrt(log(y)) ~ normal(m, 0.6)", 1),
        ("exp(y) ~ half_cauchy(m)", 2),
        ("logit(y / 4) ~ cauchy(m, 1)", 2),
    ],
)
def test_only_the_moments_that_exist_are_given(data, line, moments):
    (model,) = run_json("fit", data, LOCATION + line, "--predict", data, *BRIEF)["models"]
    lacking = {key for key in ("mean", "sd") if model["predictions"][0][key] is None}
    assert lacking == set(["mean", "sd"][moments:]) == set(model.get("prediction_reasons", ()))


@pytest.mark.parametrize("left, exist", [("1 / y", False), ("log(y)", True), ("sqrt(y)", True)])
def test_a_regression_in_closed_form_has_the_moments_of_its_transform(data, left, exist):
    (model,) = run_json("fit", data, f"regression({left} ~ 1)", "--predict", data)["models"]
    row = model["predictions"][0]
    assert (row["mean"] is not None) == (row["sd"] is not None) == exist and row["q50"] > 0


@pytest.mark.parametrize(
    "lines, moments",
    [
        ("z ~ cauchy(m, 1)\ny ~ normal(z, 1)", 0),
        ("z ~ student_t(2, m, 1)\ny ~ normal(z, 1)", 1),
        ("z ~ student_t(3, m, 1)\ny ~ normal(z, 1)", 2),
        ("z ~ student_t(3, m, 1)\ny ~ normal(z^2, 1)", 1),
        ("z ~ student_t(9, m, 1)\nlog(y) ~ normal(z, 1)", 0),
        ("z ~ student_t(5, m, 1)\ny ~ normal(z^3, 1)", 1),
        ("z ~ student_t(9, m, 1)\ny ~ lognormal(z, 1)", 0),
        ("z ~ cauchy(m, 1)\ny ~ categorical_logit([0, z, 1])", 2),
        ("z ~ half_cauchy(m)\ny ~ uniform(0, 3 + z)", 0),
        ("z ~ cauchy(m, 1)\ny ~ normal(tanh(z), 1)", 2),
        ("z ~ cauchy(m, 1)\ny ~ normal(m, 1)", 2),
        ("z ~ half_cauchy(m)\ny ~ poisson(z)", 0),
        ("z ~ cauchy(m, 1)\ny ~ binomial_logit(3, z)", 2),
    ],
)
def test_heavy_tails_pass_to_an_unbounded_response_that_reads_them(tmp_path, lines, moments):
    data = write(tmp_path / "d.csv", z=[0.5, 1.5, 1.0], y=[1, 3, 2])
    (model,) = run_json("fit", data, LOCATION + lines, "--predict", data, *BRIEF)["models"]
    row = next(row for row in model["predictions"] if row["name"] == "y")
    lacking = [key for key in ("mean", "sd") if row[key] is None]
    assert lacking == ["mean", "sd"][moments:]
    assert all("may not exist" in model["prediction_reasons"][key] for key in lacking)


def test_each_row_has_its_own_tails(tmp_path):
    data = write(tmp_path / "d.csv", y=[1.0, 2.0], nu=[1.5, 30])
    spec = "y ~ student_t(nu, 1, 1)\nparam m ~ normal(0, 1)"
    heavy, light = run_json("fit", data, spec, "--predict", data)["models"][0]["predictions"]
    assert heavy["mean"] == pytest.approx(1) and heavy["sd"] is None
    assert_within_error(light, "sd", stats.t.std(30))


def test_a_log_logistic_regression_lacks_an_sd_in_new_groups_and_in_an_average(tmp_path):
    y = stats.fisk.rvs(1.6, size=120, random_state=1)
    data = write(tmp_path / "d.csv", y=y, g=np.arange(120) // 30)
    new = write(tmp_path / "new.csv", g=[0, 9])
    spec = "regression(y ~ 1 + (1 | g), family=loglogistic)"
    (model,) = run_json("fit", data, spec, "--predict", new, *BRIEF)["models"]
    assert all(row["mean"] > 0 and row["sd"] is None for row in model["predictions"])
    both = "regression(y ~ 1, family=[lognormal, loglogistic])"
    arguments = ["compare", data, both, "--predict", new, "--average", "probability", *BRIEF]
    assert run_json(*arguments)["predictions"][0]["sd"] is None
    assert "No predictive sd: under some draws" in run(*arguments).stdout
