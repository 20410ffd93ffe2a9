"""Over 100 seeds, 95% intervals hold the truth 90 to 99 times. `make calibration` runs these."""

import numpy as np
import pytest
from support.hierarchies import CASES, files_of, gamma_rates
from support.program import run_json

SEEDS = range(1, 101)
PROBLEMS = {**CASES, "gamma rates": lambda: gamma_rates(60)}


@pytest.mark.parametrize("name", PROBLEMS)
def test_intervals_for_the_free_energy_cover(tmp_path, name):
    case = PROBLEMS[name]()
    files = files_of(case, tmp_path)
    runs = [
        run_json("compare", files[0].name, files[1].name, "--seed", seed, cwd=tmp_path)["models"][0]
        for seed in SEEDS
    ]
    covered = {}
    for key in sorted(case.truth.keys() & {"free_energy", "elpd_loo", "wbic"}):
        z = np.array([(run[key] - case.truth[key]) / run[f"mcse_{key}"] for run in runs])
        covered[key] = np.sum(abs(z) < 1.96)
        print(f"{name}, {key}: {covered[key]} covered; z {z.mean():.2f} ± {z.std():.2f}")
    assert 90 <= covered["free_energy"] <= 99
