"""The presets of `tokui simulate` at full size, against the theory, and one's cost beside a fit."""

import csv
import json
import math
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from fit_peers import SAMPLERS, at_defaults
from results import Results, Table, benchmark, figure, fixed, saving
from running import TOKUI, measure, sized

Row = dict[str, Any]


def simulate(preset: str, *options: object) -> tuple[float, list[Row]]:
    options += ("--threads", 1, "--json", *sized([], ["--repeats", "4"]))
    usage = measure(TOKUI, "simulate", "--preset", preset, *options)
    return usage.seconds, json.loads(usage.output)["rows"]


def shown(estimate: Row, decimals: int = 2, scale: float = 1) -> str:
    return " ± ".join(fixed(scale * estimate[key], decimals) for key in ("mean", "se"))


def verdicts(claims: dict[str, object]) -> Table:
    rows = [[claim, "yes" if holds else "**no**"] for claim, holds in claims.items()]
    return Table(["what the theory leads one to expect", "holds"], rows)


@benchmark(minutes=1.8)
def simulate_reduced_rank() -> Results:
    with tempfile.TemporaryDirectory() as folder:
        seconds, (row,) = simulate("reduced-rank", "--data", Path(folder) / "data.csv")
        table = np.loadtxt(Path(folder) / "data.csv", delimiter=",", skiprows=1)
    errors = [row[key] for key in ("generalization_error", "cv_error", "waic_error")]
    measured, correlation = row["lambda_measured"], row["correlation"]
    yield Table(
        ["G", "C", "W", "λ from G + C", "correlation of G and C"],
        [[*(shown(error, 4) for error in errors), shown(measured), shown(correlation)]],
    )
    yield verdicts(
        {
            "G, C and W are within 0.002 of 0.024": all(
                abs(e["mean"] - 0.024) < 0.002 for e in errors
            ),
            "λ is within 0.3 of 12": abs(measured["mean"] - 12) < 0.3,
            "G and C are negatively correlated": correlation["mean"] < 0,
        }
    )
    data = {"N": len(table), "X": table[:, :5], "Y": table[:, 5:]}
    rows = [["tokui, all the data sets", figure(seconds), ""]]
    for peer in SAMPLERS:
        theirs = at_defaults(peer, "reduced_rank", data, chains=1).seconds
        rows.append([f"{peer}, one data set", figure(theirs), saving(theirs / seconds)])
    yield Table(["", "seconds", "tokui's cost"], rows)


def tanh_by_quadrature(n: int, repeats: int) -> tuple[float, float]:
    """The mean of F - n L_n over other data sets, and its standard error."""
    random = np.random.default_rng(n)
    nodes, weights = np.polynomial.legendre.leggauss(200)
    grid, values = 2 * nodes, []
    for _ in range(repeats):
        x, y = random.uniform(-2, 2, n), random.normal(size=n)
        unit = np.tanh(np.outer(grid, x))
        gain = np.outer(grid, unit @ y) - np.outer(grid**2, (unit**2).sum(axis=1)) / 2
        values.append(-math.log(weights @ np.exp(gain) @ weights / 4))
    return float(np.mean(values)), float(np.std(values, ddof=1) / math.sqrt(repeats))


@benchmark(minutes=0.8)
def simulate_tanh() -> Results:
    _, rows = simulate("tanh")
    lines, agrees = [], []
    for row in rows:
        exact, error = tanh_by_quadrature(row["n"], sized(2000, 10))
        own = row["free_energy"]
        agrees.append(abs(own["mean"] - exact) < 3 * math.hypot(own["se"], error))
        others = row["wbic"]["mean"], row["bic"]["mean"], row["theory"]["free_energy"]
        lines.append(
            [
                row["n"],
                shown(own),
                shown({"mean": exact, "se": error}),
                *(fixed(value, 2) for value in others),
            ]
        )
    yield Table(["n", "F − n L_n", "by quadrature", "WBIC", "BIC", "½ log n − log log n"], lines)
    energy, wbic, bic = (
        np.array([row[key]["mean"] for row in rows]) for key in ("free_energy", "wbic", "bic")
    )
    theory = np.array([row["theory"]["free_energy"] for row in rows])
    yield verdicts(
        {
            "F is within three errors of the quadrature": all(agrees),
            "WBIC is within 0.3 of F, and BIC over 1 above it": all(abs(wbic - energy) < 0.3)
            and all(bic - energy > 1),
            "less the last column, F varies by under 0.7 and BIC by over 2": np.ptp(energy - theory)
            < 0.7
            and np.ptp(bic - theory) > 2,
        }
    )


@benchmark(minutes=0.2)
def simulate_polynomial() -> Results:
    with tempfile.TemporaryDirectory() as folder:
        _, rows = simulate("polynomial", "--csv", Path(folder) / "repeats.csv")
        with (Path(folder) / "repeats.csv").open() as file:
            fits = list(csv.DictReader(file))
    ordered = sum(float(fit["training_error"]) <= float(fit["cv_error"]) for fit in fits)
    gaps = []
    for fewer, more in zip(rows[::2], rows[1::2], strict=True):
        g, c = fewer["generalization_error"], more["cv_error"]
        gaps.append(abs(g["mean"] - c["mean"]) / math.hypot(g["se"], c["se"]))
    yield verdicts(
        {
            f"T ≤ C in all {len(fits):,} fits": ordered == len(fits),
            "at every degree, the mean of C at n = 30 is within three standard errors of that of G"
            f" at n = 29 (the most is {max(gaps):.1f})": max(gaps) < 3,
        }
    )


@benchmark(minutes=0.2)
def simulate_leverage() -> Results:
    _, rows = simulate("leverage")
    lines, holds = [], []
    for row in rows:
        n, cv, waic = row["n"], row["cv_bias"], row["waic_bias"]
        x = np.append(20, 2 * (np.arange(1, n) * (math.sqrt(5) - 1) / 2 % 1) - 1)
        h = (np.linalg.qr(np.column_stack([np.ones(n), x]))[0] ** 2).sum(axis=1)
        known = -np.log1p(-h * h).sum() / 2
        lines.append([n, fixed(h[0], 2), fixed(known, 2), shown(cv, scale=n), shown(waic, scale=n)])
        holds.append(cv["mean"] > 3 * cv["se"] and abs(waic["mean"]) < cv["mean"] / 3)
    yield Table(["n", "leverage of x = 20", "−½ Σ log(1 − h²)", "n (C − G)", "n (W − G)"], lines)
    yield verdicts(
        {"C is over three errors above G, and W is under a third as far from it": all(holds)}
    )
