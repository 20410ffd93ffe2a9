"""A million rows work, and what is past a limit is refused before it takes much memory."""

import numpy as np
import pytest
from scipy import stats
from support.cramped import with_memory
from support.program import EXAMPLES, refusal, run_json
from support.tables import write

CARS = EXAMPLES / "cars.csv"


def refused(*arguments):
    return refusal(*arguments, "--threads", 1, **with_memory(400))


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["mixture(dist, k=1:1000000000)"], "more than 1000 candidates"),
        (["mixture(dist, k=1:100, alpha=1:100, kappa=1:100)"], "more than 1000 candidates"),
        (["mixture(dist, k=1000000000)"], "from 1 to 100"),
        (["polynomial(dist ~ speed, degree=1e9)"], "from 0 to 50"),
        (["network(dist ~ speed, hidden=1e9)"], "from 0 to 100"),
        (["hmm(dist, states=1e9)"], "from 1 to 20"),
        (["mixture(dist, k=2)", "--chains", 10**9], "from 1 to 64"),
        (["mixture(dist, k=2)", "--iterations", 10**12], "from 20 to 10000000"),
        (["mixture(dist, k=99)", "--iterations", 10**7], "lower --iterations"),
        (["mixture(dist, k=2)", "--kfold", 10**9], "from 2 to 1000"),
    ],
)
def test_sizes_and_counts(arguments, message):
    assert message in refused("compare", CARS, *arguments)


def test_parameters_and_predictors(tmp_path):
    data = write(tmp_path / "wide.csv", **{f"x{j}": np.arange(50) for j in range(1002)})
    assert "at most 1000" in refused("compare", data, "linear(x0 ~ .)")
    items = " + ".join(f"x{j}" for j in range(1000))
    assert "at most 200" in refused("compare", data, f"factor({items}, k=1)")
    assert "the limit is 100000" in refused("compare", data, f"latent_class({items}, k=100)")


def test_rows_times_candidates_or_levels(tmp_path):
    rows = np.arange(300_000)
    data = write(tmp_path / "long.csv", y=rows, g=[f"g{row % 1000}" for row in rows])
    assert "compare fewer" in refused("compare", data, "mixture(y, k=2, kappa=1:1000)")
    assert "past the limit" in refused("compare", data, "linear(y ~ g)")


@pytest.mark.slow
def test_a_million_rows(tmp_path):
    x = np.arange(1_000_000) % 1000
    y = 2 * x + np.random.default_rng(1).integers(-50, 51, len(x))
    data = write(tmp_path / "d.csv", y=y, x=x)
    (model,) = run_json("compare", data, "polynomial(y ~ x, degree=1)")["models"]
    residual = y - np.polyval(np.polyfit(x, y, 1), x)
    assert model["max_log_lik"] == pytest.approx(
        stats.norm.logpdf(residual, 0, residual.std()).sum(), abs=1e-3
    )
