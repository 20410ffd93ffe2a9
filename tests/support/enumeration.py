"""The evidence of small mixtures of two components, summed over every labelling."""

import itertools

import numpy as np
from scipy import special, stats


def log_dirichlet(counts, alpha):
    counts = np.asarray(counts) + alpha
    prior = np.full(len(counts), alpha)
    return np.sum(special.gammaln(counts) - special.gammaln(prior)) - (
        special.gammaln(counts.sum()) - special.gammaln(prior.sum())
    )


def enumerate_labels(rows, marginal, log_labels):
    terms = []
    for labels in map(np.array, itertools.product(range(2), repeat=len(rows))):
        terms.append(log_labels(labels) + sum(marginal(rows[labels == j]) for j in range(2)))
    return -special.logsumexp(terms)


def mixed(alpha):
    return lambda labels: log_dirichlet(np.bincount(labels, minlength=2), alpha)


def chained(initial):
    """The labels as a Markov chain, with uniform priors on its two chances of switching."""
    nodes, weights = special.roots_sh_legendre(40)
    up, down = np.meshgrid(nodes, nodes)

    def log_path(labels):
        chance = np.where(labels[0], up, down) / (up + down) if initial == "stationary" else 0.5
        for before, after in itertools.pairwise(labels):
            leave = down if before else up
            chance = chance * (leave if before != after else 1 - leave)
        return np.log(weights @ chance @ weights)

    return log_path


def poisson(y):
    rate = 2 / 3
    constant = 2 * np.log(rate) - special.gammaln(y + 1).sum()
    return constant + special.gammaln(2 + y.sum()) - (2 + y.sum()) * np.log(rate + len(y))


def binomial(y):
    return np.log(special.comb(10, y)).sum() + special.betaln(1 + y.sum(), 1 + np.sum(10 - y))


def wishart(scatter, freedom, kappa=0.2):
    """The normal-inverse-Wishart marginal of rows about a prior mean of zero."""

    def marginal(x):
        n, p = x.shape
        after = scatter + x.T @ x - np.outer(x.sum(0), x.sum(0)) / (kappa + n)
        return (
            special.multigammaln((freedom + n) / 2, p)
            - special.multigammaln(freedom / 2, p)
            + (freedom * np.linalg.slogdet(scatter)[1]) / 2
            - (freedom + n) * np.linalg.slogdet(after)[1] / 2
            + p * (np.log(kappa / (kappa + n)) - n * np.log(np.pi)) / 2
        )

    return marginal


def known_spread(x):
    cover = 1.5**2 * (np.eye(len(x)) + 1 / 0.2)
    return (
        sum(stats.multivariate_normal.logpdf(column, cov=cover) for column in x.T) if len(x) else 0
    )
