"""--optimize, against the minimum of a closed form."""

import numpy as np
import pytest
from scipy import optimize, stats
from support.program import FIXTURES, refusal, run, run_json, warning_codes
from support.tables import assert_within_error, write


def test_an_exact_criterion_is_minimised_exactly():
    cubic, spec = FIXTURES / "compare" / "cubic.csv", "polynomial(y ~ x, degree=6, prior=watanabe"
    result = run_json("compare", cubic, spec + ")", "--optimize", "tau", "--by", "cv")
    (found,) = result["optima"]
    around = ", ".join(str(found["value"] * factor) for factor in (0.999, 1, 1.001))
    losses = [
        m["cv_loss"] for m in run_json("compare", cubic, f"{spec}, tau=[{around}])")["models"]
    ]
    assert losses[0] > losses[1] < losses[2]
    assert result["best"]["prediction"] == result["models"][3]["name"]
    assert "--by cv" in refusal("compare", cubic, spec + ")", "--optimize", "tau")


@pytest.mark.slow
def test_a_sampled_free_energy_is_minimised_within_its_error(tmp_path):
    rng = np.random.default_rng(3)
    x = rng.normal(size=(30, 5))
    y = x @ rng.normal(0, 6, 5) + rng.normal(size=30)
    design = np.column_stack([np.ones(30), x])

    def energy(sd):
        return -stats.multivariate_normal.logpdf(y, cov=np.eye(30) + sd**2 * design @ design.T)

    data = write(tmp_path / "d.csv", y=y, **{f"x{j}": x[:, j] for j in range(5)})
    command = ["compare", data, "linear(y ~ ., noise_sd=1)", "--optimize", "prior_sd"]
    (found,) = run_json(*command)["optima"]
    assert_within_error(
        found, "value", optimize.minimize_scalar(energy, bounds=(0.1, 50), method="bounded").x
    )
    assert found["mcse_value"] < 0.05 * found["value"]


def test_a_flat_criterion_has_no_optimum(tmp_path):
    data = write(tmp_path / "d.csv", y=[1, 2, 4, 3, 7])
    command = ["compare", data, "mixture(y, k=1)", "--optimize", "alpha", "--budget", 100]
    result = run_json(*command)
    assert result["optima"][0]["value"] is None
    assert "no_minimum" in warning_codes(result)
    assert "no clear best alpha" in run(*command).stderr
