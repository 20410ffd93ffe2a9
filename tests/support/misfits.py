"""Simulated data sets, each with a model that is true of it or that misfits in a known way."""

import numpy as np
from scipy.special import expit
from support.program import run_json
from support.tables import write

COUNTS = "poisson(y ~ x)"


def with_x(draw, n):
    def simulate(rng):
        x = rng.normal(size=n)
        return {"y": draw(rng, x), "x": x}

    return simulate


def in_groups(draw, sizes, sd):
    def simulate(rng):
        g = np.repeat(np.arange(len(sizes)), sizes)
        x = rng.normal(size=len(g))
        return {"y": draw(rng, x / 2 + sd * rng.normal(size=len(sizes))[g]), "x": x, "g": g}

    return simulate


def normal(rng, mean):
    return mean + rng.normal(size=len(mean))


def poisson(rng, x):
    return rng.poisson(np.exp(1 + x / 2))


def negative_binomial(rng, x):
    return rng.poisson(np.exp(1 + x / 2) * rng.gamma(2, 1 / 2, len(x)))


def autoregressive(rng, x):
    noise = rng.normal(size=len(x))
    for t in range(1, len(x)):
        noise[t] += 0.5 * noise[t - 1]
    return x + noise


def wide(rng):
    x = rng.normal(size=(15, 60))
    return {"y": x.sum(0) / 2 + rng.normal(size=60), **{f"x{j}": x[j] for j in range(15)}}


def two_states(rng):
    state = np.cumsum(rng.uniform(size=200) < 0.1) % 2
    return {"y": rng.poisson(np.where(state, 12, 4))}


def one_factor(rng):
    score = rng.normal(size=120)
    return {name: score + rng.normal(size=120) for name in "abcd"}


TRUE = {
    "normal, 20 rows": ("y ~ x", with_x(normal, 20)),
    "normal": ("y ~ x", with_x(normal, 200)),
    "normal, 5,000 rows": ("y ~ x", with_x(normal, 5000)),
    "normal, 15 predictors of 60 rows": ("y ~ .", wide),
    "Student": (
        "regression(y ~ x, family=student)",
        with_x(lambda rng, x: x + rng.standard_t(3, len(x)), 200),
    ),
    "lognormal": ("log(y) ~ x", with_x(lambda rng, x: np.exp(normal(rng, x)), 200)),
    "Poisson": (COUNTS, with_x(poisson, 200)),
    "rare counts": (COUNTS, with_x(lambda rng, x: rng.poisson(np.exp(x - 2)), 200)),
    "negative binomial": (
        "regression(y ~ x, family=negative_binomial)",
        with_x(negative_binomial, 200),
    ),
    "logistic": ("logistic(y ~ x)", with_x(lambda rng, x: rng.binomial(1, expit(x)), 200)),
    "groups of two": ("y ~ x + (1 | g)", in_groups(normal, [2] * 60, 2)),
    "uneven groups": ("y ~ x + (1 | g)", in_groups(normal, [1, 1, 2, 12] * 12, 1)),
    "counts in groups": (
        "poisson(y ~ x + (1 | g))",
        in_groups(lambda rng, eta: rng.poisson(np.exp(1 + eta)), [5] * 30, 0.7),
    ),
    "mixture": (
        "mixture(y, k=2)",
        lambda rng: {"y": normal(rng, 4 * rng.binomial(1, 0.3, 150))},
    ),
    "hidden Markov": ("hmm(y, states=2, family=poisson)", two_states),
    "factor": ("factor(., k=1)", one_factor),
}

# Each with the check that must name it.
MISFITS = {
    "overdispersion": (COUNTS, with_x(negative_binomial, 200), "spread"),
    "excess zeros": (
        COUNTS,
        with_x(lambda rng, x: poisson(rng, x) * rng.binomial(1, 0.8, len(x)), 200),
        "zeros",
    ),
    "heavy tails": ("y ~ x", with_x(lambda rng, x: x + rng.standard_t(3, len(x)), 200), "tails"),
    "serial dependence": ("y ~ x", with_x(autoregressive, 200), "serial"),
    "skewness": ("y ~ x", with_x(lambda rng, x: x + rng.exponential(size=len(x)), 200), "pit"),
}


def failed_checks(folder, spec, simulate, seed):
    """The names of those that find a misfit in one data set."""
    path = write(folder / f"{seed}.csv", **simulate(np.random.default_rng(seed)))
    arguments = ["--criteria", "prediction", "--repair", "none", "--threads", 1, "--seed", seed]
    model = run_json("compare", path, spec, *arguments)["models"][0]
    failed = {check["name"] for check in model["checks"] if check["misfit"]}
    assert bool(failed) == (model["misfit"] is not None)
    return failed
