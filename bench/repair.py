"""Moment matching beside refitting every flagged row, on Poisson regressions with outliers.

Each cost is the CPU time on one thread, less that of the same run without any repair.

python3 bench/repair.py
"""

from statistics import mean

import numpy as np
from running import columns, tokui

SEEDS = range(1, 8)
SIZES = [(262, 3, 12), (2620, 3, 12), (1000, 10, 15), (1000, 30, 30)]  # rows, predictors, outliers
WAYS = {"none": ["--repair", "none"], "auto": [], "refit": ["--refit"]}


def main() -> None:
    print("command  rows  predictors  flagged  repair (s)  refits (s)  ratio  largest gap / error")
    for rows, width, outliers in SIZES:
        random = np.random.default_rng(1)
        x = random.normal(size=(rows, width))
        y = random.poisson(np.exp(1 + 0.6 * x.sum(1) / np.sqrt(width))).astype(float)
        y[:outliers] += np.round(random.uniform(6, 24, outliers) * np.sqrt(rows / width))
        data = {"y": y, **columns("x", x)}
        for command in ("fit", "compare"):
            shared = ["poisson(y ~ .)", "--threads", 1, "--check", "none", "--seed"]
            runs = [
                {way: tokui(command, data, *shared, seed, *WAYS[way]) for way in WAYS}
                for seed in SEEDS
            ]
            ours, theirs = (
                mean(run[way].seconds - run["none"].seconds for run in runs)
                for way in ("auto", "refit")
            )
            pairs = [(run["auto"].models[0], run["refit"].models[0]) for run in runs]
            gap = max(
                abs(a["elpd_loo"] - b["elpd_loo"])
                / np.hypot(a["mcse_elpd_loo"], b["mcse_elpd_loo"])
                for a, b in pairs
            )
            warned = sum(bool(a["warnings"]) for a, _ in pairs)
            print(
                f"{command:<8}{rows:5}{width:12}{mean(b['refitted'] for _, b in pairs):9.1f}"
                f"{ours:12.3f}{theirs:12.3f}{ours / theirs:7.3f}{gap:9.1f}  ({warned} warned)"
            )


if __name__ == "__main__":
    main()
