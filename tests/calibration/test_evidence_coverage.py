"""The errors of tokui.evidence, and its false alarms, over many sets of draws."""

import numpy as np
import pytest
from scipy import stats
from support import posteriors
from support.python import import_tokui

tokui = import_tokui()
pytestmark = pytest.mark.filterwarnings("ignore::tokui.TokuiWarning")
RUNS = 100
ROTATED = posteriors.log_gammas(30, is_rotated=True)

# The posterior, the draws in a chain, their autocorrelation, and the precision.
CASES = {
    "skewed": (posteriors.log_gammas(50), 1000, 0.3, 0.1),
    "sticky": (posteriors.log_gammas(10), 3000, 0.9, 0.1),
    "heavy tails": (posteriors.student(30), 1000, 0.3, 0.1),
    "funnel": (posteriors.funnel(50), 1000, 0.3, 0.1),
    "two modes": (posteriors.two_modes(10), 1000, 0.3, 0.1),
    "edge": (posteriors.half_normals(10), 1000, 0.3, 0.1),
    "few draws": (ROTATED, 200, 0, 0.1),
    "annealed": (ROTATED, 200, 0, 0.025),
}


@pytest.mark.parametrize("has_gradient", [True, False])
@pytest.mark.parametrize("name", CASES)
def test_intervals_cover_and_true_draws_pass(name, has_gradient):
    posterior, length, correlation, precision = CASES[name]
    density = posterior.density if has_gradient else posterior.value
    scores, alarms, annealed = [], 0, 0
    for seed in range(RUNS):
        draws = posterior.draws(np.random.default_rng(seed), 4, length, correlation)
        result = tokui.evidence(draws, density, vectorized=True, precision=precision, seed=seed)
        scores.append((result.free_energy - posterior.free_energy) / result.mcse_free_energy)
        alarms += any(w.code in ("draws_mismatch", "wrong_gradient") for w in result.warnings)
        annealed += result.annealing_rungs > 0
    covered = np.sum(np.abs(scores) < 1.96)
    print(
        f"{name}: {covered} covered, scores {np.mean(scores):.2f} ± {np.std(scores):.2f}, "
        f"{annealed} annealed, {alarms} false alarms"
    )
    assert covered >= stats.binom.ppf(0.001, RUNS, 0.95) and alarms <= 1
    assert abs(np.mean(scores)) < 3.5 / np.sqrt(RUNS)
