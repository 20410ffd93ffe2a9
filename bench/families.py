"""The families: their time as rows grow, their moves, and which criteria find their true size."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from results import Results, Table, benchmark, codes, figure
from running import Array, Columns, columns, sized, tokui, write_csv

Random = np.random.Generator
Maker = Callable[[Random, int], Columns]
CRITERIA = {"free_energy": "F", "wbic": "WBIC", "sbic": "sBIC", "bic": "BIC", "aic": "AIC"}
CRITERIA |= {"cv_loss": "C", "waic_loss": "WAIC"}
SIX_INPUTS = ". ~ x1 + x2 + x3 + x4 + x5 + x6"


def clusters(random: Random, n: int) -> Columns:
    return {"y": random.normal(random.choice([-3.5, 0, 3.5], n, p=[0.3, 0.4, 0.3]))}


def plane_clusters(random: Random, n: int) -> Columns:
    centres = np.array([[0, 0], [4, 1], [1, 5]])
    return columns("y", random.normal(centres[random.integers(3, size=n)]))


def low_rank(random: Random, n: int) -> Columns:
    left, right = (np.linalg.qr(random.normal(size=(6, 6)))[0][:, :3] for _ in range(2))
    x = random.normal(size=(n, 6))
    return columns("x", x) | columns("y", random.normal(x @ left * [1.4, 1, 0.6] @ right.T))


def factors(random: Random, n: int) -> Columns:
    loadings = np.array([[0.9, 0.9, 0.9, 0.6, 0.6, 0.6], [0, 0, 0, 0.7, 0.7, 0.7]])
    return columns("y", random.normal(random.normal(size=(n, 2)) @ loadings, 0.8))


def classes(random: Random, n: int) -> Columns:
    chances = np.array([[0.1] * 6, [0.9] * 6, [0.1] * 3 + [0.9] * 3])[random.integers(3, size=n)]
    return columns("y", (random.uniform(size=(n, 6)) < chances).astype(np.float64))


def regimes(random: Random, n: int) -> Columns:
    state = np.cumsum(random.uniform(size=n) < 0.1) % 2
    return {"y": random.poisson(np.where(state, 12, 5)).astype(np.float64)}


def regression(draw: Callable[[Random, Array], ArrayLike]) -> Maker:
    def make(random: Random, n: int) -> Columns:
        x = random.normal(size=(n, 3))
        return columns("x", x) | {
            "y": np.asarray(draw(random, np.dot(x, [1, -0.5, 0])), np.float64)
        }

    return make


linear = regression(lambda random, mean: random.normal(mean))
saturating = regression(lambda random, mean: random.normal(np.tanh(mean), 0.3))
binary = regression(lambda random, mean: random.logistic(mean) > 0)
counts = regression(lambda random, mean: random.poisson(np.exp(mean)))
MODEL_FILE = """param a ~ normal(0, 5)
param b[3] ~ normal(0, 5)
param s ~ half_cauchy(1)
y ~ student_t(5, a + [x1, x2, x3] * b, s)
"""
ROWS = [100, 1000, 10_000, 100_000, 1_000_000]
# The data, the spec with {} for its size, the true size, and the most rows to try.
FAMILIES: dict[str, tuple[Maker, str, int, int]] = {
    "`mixture`, 3 normals in one column": (clusters, "mixture(y, k={})", 3, 10**6),
    "`mixture`, 3 normals in two columns": (plane_clusters, "mixture(., k={})", 3, 10**5),
    "`mixture`, 2 Poisson components": (regimes, "mixture(y, k={}, family=poisson)", 2, 10**6),
    "`latent_class`, 3 classes of 6 items": (classes, "latent_class(., k={})", 3, 10**6),
    "`reduced_rank`, 6 × 6 of rank 3": (
        low_rank,
        f"reduced_rank({SIX_INPUTS}, rank={{}})",
        3,
        10**5,
    ),
    "`factor`, 2 factors of 6 columns": (factors, "factor(., k={})", 2, 10**6),
    "`hmm`, 2 Poisson states": (regimes, "hmm(y, states={}, family=poisson)", 2, 10**5),
    "`network`, 2 units on 3 inputs": (saturating, "network(y ~ ., hidden={})", 2, 1000),
    "`linear`, 3 predictors": (linear, "linear(y ~ .)", 0, 10**6),
    "`logistic`": (binary, "logistic(y ~ .)", 0, 10**6),
    "`poisson`": (counts, "poisson(y ~ .)", 0, 10**6),
    "a model file: regression with Student's t": (linear, MODEL_FILE, 0, 10**6),
}
WITH_GIBBS = 5  # the first so many


@benchmark(minutes=5)
def rows() -> Results:
    sizes, lines = sized(ROWS, ROWS[:1]), []
    for label, (make, spec, size, most) in FAMILIES.items():
        tables = (make(np.random.default_rng(1), n) for n in sizes if n <= most)
        runs = [tokui("compare", table, spec.format(size)) for table in tables]
        seconds = [figure(run.seconds) for run in runs] + [""] * (len(sizes) - len(runs))
        warnings = codes({code for run in runs for code in run.warnings})
        lines.append([label, *seconds, figure(runs[-1].megabytes), warnings])
    yield Table(
        ["seconds, by rows", *(f"{n:,}" for n in sizes), "MB at the most rows", "warnings"], lines
    )


@benchmark(minutes=0.1)
def reading() -> Results:
    n = sized(10**6, 1000)
    table = columns("x", np.random.default_rng(1).normal(size=(n, 10)))
    with tempfile.TemporaryDirectory() as folder:
        path = write_csv(Path(folder) / "table.csv", table, digits=6)
        run = tokui("compare", path, "linear(x1 ~ x2)", "--criteria", "evidence", "--check", "none")
        cells = map(figure, (path.stat().st_size / 1e6, run.seconds, run.megabytes))
    yield Table(["rows", "the file's MB", "seconds", "peak MB"], [[f"{n:,}", *cells]])


@benchmark(minutes=0.5)
def moves() -> Results:
    samplers, lines = ("nuts", "gibbs", "langevin"), []
    for label, (make, spec, size, _) in list(FAMILIES.items())[: sized(WITH_GIBBS, 1)]:
        data, cells = make(np.random.default_rng(1), 200), []
        for sampler in samplers:
            runs = (
                tokui("fit", data, spec.format(k), "--sampler", sampler) for k in (size, size + 1)
            )
            cells.append(
                " / ".join(figure(run.models[0]["ess_bulk"] / run.seconds) for run in runs)
            )
        lines.append([label, *cells])
    yield Table(["effective draws a second", *(f"`{name}`" for name in samplers)], lines)


@benchmark(minutes=2.7)
def true_size() -> Results:
    studies = {
        "3 normals, 3.5 sd apart": (clusters, 100, "mixture(y, k=1:4)", 2),
        "rank 3 of 6 × 6, the third direction faint": (
            low_rank,
            50,
            f"reduced_rank({SIX_INPUTS}, rank=0:5)",
            3,
        ),
        "2 factors of 6 columns": (factors, 100, "factor(., k=0:3)", 2),
    }
    repeats, lines = sized(20, 1), []
    for label, (make, n, spec, true_index) in studies.items():
        random, wins = np.random.default_rng(1), np.zeros(len(CRITERIA), dtype=int)
        for _ in range(repeats):
            models = tokui(
                "compare", make(random, n), spec, "--budget", 250, "--check", "none"
            ).models
            scores = np.array([[model[key] for key in CRITERIA] for model in models], dtype=float)
            wins += np.argmin(np.nan_to_num(scores, nan=np.inf), axis=0) == true_index
        lines.append([label, n, *wins])
    yield Table([f"of {repeats} data sets", "n", *CRITERIA.values()], lines)


@benchmark(minutes=0.7)
def watanabe() -> Results:
    """The experiment of Watanabe (2013)."""
    spec = f"reduced_rank({SIX_INPUTS}, rank=1:6, noise_sd=0.1, prior_sd=10, intercept=false)"
    random, repeats, estimates = np.random.default_rng(1), sized(10, 1), []
    for _ in range(repeats):
        x = random.normal(0, 3, (500, 6))
        mean = x @ random.normal(0, 0.2, (6, 3)) @ random.normal(0, 0.2, (3, 6))
        data = columns("x", x) | columns("y", random.normal(mean, 0.1))
        models = tokui(
            "compare", data, spec, "--budget", 200, "--criteria", "evidence,theory"
        ).models
        estimates.append(
            [[m[key] for m in models] for key in ("wbic", "free_energy", "lambda_hat")]
        )
    wbic, energy, lambdas = np.array(estimates).transpose(1, 0, 2)
    yield Table(
        ["rank", *range(1, 7)],
        [
            [f"chosen by WBIC, of {repeats}", *np.bincount(wbic.argmin(1), minlength=6)],
            ["chosen by F", *np.bincount(energy.argmin(1), minlength=6)],
            ["mean estimate of λ", "", "", *(f"{value:.2f}" for value in lambdas.mean(0)[2:])],
            ["λ in theory", "", "", 13.5, 15, 16, 17],
        ],
    )
