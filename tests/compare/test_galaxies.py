"""The main job, against free energies from a particle filter, as in galaxies_truth.py."""

import numpy as np
import pytest
from support.program import EXAMPLES, run, run_json, warning_codes
from support.tables import assert_within_error, write

GALAXIES = EXAMPLES / "galaxies.csv"
PRIOR = "mean=20, kappa=0.1, shape=3, scale=20"
TRUTH = [246.3681, 233.1296, 226.8605, 226.4881, 226.5606, 226.8178]


@pytest.mark.slow
def test_free_energies_are_within_their_errors():
    result = run_json("compare", GALAXIES, f"mixture(velocity, k=1:6, {PRIOR})")
    for model, truth in zip(result["models"], TRUTH, strict=True):
        assert model["mcse_free_energy"] <= 0.1
        assert_within_error(model, "free_energy", truth, 0.002)
        assert warning_codes(model) <= {"high_pareto_k"}
    assert len(result["tied"]["evidence"]) == 3


@pytest.mark.long
@pytest.mark.slow
def test_errors_are_calibrated_over_fifty_seeds():
    spec = f"mixture(velocity, k=3, {PRIOR})"
    runs = [run_json("compare", GALAXIES, spec, "--seed", s)["models"][0] for s in range(1, 51)]
    column = {
        key: np.array([model[key] for model in runs]) for key in runs[0] if "mcse_" + key in runs[0]
    }
    errors = {key: np.array([model["mcse_" + key] for model in runs]) for key in column}
    assert np.mean(abs(column["free_energy"] - TRUTH[2]) < 1.96 * errors["free_energy"]) >= 0.88
    for key in ("free_energy", "wbic", "lambda_hat", "elpd_loo", "waic_loss"):
        assert 1 / 1.5 < column[key].std(ddof=1) / np.sqrt(np.mean(errors[key] ** 2)) < 1.5, key


@pytest.mark.slow
def test_the_verdict_says_that_three_to_six_are_nearly_tied():
    text = run("compare", GALAXIES, "mixture(velocity, k=1:6)").stdout
    assert max(map(len, text.splitlines())) <= 100
    assert "k=3, k=4, k=5 and k=6 are nearly tied" in " ".join(text.split())


@pytest.mark.slow
def test_the_bytes_do_not_depend_on_the_threads():
    command = [
        "compare",
        GALAXIES,
        "mixture(velocity, k=1:2)",
        "--json",
        "--pointwise",
        "--kfold",
        2,
    ]
    command += ["--iterations", 60, "--budget", 120]
    assert len({run(*command, "--threads", threads).stdout for threads in (1, 2, 5)}) == 1
    assert run(*command, "--seed", 2).stdout != run(*command).stdout


def test_the_run_goes_on_to_its_precision_or_says_that_it_did_not():
    command = ["compare", GALAXIES, f"mixture(velocity, k=1, {PRIOR})", "--precision", 0.015]
    command += ["--route", "ladder"]
    (model,) = run_json(*command)["models"]
    assert model["mcse_free_energy"] <= 0.015
    assert_within_error(model, "free_energy", TRUTH[0])
    (model,) = run_json(*command, "--budget", 30)["models"]
    assert {"precision_not_reached", "poor_mixing"} <= warning_codes(model)


def test_a_ladder_without_round_trips_is_reported():
    spec = "mixture(velocity, k=1, mean=1e9, kappa=1e-30)"
    (model,) = run_json("compare", GALAXIES, spec, "--budget", 20, "--route", "ladder")["models"]
    assert "no_round_trips" in warning_codes(model)


@pytest.mark.slow
def test_a_large_sample_gives_the_closed_form_through_its_guide(tmp_path):
    from scipy.special import gammaln

    y = np.random.default_rng(4).gamma(3, 2, 5000)
    spec = "mixture(y, k=1, mean=0, kappa=0.5, shape=2, scale=3)"
    (model,) = run_json("compare", write(tmp_path / "y.csv", y=y), spec)["models"]
    n, kappa = len(y), 0.5 + len(y)
    scale = 3 + (y @ y - y.sum() ** 2 / kappa) / 2
    exact = gammaln(2 + n / 2) - gammaln(2) + 2 * np.log(3) - (2 + n / 2) * np.log(scale)
    exact += np.log(0.5 / kappa) / 2 - n / 2 * np.log(2 * np.pi)
    assert_within_error(model, "free_energy", -exact)
