"""Moment matching beside refitting every flagged row, on Poisson regressions with outliers."""

from statistics import mean

import numpy as np
from results import Results, Table, benchmark, figure, saving
from running import Columns, Usage, columns, sized, tokui

SIZES = [(262, 3, 12), (2620, 3, 12), (1000, 10, 15), (1000, 30, 30)]  # rows, predictors, outliers
# The repair is a small difference of two times, and so needs more seeds than the refits.
SEEDS, REFIT_SEEDS = 7, 2


def with_outliers(rows: int, width: int, outliers: int) -> Columns:
    random = np.random.default_rng(1)
    x = random.normal(size=(rows, width))
    y = random.poisson(np.exp(1 + 0.6 * x.sum(1) / np.sqrt(width))).astype(float)
    y[:outliers] += np.round(random.uniform(6, 24, outliers) * np.sqrt(rows / width))
    return {"y": y, **columns("x", x)}


def costs(command: str, data: Columns) -> list[object]:
    def runs(seeds: int, *way: str) -> list[Usage]:
        options = ["poisson(y ~ .)", "--check", "none", *way, "--seed"]
        return [tokui(command, data, *options, seed + 1) for seed in range(sized(seeds, 2))]

    plain, repaired, refitted = (
        runs(SEEDS, "--repair", "none"),
        runs(SEEDS),
        runs(REFIT_SEEDS, "--refit"),
    )
    ours, theirs = (
        mean(run.seconds - base.seconds for run, base in zip(own, plain, strict=False))
        for own in (repaired, refitted)
    )
    pairs = [(a.models[0], b.models[0]) for a, b in zip(repaired, refitted, strict=False)]
    gap = max(
        abs(a["elpd_loo"] - b["elpd_loo"]) / np.hypot(a["mcse_elpd_loo"], b["mcse_elpd_loo"])
        for a, b in pairs
    )
    return [
        f"{mean(b['refitted'] for _, b in pairs):.0f}",
        *(figure(ours), figure(theirs), saving(theirs / ours) if ours > 0 else "too small to time"),
        f"{gap:.1f}",
        f"{sum(bool(run.warnings) for run in repaired)} of {len(repaired)}",
    ]


@benchmark(minutes=1.3)
def repair() -> Results:
    header = ["command", "rows", "predictors", "rows flagged", "repair", "`--refit`"]
    header += ["the repair's cost", "largest gap, in errors", "runs that warn"]
    rows = [
        [f"`{command}`", f"{size[0]:,}", size[1], *costs(command, with_outliers(*size))]
        for command in ("fit", "compare")
        for size in sized(SIZES, SIZES[:1])
    ]
    yield Table(header, rows)
