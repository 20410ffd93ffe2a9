"""Each family of regression(), small enough for quadrature. Every prior is written out here."""

import numpy as np
from scipy import special, stats

from .oracles import Problem, axis, log_axis, on_grid, problem

KIND = "regression"
ROWS = 30
normal, expit = stats.norm.logpdf, special.expit


def counts(mean, shape):
    return stats.nbinom(shape, shape / (shape + mean))


# The options, and the law of a response at the linear predictor e and the dispersion d.
FAMILIES = {
    "normal": ("", "sigma", lambda e, d: stats.norm(e, d)),
    "normal, log": (", link=log", "sigma", lambda e, d: stats.norm(np.exp(e), d)),
    "student": ("", "nu = 4; sigma", lambda e, d: stats.t(4, e, d)),
    "lognormal": ("", "sigma", lambda e, d: stats.lognorm(d, scale=np.exp(e))),
    "gamma": ("", "shape", lambda e, d: stats.gamma(d, scale=np.exp(e) / d)),
    "weibull": ("", "shape", lambda e, d: stats.weibull_min(d, scale=np.exp(e))),
    "loglogistic": ("", "shape", lambda e, d: stats.fisk(d, scale=np.exp(e))),
    "beta": ("", "phi", lambda e, d: stats.beta(expit(e) * d, expit(-e) * d)),
    "negative_binomial": ("", "shape", lambda e, d: counts(np.exp(e), d)),
    "exponential": ("", None, lambda e, d: stats.expon(scale=np.exp(e))),
    "bernoulli": ("", None, lambda e, d: stats.bernoulli(expit(e))),
    "bernoulli, probit": (", link=probit", None, lambda e, d: stats.bernoulli(special.ndtr(e))),
    "binomial": (", trials=7", None, lambda e, d: stats.binom(7, expit(e))),
    "binomial, cloglog": (
        ", trials=7, link=cloglog",
        None,
        lambda e, d: stats.binom(7, -np.expm1(-np.exp(e))),
    ),
    "poisson": ("", None, lambda e, d: stats.poisson(np.exp(e))),
}
DISPERSION = stats.gamma(6, scale=1 / 3)


def spec_of(name, more=""):
    options, dispersion, _ = FAMILIES[name]
    priors = f', priors="{dispersion} ~ gamma(6, 3)"' if dispersion else ""
    return f"regression(y ~ x, family={name.split(',')[0]}, prior_sd=0.5{options}{priors}{more})"


def log_density(law, y):
    return law.logpmf(y) if hasattr(law.dist, "logpmf") else law.logpdf(y)


def predictor():
    return np.resize([-1.0, 0, 1], ROWS)


def solve(log_lik, *columns, has_dispersion=False, count=2):
    """Over `count` coefficients that are N(0, 0.5^2), and perhaps a dispersion."""
    axes = [axis((-2.6, 2.6, 52))] * count + [log_axis(0.3, 9, 40)] * has_dispersion

    def log_prior(*point):
        dispersion = DISPERSION.logpdf(point[-1]) if has_dispersion else 0
        return sum(normal(value, 0, 0.5) for value in point[:count]) + dispersion

    return on_grid(axes, log_prior, log_lik, *columns)


@problem(KIND, *FAMILIES)
def family(random, name):
    _, dispersion, law = FAMILIES[name]
    x = predictor()
    y = law(0.3 + 0.4 * x, 2).rvs(random_state=random)
    truth = solve(
        lambda x, y, a, b, d=None: log_density(law(a + b * x, d), y),
        *(x, y),
        has_dispersion=bool(dispersion),
    )
    return Problem({"x": x, "y": y}, spec_of(name), truth)


@problem(KIND, "zero_inflated", "hurdle")
def extra_zeros(random, form):
    x = predictor()
    y = random.poisson(np.exp(0.9 + 0.3 * x)) * (random.random(ROWS) < 0.6)

    def log_lik(x, y, a, b, c):
        law = stats.poisson(np.exp(a + b * x))
        rest = law.pmf(y) if form == "zero_inflated" else (y > 0) * law.pmf(y) / law.sf(0)
        return np.log(expit(c) * (y == 0) + expit(-c) * rest)

    spec = f"regression(y ~ x, family={form}_poisson, prior_sd=0.5)"
    return Problem({"x": x, "y": y}, spec, solve(log_lik, x, y, count=3))


@problem(KIND)
def ordered_words(random):
    x, words = predictor(), np.array(["low", "medium", "high"])
    rank = np.digitize(0.5 * x + random.logistic(size=ROWS), [-0.7, 0.7])
    axes = [axis((-2.6, 2.6, 52)), axis((-2.6, 2.6, 52)), log_axis(0.05, 5, 60)]

    def log_lik(x, rank, b, cut, gap):
        below = [0, expit(cut - b * x), expit(cut + gap - b * x), 1]
        return np.log(below[int(rank) + 1] - below[int(rank)])

    def log_prior(b, cut, gap):
        return normal(b, 0, 0.5) + normal(cut, 0, 0.5) + normal(cut + gap, 0, 0.5) + np.log(2)

    spec = "regression(y ~ x, family=ordinal, prior_sd=0.5)"
    return Problem({"x": x, "y": words[rank]}, spec, on_grid(axes, log_prior, log_lik, x, rank))


@problem(KIND)
def categories(random):
    x, y = predictor(), random.choice(3, ROWS)

    def log_lik(x, y, b, c):
        return [0, b * x, c * x][int(y)] - np.log(1 + np.exp(b * x) + np.exp(c * x))

    spec = "regression(y ~ 0 + x, family=categorical, prior_sd=0.5)"
    return Problem({"x": x, "y": np.array(list("abc"))[y]}, spec, solve(log_lik, x, y))


@problem(KIND, "weibull", "lognormal", "gamma", "negative_binomial")
def censored_on_both_sides(random, name):
    law, x = FAMILIES[name][2], predictor()
    whole = law(0.3 + 0.4 * x, 2).rvs(random_state=random)
    y, side = np.clip(whole, 1, 3), (whole >= 3) * 1 - (whole <= 1)

    def log_lik(x, y, side, a, b, d):
        own = law(a + b * x, d)
        return own.logcdf(y) if side < 0 else own.logsf(y - 1e-9) if side else log_density(own, y)

    spec = spec_of(name, ", left_censored=side < 0, right_censored=side > 0")
    truth = solve(log_lik, x, y, side, has_dispersion=True)
    return Problem({"x": x, "y": y, "side": side}, spec, truth)


@problem(KIND)
def intervals(random):
    x = predictor()
    low = np.floor(random.normal(0.4 * x, 2))
    high = np.where(low >= 2, np.inf, low + 1)
    truth = solve(
        lambda x, low, high, a, b, d: np.log(
            stats.norm.sf(low, a + b * x, d) - stats.norm.sf(high, a + b * x, d)
        ),
        *(x, low, high),
        has_dispersion=True,
    )
    columns = {"x": x, "y": low, "high": np.where(np.isinf(high), "", high.astype(str))}
    return Problem(columns, spec_of("normal", ", upper=high"), truth)


@problem(KIND)
def dispersion_formula(random):
    x = predictor()
    y = random.normal(0.3, 2 * np.exp(0.4 * x))
    truth = solve(lambda x, y, a, b, d: normal(y, a, d * np.exp(b * x)), x, y, has_dispersion=True)
    spec = spec_of("normal", ", dispersion=~x").replace("y ~ x", "y ~ 1")
    return Problem({"x": x, "y": y}, spec, truth)


@problem(KIND)
def meta_analysis(random):
    se = random.uniform(0.1, 0.6, 12).round(2)
    y = random.normal(0.3, np.hypot(se, 0.4))
    truth = on_grid(
        [axis((-2.6, 2.6, 130)), axis((0, 3, 150))],
        lambda a, tau: normal(a, 0, 0.5) + stats.halfnorm.logpdf(tau, scale=0.5),
        lambda y, se, a, tau: normal(y, a, np.hypot(se, tau)),
        *(y, se),
    )
    spec = "regression(y ~ 1 + (1 | study), se=se, prior_sd=0.5, group_sd=0.5)"
    return Problem({"y": y, "se": se, "study": range(12)}, spec, truth)


@problem(KIND)
def square_root_of_the_response(random):
    x = predictor()
    y = random.gamma(4, 0.5, ROWS) ** 2
    truth = solve(
        lambda x, y, a, b, d: normal(np.sqrt(y), a + b * x, d) - np.log(2 * np.sqrt(y)),
        *(x, y),
        has_dispersion=True,
    )
    return Problem({"x": x, "y": y}, spec_of("normal").replace("y ~", "sqrt(y) ~"), truth)
