"""tokui compare on the galaxies: against CmdStan with bridgesampling, its errors, and large n.

bench/install-peers
~/.cache/tokui-peers/bin/python bench/compare.py [peer] [errors] [scaling]
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from running import ROOT, tokui

GALAXIES = ROOT / "examples" / "galaxies.csv"
PRIOR = "mean=20, kappa=0.1, shape=3, scale=20"
# From a particle filter over the allocations, each good to 0.002.
TRUTH = [246.3681, 233.1296, 226.8605, 226.4881, 226.5606, 226.8178]
ROUNDING = 0.00005


def stan_with_bridge(seed: int, folder: Path) -> tuple[float, float]:
    """The free energy and the CPU seconds at default settings, without compilation."""
    from fit import PEERS, compile_stan, timed

    program, _ = compile_stan("mixture")
    data = folder / "data.json"
    data.write_text(json.dumps({"N": 82, "K": 4, "y": np.loadtxt(GALAXIES, skiprows=1).tolist()}))
    paths = [folder / f"chain{chain}.csv" for chain in range(4)]
    seconds = sum(
        timed(
            *(program, "sample", f"id={chain + 1}", "random", f"seed={seed}"),
            *("data", f"file={data}", "output", f"file={path}", "refresh=0"),
        )[0]
        for chain, path in enumerate(paths)
    )
    bridge = ROOT / "bench" / "bridge.R"
    bridging, energy = timed(PEERS / "bin" / "Rscript", bridge, seed, GALAXIES, *paths)
    return float(energy), seconds + bridging


def peer() -> None:
    with tempfile.TemporaryDirectory() as folder:
        theirs = [stan_with_bridge(seed, Path(folder)) for seed in range(1, 6)]
    spec = f"mixture(velocity, k=4, {PRIOR})"
    runs = [tokui("compare", GALAXIES, spec, "--seed", seed) for seed in range(1, 51)]
    ours = [(run.models[0]["free_energy"], run.seconds) for run in runs]
    costs = []
    for name, results in (("CmdStan + bridgesampling", theirs), ("tokui", ours)):
        energies, seconds = np.array(results).T
        squared = np.mean((energies - TRUTH[3]) ** 2)
        costs.append(squared * seconds.mean())
        print(
            f"{name:<26}RMS error {squared**0.5:.3f}  CPU {seconds.mean():.2f} s  {costs[-1]:.2g}"
        )
    print(f"error^2 x CPU is {costs[0] / costs[1]:.0f} times lower (target 200)")


def errors() -> None:
    spec = f"mixture(velocity, k=1:6, {PRIOR})"
    runs = [tokui("compare", GALAXIES, spec, "--seed", seed).models for seed in range(1, 51)]
    print("k  coverage of F   scatter over stated error: F, WBIC, lambda, elpd_loo")
    for k, truth in enumerate(TRUTH):
        line = []
        for key in ("free_energy", "wbic", "lambda_hat", "elpd_loo"):
            values, stated = np.array([(run[k][key], run[k][f"mcse_{key}"]) for run in runs]).T
            if key == "free_energy":
                line.append(np.mean(abs(values - truth) < 1.96 * stated + ROUNDING))
            line.append(values.std(ddof=1) / np.sqrt(np.mean(stated**2)) if stated.any() else 1)
        print(k + 1, *(f"{value:8.2f}" for value in line))


def scaling() -> None:
    random = np.random.default_rng(1)
    print("      n   CPU s  peak MB  rungs  error of F")
    for n in (1_000, 10_000, 100_000):
        y = random.normal(random.choice([10, 18, 25, 33], n, p=[0.2, 0.3, 0.3, 0.2]), 2)
        (model,), seconds, megabytes = tokui("compare", {"y": y}, "mixture(y, k=4)")
        print(
            f"{n:7d} {seconds:7.1f} {megabytes:8.0f} {len(model['ladder']):6d}"
            f" {model['mcse_free_energy']:8.3f}",
            *(warning["code"] for warning in model["warnings"]),
        )


if __name__ == "__main__":
    for part in (peer, errors, scaling):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
