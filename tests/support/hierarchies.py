"""Simulated hierarchical data, with answers from grids over the few population parameters."""

import functools
from collections import namedtuple

import numpy as np
from scipy import special, stats
from support.tables import write

Case = namedtuple("Case", "columns model truth")

NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(80)
LOG_WEIGHTS = np.log(WEIGHTS / WEIGHTS.sum())


def files_of(case, folder):
    (folder / "m.model").write_text(case.model)
    return write(folder / "d.csv", **case.columns), folder / "m.model"


def grid_of(*ranges):
    """The points, one array a coordinate, and the log of a cell's volume."""
    axes = [np.linspace(*each) for each in ranges]
    points = [axis.ravel() for axis in np.meshgrid(*axes, indexing="ij")]
    return points, sum(np.log(axis[1] - axis[0]) for axis in axes)


def log_scale_prior(log_sd, scale):
    return stats.halfnorm.logpdf(np.exp(log_sd), scale=scale) + log_sd


def criteria_of(log_prior, log_lik, n):
    beta = 1 / np.log(n)
    tempered = special.softmax(log_prior + beta * log_lik)
    wbic = -tempered @ log_lik
    return {
        "free_energy": -special.logsumexp(log_prior + log_lik),
        "wbic": wbic,
        "lambda_hat": beta**2 * tempered @ (log_lik + wbic) ** 2,
    }


def summaries_of(log_posterior, **parameters):
    weights = special.softmax(log_posterior)
    means = {name: weights @ values for name, values in parameters.items()}
    return {
        name: {"mean": means[name], "sd": np.sqrt(weights @ (values - means[name]) ** 2)}
        for name, values in parameters.items()
    }


def one_factor(y, g, log_density, parameters, log_prior):
    """Every answer where row i has the density log_density(y[i], effect), on a grid by effects.
    Groups with the same responses share their integrals."""
    patterns, counts = np.unique(
        [np.sort(y[g == k]) for k in np.unique(g)], axis=0, return_counts=True
    )
    rows = {value: log_density(value) for value in np.unique(y)}

    def integral(values):
        return special.logsumexp(sum((rows[value] for value in values), LOG_WEIGHTS[None]), axis=1)

    groups = [integral(pattern) for pattern in patterns]
    log_lik = counts @ np.array(groups)
    joint = log_prior + log_lik

    def ratio(more, less):
        return special.logsumexp(joint + more) - special.logsumexp(joint + less)

    truth = criteria_of(log_prior, log_lik, len(y))
    truth.update(
        elpd_loo=0, elpd_kfold=0, elpd_group=0, parameters=summaries_of(joint, **parameters)
    )
    for pattern, count, own in zip(patterns, counts, groups, strict=True):
        truth["elpd_group"] += count * ratio(0, -own)
        for i, value in enumerate(pattern):
            truth["elpd_loo"] += count * ratio(0, integral(np.delete(pattern, i)) - own)
            truth["elpd_kfold"] += count * ratio(integral([value]) - own, -own)
    return truth


@functools.cache
def binary_fours():
    random = np.random.default_rng(1)
    g = np.repeat(np.arange(1000), 4)
    y = random.binomial(1, special.expit(-0.5 + 1.8 * random.normal(size=1000)[g]))
    (a, log_tau), volume = grid_of((-2.2, 1.2, 121), (-1, 1.8, 121))
    eta = a[:, None] + np.exp(log_tau)[:, None] * NODES
    return Case(
        {"y": y, "g": g},
        "param a ~ normal(0, 2)\nparam tau ~ half_normal(2)\nparam z[g] ~ normal(0, 1)\n"
        "y ~ bernoulli_logit(a + tau * z[g])\n",
        one_factor(
            y,
            g,
            lambda value: value * eta - np.logaddexp(0, eta),
            {"a": a, "tau": np.exp(log_tau)},
            stats.norm.logpdf(a, 0, 2) + log_scale_prior(log_tau, 2) + volume,
        ),
    )


@functools.cache
def few_groups():
    """Three groups say little of their spread. The effects are centred."""
    y, g = np.array([0, 1, 1, 2, 0, 3, 5, 2, 4, 3, 1, 0, 2, 2, 1]), np.repeat(np.arange(3), 5)
    (a, log_tau), volume = grid_of((-5, 5, 161), (-12, 1, 131))
    eta = a[:, None] + np.exp(log_tau)[:, None] * NODES
    return Case(
        {"y": y, "g": g},
        "param a ~ normal(0, 1)\nparam tau ~ half_normal(0.5)\nparam u[g] ~ normal(a, tau)\n"
        "y ~ poisson(exp(u[g]))\n",
        one_factor(
            y,
            g,
            lambda value: value * eta - np.exp(eta) - special.gammaln(value + 1),
            {"a": a, "tau": np.exp(log_tau)},
            stats.norm.logpdf(a) + log_scale_prior(log_tau, 0.5) + volume,
        ),
    )


@functools.cache
def no_spread():
    """The groups do not differ, so the posterior of their sd piles up at zero."""
    g = np.repeat(np.arange(60), 6)
    y = np.random.default_rng(2).binomial(1, 0.4, g.size)
    (a, log_tau), volume = grid_of((-2.5, 2, 121), (-13, 1.6, 147))
    eta = a[:, None] + np.exp(log_tau)[:, None] * NODES
    return Case(
        {"y": y, "g": g},
        "param a ~ normal(0, 2)\nparam tau ~ half_normal(1)\nparam u[g] ~ normal(0, tau)\n"
        "y ~ bernoulli_logit(a + u[g])\n",
        one_factor(
            y,
            g,
            lambda value: value * eta - np.logaddexp(0, eta),
            {"a": a, "tau": np.exp(log_tau)},
            stats.norm.logpdf(a, 0, 2) + log_scale_prior(log_tau, 1) + volume,
        ),
    )


def sampled_poisson_integral(y, design, random, draws=20000):
    """The log of the integral over standard normal coefficients, by Student's t about the mode."""
    u = np.zeros(design.shape[1])
    for _ in range(40):
        rate = np.exp(design @ u)
        curvature = np.eye(len(u)) + design.T @ (rate[:, None] * design)
        step = np.linalg.solve(curvature, design.T @ (y - rate) - u)
        u += step / max(1, abs(design @ step).max())
    proposal = stats.multivariate_t(u, np.linalg.inv(curvature), df=30, seed=random)
    points = proposal.rvs(draws)
    eta = points @ design.T
    log_lik = eta @ y - np.exp(eta).sum(1) - special.gammaln(y + 1).sum()
    log_ratios = log_lik + stats.norm.logpdf(points).sum(1) - proposal.logpdf(points)
    return special.logsumexp(log_ratios) - np.log(draws)


@functools.cache
def crossed_poisson():
    """Each point of the grid has its own draws, so the answer's error is under 0.001."""
    random = np.random.default_rng(3)
    g, h = np.repeat(np.arange(14), 6), np.tile(np.arange(6), 14)
    y = random.poisson(
        np.exp(0.7 + 0.7 * random.normal(size=14)[g] + 0.6 * random.normal(size=6)[h])
    )
    (first, second), volume = grid_of((-2.4, 1, 18), (-4, 1.6, 25))
    log_lik = [
        sampled_poisson_integral(
            y, np.c_[np.full(84, 2), s * np.eye(14)[g], t * np.eye(6)[h]], random
        )
        for s, t in zip(np.exp(first), np.exp(second), strict=True)
    ]
    joint = log_lik + log_scale_prior(first, 1) + log_scale_prior(second, 1) + volume
    return Case(
        {"y": y, "g": g, "h": h},
        "param a ~ normal(0, 2)\nparam s, t ~ half_normal(1)\nparam z[g], w[h] ~ normal(0, 1)\n"
        "y ~ poisson(exp(a + s * z[g] + t * w[h]))\n",
        {
            "free_energy": -special.logsumexp(joint),
            "parameters": summaries_of(joint, s=np.exp(first), t=np.exp(second)),
        },
    )


def normal_truth(y, first, second, mixed):
    """For y ~ N(0, I + s^2 first + t^2 second + s t mixed), with half-normal priors on s and t."""
    (log_s, log_t), volume = grid_of((-9, 1.8, 55), (-9, 1.8, 55))
    log_lik, left_out = [], []
    for s, t in zip(np.exp(log_s), np.exp(log_t), strict=True):
        precision = np.linalg.inv(np.eye(len(y)) + s**2 * first + t**2 * second + s * t * mixed)
        scores, diagonal = precision @ y, np.diag(precision)
        log_lik.append((np.linalg.slogdet(precision / (2 * np.pi))[1] - y @ scores) / 2)
        left_out.append(stats.norm.logpdf(scores / diagonal, 0, diagonal**-0.5))
    log_prior = log_scale_prior(log_s, 1) + log_scale_prior(log_t, 1) + volume
    joint = log_prior + log_lik
    return {
        **criteria_of(log_prior, np.array(log_lik), len(y)),
        "elpd_loo": np.sum(
            special.logsumexp(joint) - special.logsumexp(joint[:, None] - left_out, axis=0)
        ),
        "parameters": summaries_of(joint, s=np.exp(log_s), t=np.exp(log_t)),
    }


NORMAL_FORMS = {
    "nested": "param u[g] ~ normal(0, s)\nparam v[pair] ~ normal(0, 1)\n"
    "y ~ normal(u[g] + t * v[pair], 1)",
    "crossed": "param u[g] ~ normal(0, s)\nparam v[h] ~ normal(0, t)\ny ~ normal(u[g] + v[h], 1)",
    "slopes": "param z[g, 2] ~ normal(0, 1)\n"
    "y ~ normal(s * z[g, 1] + t * (0.6 * z[g, 1] + 0.8 * z[g, 2]) * x, 1)",
}


@functools.cache
def normal(form):
    random = np.random.default_rng(4)
    g, x = np.repeat(np.arange(12), 6), random.normal(size=72).round(2)
    pair, h = np.arange(72) // 2, random.integers(7, size=72)
    noise = random.normal(size=(4, 72))
    y = (noise[0] + noise[1][g] + 0.7 * noise[2][h] + 0.7 * noise[3][g] * x).round(3)
    same = g[:, None] == g
    if form == "slopes":
        truth = normal_truth(y, same, same * np.outer(x, x), 0.6 * same * np.add.outer(x, x))
    else:
        other = pair if form == "nested" else h
        truth = normal_truth(y, same, other[:, None] == other, 0)
    model = f"param s, t ~ half_normal(1)\n{NORMAL_FORMS[form]}\n"
    return Case({"y": y, "x": x, "g": g, "h": h, "pair": pair}, model, truth)


@functools.cache
def gamma_rates(groups=300):
    """A hierarchy that is not Gaussian, whose rates integrate to negative binomial counts."""
    random = np.random.default_rng(5)
    t = random.uniform(0.5, 4, groups).round(2)
    y = random.poisson(t * random.gamma(3, 1 / 1.5, groups))
    (log_a, log_b), volume = grid_of((-0.5, 3.5, 161), (-1.5, 3, 161))
    a, b = np.exp(log_a), np.exp(log_b)
    log_lik = stats.nbinom.logpmf(y, a[:, None], b[:, None] / (b[:, None] + t)).sum(1)
    joint = log_lik + log_a + log_b + stats.expon.logpdf([a, b], scale=5).sum(0) + volume
    return Case(
        {"y": y, "t": t, "g": np.arange(groups)},
        "param a, b ~ exponential(0.2)\nparam rate[g] ~ gamma(a, b)\ny ~ poisson(rate[g] * t)\n",
        {"free_energy": -special.logsumexp(joint), "parameters": summaries_of(joint, a=a, b=b)},
    )


CASES = {
    "binary fours": binary_fours,
    "few groups": few_groups,
    "no spread": no_spread,
    "crossed poisson": crossed_poisson,
    **{f"normal {form}": functools.partial(normal, form) for form in NORMAL_FORMS},
}
