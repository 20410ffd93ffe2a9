"""Model files on data of extreme size, and on next to none, against closed forms."""

import numpy as np
import pytest
from scipy import integrate, stats
from support.program import refusal, run_json
from support.tables import assert_within_error, write

RNG = np.random.default_rng(2)
X = RNG.normal(size=40)
Y = 1 + X + RNG.normal(size=40)

LINE = """
const unit = 1; const origin = 0; const x_unit = 1; const x_origin = 0
param v ~ inv_gamma(2, 2 * unit^2)
param a ~ normal(origin, sqrt(v))
param b ~ normal(0, sqrt(v) / x_unit)
y ~ normal(a + b * (x - x_origin), sqrt(v))
"""


def command(folder, text, options="", **columns):
    (folder / "m.model").write_text(text)
    return "compare", write(folder / "d.csv", **columns), f"{folder / 'm.model'}{options}"


def compare(*arguments, **columns):
    return run_json(*command(*arguments, **columns))["models"][0]


def free_energy_of_line(n):
    design = np.column_stack([np.ones(n), X[:n]])
    return -stats.multivariate_t.logpdf(Y[:n], shape=np.eye(n) + design @ design.T, df=4)


@pytest.mark.parametrize("unit, origin", [(1e-12, 0), (1e12, 0), (1, 1e9)])
def test_units_and_origins(tmp_path, unit, origin):
    model = compare(tmp_path, LINE, f"(unit={unit}, origin={origin})", y=Y * unit + origin, x=X)
    assert_within_error(model, "free_energy", free_energy_of_line(40) + 40 * np.log(unit))
    model = compare(tmp_path, LINE, f"(x_unit={unit}, x_origin={origin})", y=Y, x=X * unit + origin)
    assert_within_error(model, "free_energy", free_energy_of_line(40))


@pytest.mark.parametrize("n", [1, 2, 3])
def test_very_few_rows(tmp_path, n):
    model = compare(tmp_path, LINE, y=Y[:n], x=X[:n])
    assert_within_error(model, "free_energy", free_energy_of_line(n))


def test_one_row_has_no_spread(tmp_path):
    text = "param a ~ normal(0, sd(y))\ny ~ normal(a, 1)"
    assert "sd needs two rows" in refusal(*command(tmp_path, text, y=[1]))


def test_a_prior_without_density_in_places_is_normalised_over_the_rest(tmp_path):
    text = "param t ~ normal(0, 1)\nparam a ~ normal(0, t)\ny ~ normal(a, 1)"
    evidence = integrate.quad(
        lambda t: stats.halfnorm.pdf(t)
        * stats.multivariate_normal.pdf(Y[:5], cov=np.eye(5) + t**2),
        0,
        10,
        epsabs=0,
    )[0]
    assert_within_error(compare(tmp_path, text, y=Y[:5]), "free_energy", -np.log(evidence))


def test_a_model_that_is_nowhere_defined_is_refused(tmp_path):
    text = "param a ~ half_normal(1)\ny ~ normal(log(-a), 1)"
    assert "zero or NaN" in refusal(*command(tmp_path, text, y=Y))
