"""Models whose predictive distributions are known, for checks of what follows a fit."""

import numpy as np
from scipy import special, stats

LINE = "linear(y ~ x, prior_sd=2, noise_sd=0.5)"
RATE = "param rate ~ gamma(2, 0.5)\ny ~ poisson(rate)\n"


def line_predictive(x, y, new):
    """Of LINE, given the rows x and y."""
    design, new = np.column_stack([np.ones(len(x)), x]), np.column_stack([np.ones(len(new)), new])
    cover = np.linalg.inv(design.T @ design / 0.25 + np.eye(2) / 4)
    mean = new @ cover @ design.T @ y / 0.25
    return stats.norm(mean, np.sqrt(0.25 + np.sum(new @ cover * new, axis=1)))


def line_without_each(x, y):
    laws = [line_predictive(np.delete(x, i), np.delete(y, i), x[[i]]) for i in range(len(x))]
    return stats.norm([law.mean()[0] for law in laws], [law.std()[0] for law in laws])


def line_in_order(x, y, first):
    rows = range(first, len(x))
    return np.array([line_predictive(x[:i], y[:i], x[[i]]).logpdf(y[i])[0] for i in rows])


def rate_predictive(total, count):
    """Of RATE, given so many counts of this total."""
    return stats.nbinom(2 + total, (0.5 + count) / (1.5 + count))


def two_state_evidence(y):
    """The log evidence of TWO_STATES, over every path."""
    paths = (np.arange(2 ** len(y))[:, None] >> np.arange(len(y))) & 1
    total = -np.log(2) - special.gammaln(y + 1).sum()
    for state in (0, 1):
        inside = paths == state
        stays, leaves = (
            (inside[:, :-1] & (inside[:, 1:] == kept)).sum(1) for kept in (True, False)
        )
        shape, rate = 2 + inside @ y, 0.5 + inside.sum(1)
        total = total + special.betaln(1 + stays, 1 + leaves)
        total = total + special.gammaln(shape) - shape * np.log(rate) + 2 * np.log(0.5)
    return special.logsumexp(total)


TWO_STATES = "hmm(y, states=2, family=poisson, shape=2, mean=4, initial=uniform)"
