"""Problems that should need no warning, in every family and on every route."""

import numpy as np
from scipy import special, stats
from support import enumeration, hierarchies

from .oracles import Problem, axis, by_leaving_out, log_axis, on_grid, problem

ROUTES = ("ladder", "reference")
normal, half_normal = stats.norm.logpdf, stats.halfnorm.logpdf

# The language's name, a law of a and b, and their true values.
LAWS = {
    "gamma": ("gamma(a, b)", lambda a, b: stats.gamma(a, scale=1 / b), (3, 2)),
    "weibull": ("weibull(a, b)", lambda a, b: stats.weibull_min(a, scale=b), (1.5, 2)),
    "beta": ("beta(a, b)", stats.beta, (2, 4)),
    "lognormal": ("lognormal(log(a), b)", lambda a, b: stats.lognorm(b, scale=a), (2, 0.7)),
    "student": ("student_t(4, a, b)", lambda a, b: stats.t(4, a, b), (3, 1)),
    "gumbel": ("gumbel(a, b)", stats.gumbel_r, (3, 1)),
    "negative binomial": (
        "neg_binomial_2(a, b)",
        lambda a, b: stats.nbinom(b, b / (a + b)),
        (4, 2),
    ),
    "beta binomial": ("beta_binomial(12, a, b)", lambda a, b: stats.betabinom(12, a, b), (2, 3)),
}


def two_parameters(random, name, route):
    text, law, true = LAWS[name]
    y = law(*true).rvs(60, random_state=random)
    truth = on_grid(
        [log_axis(0.05, 40, 260)] * 2,
        lambda a, b: half_normal(a, scale=5) + half_normal(b, scale=5),
        lambda y, a, b: getattr(law(a, b), "logpmf" if "binomial" in name else "logpdf")(y),
        y,
    )
    return Problem(
        {"y": y}, f"param a, b ~ half_normal(5)\ny ~ {text}\n", truth, ("--route", route)
    )


@problem("ordinary", *LAWS)
def on_the_ladder(random, name):
    return two_parameters(random, name, "ladder")


@problem("ordinary", *LAWS)
def from_a_reference(random, name):
    return two_parameters(random, name, "reference")


def regression(x, y, spec, log_density, centre, reach):
    axes = [axis((middle - reach, middle + reach, 160)) for middle in centre]
    truth = on_grid(
        axes,
        lambda a, b: normal(a, 0, 2) + normal(b, 0, 2),
        lambda x, y, a, b: log_density(y, a + b * x),
        x,
        y,
    )
    return Problem({"x": x, "y": y}, spec, truth)


def log_bernoulli(y, eta):
    return y * eta - np.logaddexp(0, eta)


@problem("ordinary", 50, 5000)
def logistic(random, n):
    x = random.normal(size=n).round(1)
    y = random.binomial(1, special.expit(x - 0.5))
    spec = "logistic(y ~ x, prior_sd=2)"
    return regression(x, y, spec, log_bernoulli, (-0.5, 1), 28 / np.sqrt(n))


@problem("ordinary", 50, 5000)
def poisson(random, n):
    x = random.normal(size=n).round(1)
    y = random.poisson(np.exp(1 + 0.4 * x))
    return regression(
        x,
        y,
        "poisson(y ~ x, prior_sd=2)",
        lambda y, eta: stats.poisson.logpmf(y, np.exp(eta)),
        (1, 0.4),
        7 / np.sqrt(n),
    )


@problem("ordinary")
def linear(random):
    x = random.normal(size=60)
    spec = "linear(y ~ x, prior_sd=2, noise_sd=1)"
    return regression(x, random.normal(1 + x), spec, normal, (1, 1), 1.5)


@problem("ordinary", *ROUTES)
def saturation(random, route):
    x = np.linspace(0.2, 10, 40)
    y = random.normal(3 * x / (2 + x), 0.3)
    truth = on_grid(
        [log_axis(1.5, 7, 300), log_axis(0.2, 12, 300)],
        lambda a, b: half_normal(a, scale=5) + half_normal(b, scale=5),
        lambda x, y, a, b: normal(y, a * x / (b + x), 0.3),
        x,
        y,
    )
    model = "param a, b ~ half_normal(5)\ny ~ normal(a * x / (b + x), 0.3)\n"
    return Problem({"x": x, "y": y}, model, truth, ("--route", route))


@problem("ordinary", 0, 1.5)
def network(random, height):
    x = random.uniform(-3, 3, 60)
    y = random.normal(height * np.tanh(x))
    truth = on_grid(
        [axis((-12, 12, 600))] * 2,
        lambda a, b: normal(a, 0, 2) + normal(b, 0, 2),
        lambda x, y, a, b: normal(y, a * np.tanh(b * x)),
        x,
        y,
    )
    spec = "network(y ~ x, hidden=1, bias=false, prior_sd=2, noise_sd=1)"
    return Problem({"x": x, "y": y}, spec, truth)


@problem("ordinary", 0, 1)
def reduced_rank(random, slope):
    x = random.normal(size=50)
    y = random.normal(np.outer(x, [slope, -slope]))
    scales, log_widths = axis((0, 7, 700))

    def free_energy(rows):
        """Given A, each response's slope is normal."""
        spread = 1 + scales**2 * (rows[:, 0] @ rows[:, 0])
        gain = scales**2 * np.sum((rows[:, 0] @ rows[:, 1:]) ** 2) / (2 * spread) - np.log(spread)
        return -normal(rows[:, 1:]).sum() - special.logsumexp(
            gain + half_normal(scales) + log_widths
        )

    spec = "reduced_rank(u + v ~ x, rank=1, noise_sd=1, prior_sd=1, intercept=false)"
    columns = {"x": x, "u": y[:, 0], "v": y[:, 1]}
    return Problem(columns, spec, by_leaving_out(free_energy, np.c_[x, y]))


@problem("ordinary")
def factor(random):
    rows = random.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], 30)
    scales = np.sqrt(np.mean(rows**2, axis=0))

    def log_density(u, v, a, b, s, t):
        first, second = a * a + s, b * b + t
        determinant = first * second - (a * b) ** 2
        form = second * u * u - 2 * a * b * u * v + first * v * v
        return -np.log(2 * np.pi * scales.prod()) - (np.log(determinant) + form / determinant) / 2

    truth = on_grid(
        [axis((0, 2.1, 36)), axis((-2.1, 2.1, 72)), *[log_axis(0.004, 5, 30)] * 2],
        lambda a, b, s, t: half_normal(a, scale=0.7)
        + normal(b, 0, 0.7)
        + sum(stats.invgamma.logpdf(unique, 1, scale=0.1) for unique in (s, t)),
        log_density,
        *(rows / scales).T,
    )
    spec = "factor(., k=1, loading_sd=0.7, intercept=false)"
    return Problem({"u": rows[:, 0], "v": rows[:, 1]}, spec, truth)


def enumerated(columns, spec, rows, marginal):
    def free_energy(rows):
        return enumeration.enumerate_labels(rows, marginal, enumeration.mixed(1))

    return Problem(columns, spec, by_leaving_out(free_energy, rows))


@problem("ordinary")
def poisson_mixture(random):
    y = random.poisson([1, 7] * 5)
    spec = "mixture(y, k=2, family=poisson, shape=2, mean=3)"
    return enumerated({"y": y}, spec, y, enumeration.poisson)


@problem("ordinary")
def binomial_mixture(random):
    y = random.binomial(10, [0.2, 0.8] * 5)
    spec = "mixture(y, k=2, family=binomial, trials=10)"
    return enumerated({"y": y}, spec, y, enumeration.binomial)


@problem("ordinary", 1, 2)
def normal_mixture(random, width):
    x = random.normal(np.repeat([[-2], [2]], 5, axis=0), 1.5, (10, width))
    columns = dict(zip("ab", x.T, strict=False))
    spec = "mixture(., k=2, kappa=0.2, sd=1.5)"
    return enumerated(columns, spec, x - x.mean(0), enumeration.known_spread)


@problem("ordinary")
def latent_class(random):
    rows = random.binomial(1, np.repeat([[0.2], [0.8]], 5, axis=0), (10, 3))

    def marginal(x):
        return sum(enumeration.log_dirichlet(np.bincount(item, minlength=2), 1) for item in x.T)

    return enumerated(dict(zip("abc", rows.T, strict=True)), "latent_class(., k=2)", rows, marginal)


@problem("ordinary")
def hidden_markov(random):
    y = random.poisson(np.repeat([1, 7, 1], 3))
    labels = enumeration.chained("stationary")
    truth = {"free_energy": enumeration.enumerate_labels(y, enumeration.poisson, labels)}
    return Problem({"y": y}, "hmm(y, states=2, family=poisson, shape=2, mean=3)", truth)


@problem("ordinary", *hierarchies.CASES)
def groups(_, name):
    return Problem(*hierarchies.CASES[name]())


@problem("ordinary")
def gamma_rates(_):
    return Problem(*hierarchies.gamma_rates(60))
