"""A predictive mean or sd that does not exist is null, with the reason."""

import numpy as np
import pytest
from support.program import run, run_json
from support.tables import write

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
