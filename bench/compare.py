"""The galaxies' free energy: its cost beside bridge sampling, and whether its errors are honest."""

import tempfile
from pathlib import Path

import numpy as np
from fit_peers import DEFAULT_CHAINS, at_defaults
from results import Headline, Results, Table, benchmark, fastest, figure, saving
from running import ROOT, RSCRIPT, Array, measure, sized, tokui, write_csv

GALAXIES = ROOT / "examples" / "galaxies.csv"
PRIOR = "mean=20, kappa=0.1, shape=3, scale=20"
# From a particle filter over the allocations, each good to 0.002.
TRUTH = [246.3681, 233.1296, 226.8605, 226.4881, 226.5606, 226.8178]
ROUNDING = 0.00005
SEEDS = 50
PEER_FITS = {"CmdStan": 3, "nutpie": 20, "NumPyro": 6}


def bridged(peer: str, fits: int) -> Array:
    """The free energy and the CPU seconds of each fit of four chains."""
    data = {"N": 82, "K": 4, "y": np.loadtxt(GALAXIES, skiprows=1)}
    run = at_defaults(peer, "mixture", data, DEFAULT_CHAINS * fits)
    with tempfile.TemporaryDirectory() as folder:
        paths = [
            write_csv(
                Path(folder) / f"{chain}.csv",
                {
                    f"{name}.{k + 1}": run.draws[name][chain, :, k]
                    for name in ("w", "mu", "v")
                    for k in range(4)
                },
            )
            for chain in range(DEFAULT_CHAINS * fits)
        ]
        output = measure(RSCRIPT, ROOT / "bench" / "bridge.R", GALAXIES, *paths).output
    found = np.loadtxt(output.splitlines(), ndmin=2)
    found[:, 1] += run.seconds
    return found


@benchmark(minutes=2.2)
def galaxies() -> Results:
    spec = f"mixture(velocity, k=4, {PRIOR})"
    runs = [tokui("compare", GALAXIES, spec, "--seed", seed + 1) for seed in range(sized(SEEDS, 2))]
    found: dict[str, Array] = {
        "tokui": np.array([(run.models[0]["free_energy"], run.seconds) for run in runs])
    }
    for peer, fits in PEER_FITS.items():
        found[f"{peer} with bridgesampling"] = bridged(peer, sized(fits, 1))
    rows, costs = [], {}
    for tool, results in found.items():
        squared, seconds = np.mean((results[:, 0] - TRUTH[3]) ** 2), results[:, 1].mean()
        costs[tool] = float(squared * seconds)
        against = "" if tool == "tokui" else saving(costs[tool] / costs["tokui"])
        rows.append(
            [tool, len(results), *map(figure, (squared**0.5, seconds, costs[tool])), against]
        )
    yield Table(["", "fits", "RMS error", "seconds", "error² × seconds", "tokui's cost"], rows)
    ours = costs.pop("tokui")
    peer = fastest(costs)
    yield Headline("a mixture's free energy, to the same error", peer, saving(costs[peer] / ours))


@benchmark(minutes=1.8)
def errors() -> Results:
    spec = f"mixture(velocity, k=1:6, {PRIOR})"
    runs = [
        tokui("compare", GALAXIES, spec, "--check", "none", "--seed", seed + 1).models
        for seed in range(sized(SEEDS, 2))
    ]

    def across_seeds(key: str) -> Array:
        return np.array([[model[key] for model in run] for run in runs], dtype=float)

    misses = abs(across_seeds("free_energy") - TRUTH)
    covered = np.mean(misses < 1.96 * across_seeds("mcse_free_energy") + ROUNDING, axis=0)
    rows = [["95% intervals of F that cover the truth", *(f"{share:.0%}" for share in covered)]]
    labels = {"free_energy": "F", "wbic": "WBIC", "lambda_hat": "λ", "elpd_loo": "`elpd_loo`"}
    for key, label in labels.items():
        scatters = across_seeds(key).std(axis=0, ddof=1)
        stated = np.sqrt(np.mean(across_seeds(f"mcse_{key}") ** 2, axis=0))
        cells = (f"{a / b:.2f}" if b else "exact" for a, b in zip(scatters, stated, strict=True))
        rows.append([f"scatter over stated error: {label}", *cells])
    yield Table(["components", *range(1, len(TRUTH) + 1)], rows)
