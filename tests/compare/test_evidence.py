"""Each family's free energy on a small case, against enumeration or quadrature."""

import numpy as np
import pytest
from scipy import special, stats
from support.enumeration import (
    binomial,
    chained,
    enumerate_labels,
    known_spread,
    log_dirichlet,
    mixed,
    poisson,
    wishart,
)
from support.program import run_json
from support.tables import assert_within_error, read_draws, write

COUNTS = np.array([0, 7, 1, 9, 2, 8, 1, 0, 6])
POINTS = np.array([[0.1, 1], [0.5, 1.7], [-0.4, 0.2], [4, -2], [4.6, -1.1], [3.1, -2.2], [0, 1.4]])


def check(data, spec, truth, *options):
    (model,) = run_json("compare", data, spec, *options)["models"]
    assert_within_error(model, "free_energy", truth)
    return model


@pytest.mark.parametrize("sampler", ["nuts", "gibbs"])
@pytest.mark.parametrize(
    "options, marginal",
    [("family=poisson, shape=2, mean=3", poisson), ("family=binomial, trials=10", binomial)],
)
def test_mixtures_of_counts(tmp_path, options, marginal, sampler):
    truth = enumerate_labels(COUNTS, marginal, mixed(0.6))
    spec = f"mixture(y, k=2, alpha=0.6, {options})"
    check(write(tmp_path / "d.csv", y=COUNTS), spec, truth, "--sampler", sampler)


@pytest.mark.parametrize("sampler", ["auto", "nuts", "gibbs"])
@pytest.mark.parametrize("form", ["full", "diagonal", "known", "one column", "one known"])
def test_normal_mixtures(tmp_path, form, sampler):
    """In so few rows, the default guess at a class's covariance is a quarter of the data's."""
    x = POINTS[:, :1] if form.startswith("one") else POINTS
    scatter = np.diag(x.var(0) / 2)
    options, marginal = {
        "full": ("covariance=full", wishart(0.8 * 4 * np.cov(x.T, bias=True) / 4, 4)),
        "diagonal": (
            "covariance=diagonal",
            lambda x: sum(wishart(scatter[[j]][:, [j]], 2)(x[:, [j]]) for j in range(2)),
        ),
        "known": ("sd=1.5", known_spread),
        "one column": ("shape=1", wishart(scatter, 2)),
        "one known": ("sd=1.5", known_spread),
    }[form]
    data = write(tmp_path / "d.csv", **dict(zip("ab", x.T, strict=False)))
    truth = enumerate_labels(x - x.mean(0), marginal, mixed(1))
    check(data, f"mixture(., k=2, kappa=0.2, {options})", truth, "--sampler", sampler)


@pytest.mark.parametrize("sampler", ["nuts", "gibbs"])
def test_latent_classes(tmp_path, sampler):
    rows = np.array([[0, 0, 0]] * 3 + [[1, 1, 2]] * 3 + [[0, 1, 1], [1, 1, 1], [0, 0, 0]])
    words = np.array(["low", "mid", "top"])[rows[:, 2]]
    data = write(tmp_path / "d.csv", a=rows[:, 0], b=rows[:, 1], c=words)

    def marginal(x):
        return sum(log_dirichlet(np.bincount(x[:, j], minlength=2 + j // 2), 1) for j in range(3))

    truth = enumerate_labels(rows, marginal, mixed(1))
    check(data, "latent_class(., k=2)", truth, "--sampler", sampler)


@pytest.mark.parametrize("initial", ["stationary", "uniform"])
def test_hidden_markov_models(tmp_path, initial):
    spec = f"hmm(y, states=2, family=poisson, shape=2, mean=3, initial={initial})"
    check(
        write(tmp_path / "d.csv", y=COUNTS),
        spec,
        enumerate_labels(COUNTS, poisson, chained(initial)),
    )


def test_a_series_row_is_judged_given_all_the_others(tmp_path):
    y = np.tile(COUNTS, 12)
    spec, out = "hmm(y, states=2, family=poisson)", tmp_path / "draws.csv"
    run_json("fit", write(tmp_path / "d.csv", y=y), spec, "--draws", out, "--iterations", 20)
    draw = {name: values[5] for name, values in read_draws(out).items()}
    moves = np.array([[draw[f"transition.{i}.{j}"] for j in (1, 2)] for i in (1, 2)])
    emissions = stats.poisson.pmf(y[:, None], [draw["rate.1"], draw["rate.2"]])

    def likelihood(skipped):
        law = np.array([moves[1, 0], moves[0, 1]]) / (moves[1, 0] + moves[0, 1])
        for t, emission in enumerate(emissions):
            law = (law if t == skipped else law * emission) @ moves
        return np.log(law.sum())

    want = [likelihood(None) - likelihood(t) for t in range(len(y))]
    assert [draw[f"log_lik.{t + 1}"] for t in range(len(y))] == pytest.approx(want, abs=1e-9)


def normal_grid(dim, count, sd):
    """Points of an even grid and their log weights under N(0, sd^2 I)."""
    axis = np.linspace(-6 * sd, 6 * sd, count)
    points = np.stack(np.meshgrid(*[axis] * dim), -1).reshape(-1, dim)
    return points, stats.norm.logpdf(points, scale=sd).sum(1) + dim * np.log(axis[1] - axis[0])


@pytest.mark.parametrize("sampler", ["nuts", "gibbs"])
@pytest.mark.parametrize("rank", [1, 2])
def test_reduced_rank(tmp_path, rank, sampler):
    """With one input, B and the intercepts integrate out, and only the length of A matters."""
    rng = np.random.default_rng(1)
    x = rng.normal(1, 1, 12)
    y = np.outer(x, [1, -0.5, 0]) + rng.normal(0, 0.7, (12, 3))
    length = np.linspace(0, 14, 2801)[1::2]
    terms = stats.chi.logpdf(length, rank, scale=2) + np.log(0.01)
    for at, a in enumerate(length):
        cover = 0.49 * np.eye(12) + 4 * (a * a * np.outer(x, x) + 1)
        terms[at] += stats.multivariate_normal.logpdf(y.T, cov=cover).sum()
    data = write(tmp_path / "d.csv", x=x, u=y[:, 0], v=y[:, 1], w=y[:, 2])
    spec = f"reduced_rank(u + v + w ~ x, rank={rank}, noise_sd=0.7, prior_sd=2)"
    check(data, spec, -special.logsumexp(terms), "--sampler", sampler)


def test_factor_analysis(tmp_path):
    """Plain Monte Carlo over the prior, on rows few enough for that to be sharp."""
    x, rng, count = POINTS[:5], np.random.default_rng(2), 400_000
    loadings, means = rng.normal(0, 0.7, (2, count)), rng.normal(size=(2, count))
    a, b = loadings**2 + 0.1 / rng.exponential(size=(2, count))
    c = loadings.prod(0)
    terms = -5 * (np.log(2 * np.pi) + np.log(a * b - c * c) / 2 + np.log(x.std(0)).sum())
    for row in stats.zscore(x):
        u, v = row[:, None] - means
        terms -= (b * u * u - 2 * c * u * v + a * v * v) / (2 * (a * b - c * c))
    (model,) = run_json(
        "compare", write(tmp_path / "d.csv", a=x[:, 0], b=x[:, 1]), "factor(., k=1)"
    )["models"]
    chances = np.exp(terms)
    error = chances.std() / chances.mean() / np.sqrt(count)
    assert_within_error(model, "free_energy", -np.log(chances.mean()), error)


@pytest.mark.parametrize("family", ["logistic", "poisson", "linear", "network"])
def test_regressions(tmp_path, family):
    x = np.linspace(-1, 2, 9)
    y = (COUNTS > 1).astype(int) if family == "logistic" else COUNTS
    w, log_prior = normal_grid(2, 400, 1.5)
    line = w[:, :1] + w[:, 1:] * x
    options, terms = {
        "logistic": ("", y * line - np.logaddexp(0, line)),
        "poisson": ("", stats.poisson.logpmf(y, np.exp(line))),
        "linear": (", noise_sd=3", stats.norm.logpdf(y, line, 3)),
        "network": (
            ", noise_sd=3, hidden=1, bias=false",
            stats.norm.logpdf(y, w[:, :1] * np.tanh(w[:, 1:] * x), 3),
        ),
    }[family]
    truth = -special.logsumexp(terms.sum(1) + log_prior)
    check(write(tmp_path / "d.csv", x=x, y=y), f"{family}(y ~ x, prior_sd=1.5{options})", truth)
