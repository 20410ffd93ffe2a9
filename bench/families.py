"""The families: how often each criterion finds the true size, their times, and their samplers.

python3 bench/families.py [selection] [times] [million] [samplers] [watanabe]
"""

import sys
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from running import Array, columns, tokui

Table = dict[str, Array]
Random = np.random.Generator
CRITERIA = ["free_energy", "wbic", "sbic", "bic", "aic", "cv_loss", "waic_loss"]


def clusters(random: Random, n: int) -> Table:
    return {"y": random.normal(random.choice([-3.5, 0, 3.5], n, p=[0.3, 0.4, 0.3]))}


def plane_clusters(random: Random, n: int) -> Table:
    centres = np.array([[0, 0], [4, 1], [1, 5]])
    return columns("y", random.normal(centres[random.integers(3, size=n)]))


def low_rank(random: Random, n: int) -> Table:
    left, right = (np.linalg.qr(random.normal(size=(6, 6)))[0][:, :3] for _ in range(2))
    x = random.normal(size=(n, 6))
    return columns("x", x) | columns("y", random.normal(x @ left * [1.4, 1, 0.6] @ right.T))


def factors(random: Random, n: int) -> Table:
    loadings = np.array([[0.9, 0.9, 0.9, 0.6, 0.6, 0.6], [0, 0, 0, 0.7, 0.7, 0.7]])
    return columns("y", random.normal(random.normal(size=(n, 2)) @ loadings, 0.8))


def classes(random: Random, n: int) -> Table:
    chances = np.array([[0.1] * 6, [0.9] * 6, [0.1] * 3 + [0.9] * 3])[random.integers(3, size=n)]
    return columns("y", (random.uniform(size=(n, 6)) < chances).astype(np.float64))


def regimes(random: Random, n: int) -> Table:
    state = np.cumsum(random.uniform(size=n) < 0.1) % 2
    return {"y": random.poisson(np.where(state, 12, 5)).astype(np.float64)}


def regression(draw: Callable[[Random, Array], ArrayLike]) -> Callable[[Random, int], Table]:
    def make(random: Random, n: int) -> Table:
        x = random.normal(size=(n, 3))
        return columns("x", x) | {
            "y": np.asarray(draw(random, np.dot(x, [1, -0.5, 0])), np.float64)
        }

    return make


def selection(repeats: int = 20) -> None:
    studies = [
        (clusters, 100, "mixture(y, k=1:4)", 2),
        (low_rank, 50, "reduced_rank(. ~ x1 + x2 + x3 + x4 + x5 + x6, rank=0:5)", 3),
        (factors, 100, "factor(., k=0:3)", 2),
    ]
    print(f"of {repeats} data sets, those where the true size wins:\n{'':14}", *CRITERIA)
    for make, n, spec, true_index in studies:
        random, wins = np.random.default_rng(1), np.zeros(len(CRITERIA), dtype=int)
        for _ in range(repeats):
            models = tokui("compare", make(random, n), spec, "--budget", 250).models
            scores = np.array([[model[key] for key in CRITERIA] for model in models], dtype=float)
            wins += np.argmin(np.nan_to_num(scores, nan=np.inf), axis=0) == true_index
        cells = (f"{count:{len(key)}d}" for count, key in zip(wins, CRITERIA, strict=True))
        print(f"{spec.split('(')[0]:<14}", *cells, flush=True)


FAMILIES: list[tuple[Callable[[Random, int], Table], str]] = [
    (clusters, "mixture(y, k=3)"),
    (plane_clusters, "mixture(., k=3)"),
    (regimes, "mixture(y, k=2, family=poisson)"),
    (classes, "latent_class(., k=3)"),
    (low_rank, "reduced_rank(. ~ x1 + x2 + x3 + x4 + x5 + x6, rank=3)"),
    (factors, "factor(., k=2)"),
    (regimes, "hmm(y, states=2, family=poisson)"),
    (
        regression(lambda random, mean: random.normal(np.tanh(mean), 0.3)),
        "network(y ~ ., hidden=2)",
    ),
    (regression(lambda random, mean: random.normal(mean)), "linear(y ~ .)"),
    (regression(lambda random, mean: random.logistic(mean) > 0), "logistic(y ~ .)"),
    (regression(lambda random, mean: random.poisson(np.exp(mean))), "poisson(y ~ .)"),
]


def times() -> None:
    print("CPU seconds of compare at n = 100 and 1,000")
    for make, spec in FAMILIES:
        runs = [tokui("compare", make(np.random.default_rng(1), n), spec) for n in (100, 1000)]
        codes = {warning["code"] for run in runs for warning in run.models[0]["warnings"]}
        print(f"{spec[:34]:<35}", *(f"{run.seconds:7.2f}" for run in runs), *codes, flush=True)


MODEL_FILE = """param a ~ normal(0, 5)
param b[3] ~ normal(0, 5)
param s ~ half_cauchy(1)
y ~ student_t(5, a + [x1, x2, x3] * b, s)
"""


def million() -> None:
    """The other families run a ladder over every row, which takes hours."""
    print("CPU seconds and megabytes of compare at n = 1,000,000")
    quick = [FAMILIES[place] for place in (0, 2, 3, 4, 5, 8, 9, 10)]
    for make, spec in [*quick, (FAMILIES[8][0], MODEL_FILE)]:
        run = tokui("compare", make(np.random.default_rng(1), 10**6), spec)
        codes = {warning["code"] for warning in run.models[0]["warnings"]}
        print(f"{spec[:22]:<23}{run.seconds:7.1f}{run.megabytes:6.0f}", *codes, flush=True)


def samplers() -> None:
    """One component to spare, as in most candidates of a sweep, and none."""
    print("effective draws of the log density a CPU second in fit, at n = 200\n", 36 * " ", end="")
    print("   nuts    gibbs langevin")
    for make, spec in FAMILIES[:5]:
        size = int(next(symbol for symbol in spec.split("=")[1] if symbol.isdigit()))
        for model in (spec, spec.replace(f"={size}", f"={size + 1}")):
            data = make(np.random.default_rng(1), 200)
            runs = [
                tokui("fit", data, model, "--sampler", s) for s in ("nuts", "gibbs", "langevin")
            ]
            rates = (f"{run.models[0]['ess_bulk'] / run.seconds:8.0f}" for run in runs)
            print(f"{model.replace('x1 + x2 + x3 + x4 + x5 + x6', 'x'):<36}", *rates, flush=True)


def watanabe(repeats: int = 10) -> None:
    """Watanabe 2013: the true rank is 3, and lambda is 13.5, 15, 16 and 17 for ranks 3 to 6."""
    spec = "reduced_rank(. ~ x1 + x2 + x3 + x4 + x5 + x6, rank=1:6, noise_sd=0.1, prior_sd=10"
    random, rows = np.random.default_rng(1), []
    for _ in range(repeats):
        x = random.normal(0, 3, (500, 6))
        mean = x @ random.normal(0, 0.2, (6, 3)) @ random.normal(0, 0.2, (3, 6))
        data = columns("x", x) | columns("y", random.normal(mean, 0.1))
        models = tokui("compare", data, spec + ", intercept=false)", "--budget", 200).models
        rows.append([[m[key] for m in models] for key in ("wbic", "free_energy", "lambda_hat")])
    found = np.array(rows)
    print(f"rank 3 wins, of {repeats}, by WBIC and by F:", *np.sum(found[:, :2].argmin(2) == 2, 0))
    print("mean estimate of lambda, ranks 3 to 6:", found[:, 2, 2:].mean(0).round(2))


if __name__ == "__main__":
    parts: list[Callable[[], None]] = [selection, times, million, samplers, watanabe]
    for part in parts:
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
