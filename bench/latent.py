"""Mixtures, factor models and hidden Markov models, in CPU time on one thread, beside the peers.
The published tables come from a folder `shared` beside the checkout.

bench/install-peers
~/.cache/tokui-peers/bin/python bench/latent.py [mclust] [factanal] [hmmlearn] [scaling] [selection]
"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from running import ROOT, Array, Outcome, columns, tokui

PEERS = Path(sys.prefix)
DATA = ROOT.parent / "shared" / "data"
SEEDS = (1, 2, 3)
SETS, MOST_CLUSTERS = 200, 8


def typical(data: Path | dict[str, Array], spec: str) -> Outcome:
    """The run of median time."""
    runs = [tokui("compare", data, spec, "--threads", 1, "--seed", seed) for seed in SEEDS]
    return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]


def report(name: str, ours: Outcome, peer: str, seconds: float, target: float) -> None:
    print(
        f"{name:<10}{ours.seconds:6.2f} s {ours.megabytes:4.0f} MB"
        f"  largest error of F {max(model['mcse_free_energy'] for model in ours.models):.3f}"
        f"  {peer} {seconds:.3f} s  ratio {ours.seconds / seconds:.3g} (target {target:g})",
        *sorted({warning["code"] for model in ours.models for warning in model["warnings"]}),
    )


def in_r(peer: str, tables: list[Path]) -> Array:
    """For each table, the seconds and the choice."""
    command: list[Path | str] = [
        PEERS / "bin" / "Rscript",
        ROOT / "bench" / "mclust.R",
        peer,
        *tables,
    ]
    single = {**os.environ, "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    lines = subprocess.run(command, check=True, capture_output=True, text=True, env=single).stdout
    return np.loadtxt(lines.splitlines(), ndmin=2)


def mclust() -> None:
    iris = "Sepal.Length + Sepal.Width + Petal.Length + Petal.Width"
    wine = DATA.parent / "reference" / "mixtures" / "wine_std.csv"
    for path, names in ((DATA / "iris.csv", iris), (DATA / "faithful.csv", "."), (wine, ".")):
        seconds = float(np.median(in_r("mclust", [path] * len(SEEDS))[:, 0]))
        report(path.stem, typical(path, f"mixture({names}, k=1:4)"), "mclust", seconds, 20)


def factanal() -> None:
    path = DATA / "bfi.csv"
    seconds = float(np.median(in_r("factanal", [path] * len(SEEDS))[:, 0]))
    items = " + ".join(f"{scale}{number}" for scale in "ACENO" for number in range(1, 6))
    report("bfi", typical(path, f"factor({items}, k=3:7)"), "factanal", seconds, 200)


def series(steps: int) -> dict[str, Array]:
    """Three states with means two sds apart, each of which lasts ten steps on average."""
    random = np.random.default_rng(steps)
    jumps = random.choice(3, steps, p=[0.9, 0.05, 0.05])
    return {"y": random.normal(2.0 * (np.cumsum(jumps) % 3))}


def hmmlearn() -> None:
    from hmmlearn.hmm import GaussianHMM
    from threadpoolctl import threadpool_limits

    table, times = series(100_000), []
    for seed in SEEDS:
        with threadpool_limits(1):
            start = time.process_time()
            GaussianHMM(3, random_state=seed).fit(table["y"][:, None])
            times.append(time.process_time() - start)
    ours = typical(table, "hmm(y, states=3)")
    report("series", ours, "hmmlearn", float(np.median(times)), 30)


def clusters(seed: int, width: int, count: int, rows: int) -> Array:
    """Each cluster has its own size, tilt and axes, whose sds differ up to fourfold. Its centre is
    3.5 to 6 sds from the nearest other, as measured along the line between the two."""
    random = np.random.default_rng(seed)
    roots = [
        np.linalg.qr(random.normal(size=(width, width)))[0] * 2 ** random.uniform(-1, 1, width)
        for _ in range(count)
    ]
    centres = [np.zeros(width)]
    for root in roots[1:]:
        direction = random.normal(size=width)
        centre, apart = centres[random.integers(len(centres))].copy(), random.uniform(3.5, 6)
        while any(
            2 * np.sum((centre - other) ** 2)
            <= apart * sum(np.linalg.norm((centre - other) @ own) for own in (root, of_other))
            for other, of_other in zip(centres, roots, strict=False)
        ):
            centre += 0.05 * direction / np.linalg.norm(direction)
        centres.append(centre)
    shares = random.uniform(1, 3, count)
    sizes = random.multinomial(rows, shares / shares.sum())
    return np.vstack(
        [
            centre + random.normal(size=(size, width)) @ root.T
            for centre, root, size in zip(centres, roots, sizes, strict=True)
        ]
    )


def factors(rows: int) -> Array:
    random = np.random.default_rng(rows)
    loadings = np.kron(np.eye(3), np.full(5, 0.7))
    return random.normal(size=(rows, 3)) @ loadings + 0.7 * random.normal(size=(rows, 15))


def scaling() -> None:
    for rows in (1_000, 10_000, 100_000):
        for spec, table in (
            ("mixture(., k=3)", columns("x", clusters(1, 4, 3, rows))),
            ("hmm(y, states=3)", series(rows)),
            ("factor(., k=3)", columns("x", factors(rows))),
        ):
            ours = tokui("compare", table, spec, "--threads", 1)
            print(f"{spec:<18}{rows:>8} rows {ours.seconds:6.2f} s {ours.megabytes:4.0f} MB")


def simulated(seed: int) -> tuple[int, Array]:
    random = np.random.default_rng([seed, 0])
    width, count = int(random.integers(2, 16)), 1 + seed % MOST_CLUSTERS
    return count, clusters(seed, width, count, count * int(random.integers(40, 101)))


def choices(path: Path) -> list[int]:
    """Those of F, sBIC and mclust, each among 1 to 9 clusters."""
    quick = ("--criteria", "evidence,theory", "--precision", 0.5, "--budget", 32, "--warmup", 32)
    models = tokui("compare", path, "mixture(., k=1:9)", *quick, "--threads", 1).models
    ours = [
        1 + int(np.argmin([np.inf if model[key] is None else model[key] for model in models]))
        for key in ("free_energy", "sbic")
    ]
    return [*ours, int(in_r("mclust", [path])[0, 1])]


def selection() -> None:
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        truths, paths = [], [Path(folder) / f"{seed}.csv" for seed in range(SETS)]
        for seed, path in enumerate(paths):
            count, table = simulated(seed)
            np.savetxt(path, table, "%.6g", ",", header=",".join(columns("x", table)), comments="")
            truths.append([count])
        misses = np.array(list(pool.map(choices, paths))) - truths
    for name, own in zip(("F", "sBIC", "mclust"), misses.T, strict=True):
        fewer, right, more = (int(np.sum(np.sign(own) == sign)) for sign in (-1, 0, 1))
        print(f"{name:<8}right {right}, too few {fewer}, too many {more}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (mclust, factanal, hmmlearn, scaling, selection)}
    for name in sys.argv[1:] or parts:
        parts[name]()
