"""Posteriors with a known free energy, exact draws, and a log density of many points at once."""

from dataclasses import dataclass

import numpy as np
from scipy import special, stats


def normal_chains(rng, chains, draws, dim, correlation):
    """Stationary AR(1) series, as a Markov chain would give."""
    z = rng.standard_normal((chains, draws, dim))
    for s in range(1, draws if correlation else 0):
        z[:, s] = correlation * z[:, s - 1] + np.sqrt(1 - correlation**2) * z[:, s]
    return z


def gamma_at(z, shape):
    """The gamma variates at the same quantiles as the normal ones."""
    return special.gammainccinv(shape, special.ndtr(-z))


@dataclass
class Posterior:
    dim: int
    free_energy: float
    from_normals: object  # of which it takes dim + 1
    density: object

    def draws(self, rng, chains=4, length=1000, correlation=0.3):
        return self.from_normals(normal_chains(rng, chains, length, self.dim + 1, correlation))

    def value(self, w):
        return self.density(w)[0]


def log_gammas(dim, is_rotated=False):
    """Skewed in every coordinate, or along the axes of a random rotation."""
    shape = np.linspace(2, 10, dim)
    turn = stats.ortho_group.rvs(dim, random_state=1) if is_rotated else np.eye(dim)

    def density(w):
        x = w @ turn
        return (shape * x - np.exp(x)).sum(-1), (shape - np.exp(x)) @ turn.T

    def from_normals(z):
        return np.log(gamma_at(z[..., 1:], shape)) @ turn.T

    return Posterior(dim, -special.gammaln(shape).sum(), from_normals, density)


def student(dim, freedom=8):
    """Correlated, with one shared scale that no single coordinate shows."""
    root = np.linalg.cholesky(0.8 ** abs(np.subtract.outer(range(dim), range(dim))))
    precision = np.linalg.inv(root @ root.T)
    power = (freedom + dim) / 2

    def density(w):
        pull = w @ precision
        base = 1 + (pull * w).sum(-1) / freedom
        return -power * np.log(base), -2 * power / freedom * pull / base[..., None]

    def from_normals(z):
        return z[..., 1:] @ root.T / np.sqrt(gamma_at(z[..., :1], freedom / 2) / (freedom / 2))

    at_mode = stats.multivariate_t(shape=root @ root.T, df=freedom).logpdf(np.zeros(dim))
    return Posterior(dim, at_mode, from_normals, density)


def funnel(dim):
    """The first coordinate is the log of the others' standard deviation."""

    def density(w):
        v, pull = w[..., :1], w[..., 1:] * np.exp(-2 * w[..., :1])
        squares = (pull * w[..., 1:]).sum(-1, keepdims=True)
        value = -(v**2) / 2 - (dim - 1) * v - squares / 2
        return value[..., 0], np.concatenate([-v - (dim - 1) + squares, -pull], -1)

    def from_normals(z):
        return np.concatenate([z[..., :1], z[..., 2:] * np.exp(z[..., :1])], -1)

    return Posterior(dim, -dim / 2 * np.log(2 * np.pi), from_normals, density)


def two_modes(dim, gap=8.0):
    """Normals with the weights 0.3 and 0.7, apart along the diagonal."""
    shift = np.full(dim, gap / np.sqrt(dim))

    def density(w):
        near = np.log(0.3) - (w**2).sum(-1) / 2
        value = np.logaddexp(near, np.log(0.7) - ((w - shift) ** 2).sum(-1) / 2)
        return value, -w + (1 - np.exp(near - value))[..., None] * shift

    def from_normals(z):
        return z[..., 1:] + (special.ndtr(z[..., :1]) > 0.3) * shift

    return Posterior(dim, -dim / 2 * np.log(2 * np.pi), from_normals, density)


def half_normals(dim):
    """With an edge that the library is not told of."""

    def density(w):
        return np.where((w > 0).all(-1), -(w**2).sum(-1) / 2, -np.inf), -w

    def from_normals(z):
        return abs(z[..., 1:])

    return Posterior(dim, -dim / 2 * np.log(np.pi / 2), from_normals, density)
