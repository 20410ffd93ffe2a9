"""Recomputes the free energies that test_galaxies.py takes as true, without tokui.

    python3 tests/compare/galaxies_truth.py [PARTICLES [RUNS]]

A particle is an allocation of the rows so far, with the parameters integrated out. Each is extended
to every class, and the best are kept by unbiased resampling. The errors fall with the root of
PARTICLES x RUNS; those of the test, about 0.001, take some millions.
"""

import sys
from pathlib import Path

import numpy as np
from scipy import special

MEAN, KAPPA, SHAPE, SCALE = 20, 0.1, 3, 20


def log_student(y, count, total, squares):
    """The density of y in a normal class with these sums of its rows less MEAN."""
    kappa, shape = KAPPA + count, SHAPE + count / 2
    width = (2 * SCALE + squares - total**2 / kappa) * (1 + 1 / kappa)
    constant = special.gammaln(shape + 0.5) - special.gammaln(shape) - np.log(np.pi * width) / 2
    return constant - (shape + 0.5) * np.log1p((y - total / kappa) ** 2 / width)


def resample(weights, size, random):
    """Keeps each with probability min(1, c weight), which sum to `size`, and reweights it."""
    if np.count_nonzero(weights) <= size:
        return np.flatnonzero(weights), weights[weights > 0]
    ascending = np.sort(weights)
    room = size - len(weights) + np.arange(1, len(weights) + 1)
    sums = np.cumsum(ascending)
    last = np.flatnonzero((room > 0) & (ascending * room <= sums))[-1]
    chances = np.minimum(1, weights * room[last] / sums[last])
    crossed = np.floor(np.cumsum(chances) + random.uniform())
    kept = np.flatnonzero(np.diff(crossed, prepend=0) > 0)
    return kept, weights[kept] / chances[kept]


def free_energy(rows, k, size, random):
    sums, weights, energy = np.zeros((3, 1, k)), np.ones(1), 0.0
    for seen, y in enumerate(random.permutation(rows) - MEAN):
        # The empty classes are alike, so the first stands for them all.
        empty = sums[0] == 0
        first = empty & (np.cumsum(empty, axis=1) == 1)
        prior = np.where(empty, first * empty.sum(1, keepdims=True), 1 + sums[0]) / (k + seen)
        extended = (weights[:, None] * prior * np.exp(log_student(y, *sums))).ravel()
        energy -= np.log(extended.sum())
        kept, weights = resample(extended / extended.sum(), size, random)
        sums = sums[:, kept // k]
        sums[:, np.arange(len(kept)), kept % k] += np.array([[1], [y], [y * y]])
    return energy


def main(size=10000, runs=8):
    rows = np.loadtxt(Path(__file__).parents[2] / "examples" / "galaxies.csv", skiprows=1)
    random = np.random.default_rng(1)
    for k in range(1, 7):
        energies = np.array([free_energy(rows, k, size, random) for _ in range(runs)])
        ratios = np.exp(energies.min() - energies)
        error = ratios.std(ddof=1) / ratios.mean() / np.sqrt(runs)
        print(f"k={k}  {energies.min() - np.log(ratios.mean()):.4f} +- {error:.4f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
