"""How often the statement of misfit is made, and whether the errors of leave-future-out and of a
subsample cover. It prints the figures of docs/checks.md."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import stats
from support import closed_forms as exact
from support import misfits
from support.program import run_json
from support.tables import write

REPEATS = 200


def over_seeds(function):
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(function, range(REPEATS)))


def test_true_models_are_seldom_said_to_misfit(tmp_path):
    counts = {}
    for name, (spec, simulate) in misfits.TRUE.items():
        failed = over_seeds(lambda s, a=spec, b=simulate: misfits.failed_checks(tmp_path, a, b, s))
        counts[name] = sum(map(bool, failed))
        print(f"{name}: {counts[name] / REPEATS:.1%}")
    print(f"all true models: {sum(counts.values()) / REPEATS / len(counts):.1%}")
    assert sum(counts.values()) <= 0.05 * REPEATS * len(counts)
    assert max(counts.values()) <= stats.binom.ppf(0.95, REPEATS, 0.05)


@pytest.mark.parametrize("name", misfits.MISFITS)
def test_a_clear_misfit_is_named(tmp_path, name):
    spec, simulate, check = misfits.MISFITS[name]
    failed = over_seeds(lambda seed: misfits.failed_checks(tmp_path, spec, simulate, seed))
    print(f"{name}: {np.mean([check in each for each in failed]):.1%}")
    assert np.mean([check in each for each in failed]) >= 0.9


def future_of_a_line(random):
    x = random.normal(size=100)
    y = 1 + x / 2 + random.normal(0, 0.5, 100)
    return (
        {"x": x, "y": y},
        [exact.LINE, "--future", 5],
        "elpd_future",
        exact.line_in_order(x, y, 5).sum(),
    )


def future_of_two_states(random):
    y = random.poisson(np.where(np.cumsum(random.uniform(size=14) < 0.3) % 2, 8, 2))
    truth = exact.two_state_evidence(y) - exact.two_state_evidence(y[:4])
    return {"y": y}, [exact.TWO_STATES, "--future", 4], "elpd_future", truth


def repair_of_a_line(random):
    x = np.r_[20, random.normal(size=29)]
    y = 1 + x / 2 + random.normal(0, 0.5, 30) + np.r_[0, 10, np.zeros(28)]
    return {"x": x, "y": y}, [exact.LINE], "elpd_loo", exact.line_without_each(x, y).logpdf(y).sum()


def subsample_of_counts(random):
    y = random.poisson(3, 5000)
    truth = exact.rate_predictive(y.sum() - y, len(y) - 1).logpmf(y).sum()
    return {"y": y}, [exact.RATE, "--subsample", 200], "elpd_loo", truth


@pytest.mark.parametrize(
    "problem", [future_of_a_line, future_of_two_states, repair_of_a_line, subsample_of_counts]
)
def test_errors_cover(tmp_path, problem):
    def score(seed):
        columns, arguments, key, truth = problem(np.random.default_rng(seed))
        data = write(tmp_path / f"{seed}.csv", **columns)
        options = ["--criteria", "prediction", "--check", "none", "--threads", 1, "--seed", seed]
        (model,) = run_json("compare", data, *arguments, *options)["models"]
        return np.nan if key in model["doubtful"] else (model[key] - truth) / model[f"mcse_{key}"]

    z = np.array(over_seeds(score))
    z = z[~np.isnan(z)]
    covered = np.sum(abs(z) < 1.96)
    print(
        f"{problem.__name__}: {covered / len(z):.1%} of {len(z)}, z {z.mean():+.2f} ± {z.std():.2f}"
    )
    assert len(z) > 0.9 * REPEATS and covered >= stats.binom.ppf(0.005, len(z), 0.95)
