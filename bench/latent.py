"""Mixtures, factor models and hidden Markov models beside mclust, factanal and hmmlearn."""

import tempfile
from pathlib import Path

import numpy as np
from results import Headline, Results, Table, benchmark, codes, figure, saving
from running import (
    ROOT,
    RSCRIPT,
    SHARED,
    Array,
    Columns,
    Usage,
    columns,
    measure,
    median_run,
    sized,
    timed,
    tokui,
    typical,
    typical_in_r,
    write_csv,
)

IN_R = ROOT / "bench" / "mclust.R"
IRIS = "Sepal.Length + Sepal.Width + Petal.Length + Petal.Width"
ITEMS = [f"{scale}{number}" for scale in "ACENO" for number in range(1, 6)]
TABLES, MAX_CLUSTERS = 80, 8


def series(steps: int) -> Columns:
    """Three states with means two sds apart, each of which lasts ten steps on average."""
    random = np.random.default_rng(steps)
    jumps = random.choice(3, steps, p=[0.9, 0.05, 0.05])
    return {"y": random.normal(2.0 * (np.cumsum(jumps) % 3))}


def wine(folder: Path) -> Path:
    from sklearn.datasets import load_wine

    x = load_wine().data
    return write_csv(folder / "wine.csv", columns("x", (x - x.mean(0)) / x.std(0, ddof=1)))


def questionnaire(folder: Path) -> tuple[str, Path]:
    if (path := SHARED / "data" / "bfi.csv").exists():
        return "bfi, 25 items with missing cells", path
    random = np.random.default_rng(1)
    loadings = np.kron(np.eye(5), np.full(5, 0.7))
    answers = random.normal(random.normal(size=(2800, 5)) @ loadings, 0.7)
    table: Columns = {item: answers[:, j] for j, item in enumerate(ITEMS)}
    return "25 simulated items", write_csv(folder / "items.csv", table)


def hmmlearn(table: Columns) -> float:
    from hmmlearn.hmm import GaussianHMM

    def fit(seed: int) -> Usage:
        return timed(lambda: GaussianHMM(3, random_state=seed).fit(table["y"][:, None]))[1]

    return median_run(fit).seconds


def beside(label: str, ours: Usage, peer: str, theirs: float) -> list[str]:
    error = max(model["mcse_free_energy"] for model in ours.models)
    own = [*map(figure, (ours.seconds, ours.megabytes, error)), codes(ours.warnings)]
    return [label, *own, f"{peer}, {figure(theirs)}", saving(theirs / ours.seconds)]


@benchmark(minutes=1.5)
def latent() -> Results:
    rows, ratios = [], []
    with tempfile.TemporaryDirectory() as folder:
        for label, path, names in (
            ("iris", ROOT / "examples" / "iris.csv", IRIS),
            ("faithful", ROOT / "examples" / "faithful.csv", "."),
            ("wine, 13 columns", wine(Path(folder)), "."),
        ):
            ours = typical("compare", path, f"mixture({names}, k=1:{sized(4, 2)})")
            theirs = typical_in_r(IN_R, "mclust", path)
            rows.append(beside(label, ours, "mclust", theirs))
            ratios.append(theirs / ours.seconds)
        label, path = questionnaire(Path(folder))
        ours = typical("compare", path, f"factor({' + '.join(ITEMS)}, k={sized('3:7', '1')})")
        rows.append(beside(label, ours, "`factanal`", typical_in_r(IN_R, "factanal", path)))
    steps = sized(100_000, 1000)
    table = series(steps)
    ours = typical("compare", table, "hmm(y, states=3)")
    rows.append(beside(f"{steps:,} simulated steps", ours, "hmmlearn", hmmlearn(table)))
    header = ["data", "tokui's seconds", "MB", "largest error of F", "warnings"]
    yield Table([*header, "the peer's seconds", "tokui's cost"], rows)
    yield Headline(
        "comparing four mixtures of several columns", "mclust's search by BIC", saving(*ratios)
    )


def tilted_clusters(seed: int, width: int, count: int, rows: int) -> Array:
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


def simulated(seed: int) -> tuple[int, Array]:
    random = np.random.default_rng([seed, 0])
    width, count = int(random.integers(2, 16)), 1 + seed % MAX_CLUSTERS
    return count, tilted_clusters(seed, width, count, count * int(random.integers(40, 101)))


def choices(path: Path) -> list[int]:
    """Those of F, sBIC and mclust, each among 1 to 9 clusters."""
    short = ("--criteria", "evidence,theory", "--precision", 0.5, "--budget", 32, "--warmup", 32)
    models = tokui("compare", path, "mixture(., k=1:9)", *short, "--check", "none").models
    ours = [
        1 + int(np.argmin([np.inf if model[key] is None else model[key] for model in models]))
        for key in ("free_energy", "sbic")
    ]
    return [*ours, int(measure(RSCRIPT, IN_R, "mclust", path).output.split()[1])]


@benchmark(minutes=10)
def clusters() -> Results:
    misses = []
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(sized(TABLES, 1)):
            count, table = simulated(seed)
            path = write_csv(Path(folder) / "table.csv", columns("x", table), digits=6)
            misses.append(np.sign(np.array(choices(path)) - count))
    yield Table(
        [f"of {len(misses)} tables", "the true number", "too few", "too many"],
        [
            [name, *(np.sum(own == sign) for sign in (0, -1, 1))]
            for name, own in zip(("F", "sBIC", "mclust's BIC"), np.array(misses).T, strict=True)
        ],
    )
