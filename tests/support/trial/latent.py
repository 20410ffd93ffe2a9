"""Each kind of latent variable model on a small case, by enumeration or quadrature."""

import numpy as np
from scipy import special, stats
from support.enumeration import chained, enumerate_labels, log_dirichlet, mixed, poisson

from .oracles import Problem, axis, by_leaving_out, on_grid, problem

KIND = "latent variables"
PRIOR, KAPPA, SHAPE, SCATTER = "mean=0, kappa=0.2, shape=2, scale=0.8", 0.2, 2, 1.6


def two_groups(random, rows=8, width=2):
    return random.normal(np.resize([[-1.2], [1.2]], (rows, 1)), 1, (rows, width))


def cells(x):
    return np.where(np.isnan(x), "NA", x.astype(str))


def matrix_t(y, cover):
    """Rows with the covariance `cover` among them, and an inverse Wishart one within."""
    n, p = y.shape[-2:]
    freedom = 2 * SHAPE + p - 1
    after = SCATTER * np.eye(p) + y.swapaxes(-1, -2) @ np.linalg.inv(cover) @ y
    return (
        special.multigammaln((freedom + n) / 2, p)
        - special.multigammaln(freedom / 2, p)
        + freedom * p * np.log(SCATTER) / 2
        - (freedom + n) * np.linalg.slogdet(after)[1] / 2
        - p * (np.linalg.slogdet(cover)[1] + n * np.log(np.pi)) / 2
    )


def of_normals(y, cover, covariance):
    if covariance == "full":
        return matrix_t(y, cover)
    columns = [y.T.ravel()] if covariance == "spherical" else list(y.T)
    cover = np.kron(np.eye(len(columns[0]) // len(y)), cover)
    seen = [~np.isnan(column) for column in columns]
    return sum(
        matrix_t(column[own, None], cover[own][:, own])
        for column, own in zip(columns, seen, strict=True)
    )


def energy_of_normals(y, covariance, equal=False, products=1.0, rest=lambda labels: 0):
    """`products` are those of the rows' predictors, the constant among them."""

    def joint(labels):
        cover = np.eye(len(y)) + (labels[:, None] == labels) * products / KAPPA
        parts = [labels >= 0] if equal else [labels == j for j in set(labels)]
        normals = sum(of_normals(y[own], cover[own][:, own], covariance) for own in parts)
        return mixed(1)(labels) + normals + rest(labels)

    return enumerate_labels(y, lambda rows: 0, joint)


@problem(
    KIND, *(f"{c}{e}" for c in ("full", "diagonal", "spherical") for e in ("", ", equal=true"))
)
def covariances(random, form):
    y = two_groups(random)
    truth = by_leaving_out(lambda y: energy_of_normals(y, form.split(",")[0], "equal" in form), y)
    spec = f"mixture(., k=2, covariance={form}, {PRIOR})"
    return Problem({"a": y[:, 0], "b": y[:, 1]}, spec, truth)


@problem(KIND, "diagonal", "spherical")
def missing_cells(random, form):
    y = two_groups(random)
    y[[1, 4, 6, 6], [0, 1, 0, 1]] = np.nan
    spec = f"mixture(., k=2, covariance={form}, {PRIOR})"
    truth = {"free_energy": energy_of_normals(y, form)}
    return Problem({"a": cells(y[:, 0]), "b": cells(y[:, 1])}, spec, truth)


@problem(KIND)
def a_missing_cell_under_a_full_covariance(random):
    y = two_groups(random, 6)
    angles, widths = axis((-np.pi / 2, np.pi / 2, 60))
    energies = []
    for y[2, 1] in 2 * np.tan(angles):
        energies.append(energy_of_normals(y, "full"))
    truth = -special.logsumexp(widths + np.log(2 / np.cos(angles) ** 2) - energies)
    y[2, 1] = np.nan
    columns = {"a": y[:, 0], "b": cells(y[:, 1])}
    return Problem(columns, f"mixture(., k=2, {PRIOR})", {"free_energy": truth})


@problem(KIND, 1, 2)
def mixture_of_regressions(random, width):
    x = random.normal(size=9)
    y = random.normal((x * np.resize([-2, 2], 9))[:, None], 0.7, (9, width))
    truth = energy_of_normals(y, "full", products=1 + np.outer(stats.zscore(x), stats.zscore(x)))
    spec = f"mixture({' + '.join('ab'[:width])} ~ x, k=2, {PRIOR})"
    return Problem({"x": x, **dict(zip("ab", y.T, strict=False))}, spec, {"free_energy": truth})


def of_item(codes, levels):
    return log_dirichlet(np.bincount(codes[codes >= 0], minlength=levels), 1)


@problem(KIND)
def numbers_and_words(random):
    y, codes = two_groups(random, width=1), np.array([0, 1, 0, 1, 2, -1, 0, 1])
    truth = energy_of_normals(
        y, "full", rest=lambda z: sum(of_item(codes[z == j], 3) for j in (0, 1))
    )
    columns = {"a": y[:, 0], "w": np.array(["red", "green", "blue", "NA"])[codes]}
    return Problem(columns, f"mixture(., k=2, {PRIOR})", {"free_energy": truth})


@problem(KIND)
def weighted_classes(_):
    kinds, weights = np.array([[0, 0], [1, 1], [0, 1], [1, -1], [1, 0]]), [4, 3, 1, 2, 0]

    def energy(rows):
        return enumerate_labels(rows, lambda x: sum(of_item(item, 2) for item in x.T), mixed(1))

    columns = {"a": kinds[:, 0], "b": np.array(["0", "1", "NA"])[kinds[:, 1]], "n": weights}
    truth = by_leaving_out(energy, np.repeat(kinds, weights, axis=0))
    return Problem(columns, "latent_class(., k=2, weights=n)", truth)


@problem(KIND)
def series_with_gaps(_):
    y = np.array([0, 1, np.nan, 8, 7, np.nan, np.nan, 1, 0])
    truth = enumerate_labels(y, lambda y: poisson(y[~np.isnan(y)]), chained("stationary"))
    spec = "hmm(y, states=2, family=poisson, shape=2, mean=3)"
    return Problem({"y": cells(y)}, spec, {"free_energy": truth})


@problem(KIND)
def several_series_of_words(_):
    """The two series take turns in the rows."""
    codes = np.array([0, 2, 0, 2, 1, 2, 0, 1, 0, 2])

    def of_paths(labels):
        steps = np.zeros((2, 2))
        np.add.at(steps, (labels[:-2], labels[2:]), 1)
        return sum(log_dirichlet(row, 1) for row in (*steps, np.bincount(labels[:2], minlength=2)))

    truth = enumerate_labels(codes, lambda own: of_item(own, 3), of_paths)
    columns = {"w": np.array(list("abc"))[codes], "who": ["p", "q"] * 5}
    return Problem(columns, "hmm(w, states=2, sequence=who, initial=free)", {"free_energy": truth})


@problem(KIND)
def series_of_two_columns(random):
    y = two_groups(random)

    def marginal(own):
        return matrix_t(own, np.eye(len(own)) + 1 / KAPPA)

    truth = {"free_energy": enumerate_labels(y, marginal, chained("stationary"))}
    return Problem({"a": y[:, 0], "b": y[:, 1]}, f"hmm(., states=2, {PRIOR})", truth)


@problem(KIND, 0, 2, 6)
def many_rows_at_a_distance(random, apart):
    """Too many for the labels' path. The last has one regular mode under each labelling."""
    y = np.round(random.normal(np.resize([-apart / 2, apart / 2], 160), 1), 1)
    means = axis((-12, 12, 30), (-4, 4, 100))
    truth = on_grid(
        [axis((0, 1, 50), (0, 0.04, 12), (0.96, 1, 12)), means, means],
        lambda w, a, b: stats.norm.logpdf(a, 0, 2) + stats.norm.logpdf(b, 0, 2),
        lambda y, w, a, b: np.log(w * stats.norm.pdf(y, a) + (1 - w) * stats.norm.pdf(y, b)),
        y,
    )
    return Problem({"y": y}, "mixture(y, k=2, sd=1, mean=0, kappa=0.25)", truth)


@problem(KIND, (1, "ladder"), (1, "reference"), (2, "reference"))
def factors_with_missing_cells(random, variant):
    """By quasi-Monte Carlo over the prior, which has no triangular form."""
    k, route = variant
    x = random.normal(size=(8, 1)) + 0.6 * random.normal(size=(8, 2))
    x[[1, 5], [0, 1]] = np.nan
    scales = np.sqrt(np.nanmean(x**2, 0))
    points = stats.qmc.Sobol(2 * k + 2, seed=1).random_base2(19).T
    loadings = stats.norm.ppf(points[2:], 0, 0.7).reshape(2, k, -1)
    a, b = variances = (loadings**2).sum(1) - 0.1 / np.log(points[:2])
    c = loadings.prod(0).sum(0)

    def density(u, v):
        if np.isnan(u + v):
            seen = int(np.isnan(u))
            return stats.norm.logpdf((u, v)[seen], 0, np.sqrt(variances[seen])) - np.log(
                scales[seen]
            )
        square = (b * u * u - 2 * c * u * v + a * v * v) / (a * b - c * c)
        return -np.log(2 * np.pi * scales.prod()) - (np.log(a * b - c * c) + square) / 2

    def energy(terms):
        return np.log(terms.shape[1]) - special.logsumexp(terms.sum(0))

    truth = by_leaving_out(energy, np.array([density(*row) for row in x / scales]))
    columns = {"a": cells(x[:, 0]), "b": cells(x[:, 1])}
    return Problem(
        columns,
        f"factor(., k={k}, intercept=false)",
        truth,
        ("--route", route, "--sampler", "nuts"),
    )
