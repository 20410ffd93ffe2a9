"""Problems that are made to mislead a sampler, an estimator or the checks on them."""

import itertools

import numpy as np
from scipy import optimize, special, stats

from .oracles import Problem, axis, log_axis, on_grid, problem
from .ordinary import ROUTES, half_normal, log_bernoulli, normal

cauchy = stats.cauchy.logpdf

REPAIRS = {"warned": ("--repair", "none"), "repaired": (), "refitted": ("--refit",)}


@problem("several modes", 60, 80, 100)
def far_mode(random, centre):
    """The prior's cost of the data's mode rises past the likelihood's gain between these."""
    y = random.normal(centre, 0.6, 20)
    truth = on_grid(
        [axis((-50, 160, 20000))], lambda m: normal(m, 0, 4.5), lambda y, m: cauchy(y, m), y
    )
    return Problem({"y": y}, "param m ~ normal(0, 4.5)\ny ~ cauchy(m, 1)\n", truth)


@problem("several modes", *ROUTES, "auto")
def far_line(random, route):
    x = random.normal(size=30)
    y = random.normal(150 - 90 * x)
    truth = on_grid(
        [axis((-40, 170, 200), (147, 152, 150)), axis((-110, 40, 200), (-93, -87, 150))],
        lambda a, b: normal(a, 0, 8) + normal(b, 0, 8),
        lambda x, y, a, b: stats.t.logpdf(y - a - b * x, 3),
        x,
        y,
    )
    model = "param a, b ~ normal(0, 8)\ny ~ student_t(3, a + b * x, 1)\n"
    return Problem({"x": x, "y": y}, model, truth, ("--route", route))


@problem("several modes", "auto", "reference")
def two_roots(random, route):
    y = random.normal(9, 0.5, 200).round(1)
    truth = on_grid(
        [axis((-3.2, 3.2, 20000))],
        lambda m: normal(m, 0.7, 2),
        lambda y, m: normal(y, m * m, 0.5),
        y,
    )
    model = "param m ~ normal(0.7, 2)\ny ~ normal(m^2, 0.5)\n"
    return Problem({"y": y}, model, truth, ("--route", route))


@problem("several modes")
def three_clumps(random):
    y = random.normal(np.repeat([-20, 0, 20], 12), 0.1)
    truth = on_grid(
        [axis((-25, 25, 50000))], lambda m: normal(m, 0, 15), lambda y, m: cauchy(y, m, 0.1), y
    )
    return Problem({"y": y}, "param m ~ normal(0, 15)\ny ~ cauchy(m, 0.1)\n", truth)


@problem("several modes", 20, 300)
def frequency(random, span):
    t = random.uniform(0, span, 50)
    y = random.normal(1.3 * np.sin(4.3 * t))
    truth = on_grid(
        [axis((0, 10, 30000)), axis((-3.5, 3.5, 50))],
        lambda f, a: -np.log(10) + normal(a),
        lambda t, y, f, a: -((y - a * np.sin(f * t)) ** 2 + np.log(2 * np.pi)) / 2,
        t,
        y,
    )
    model = "param f ~ uniform(0, 10)\nparam a ~ normal(0, 1)\ny ~ normal(a * sin(f * t), 1)\n"
    return Problem({"t": t, "y": y}, model, truth)


@problem("needles", 0, 2, 10)
def narrow_line(random, rows):
    """With no rows on the line, every row has a peak of its own."""
    y = np.r_[random.normal(size=60 - rows), random.normal(1.7, 1e-5, rows)]
    truth = on_grid(
        [axis((-60, 60, 600), *((value - 1e-4, value + 1e-4, 80) for value in y))],
        lambda m: normal(m, 0, 10),
        lambda y, m: np.logaddexp(np.log(0.9) + normal(y), np.log(0.1) + normal(y, m, 1e-5)),
        y,
    )
    model = "param m ~ normal(0, 10)\ny ~ mixture(0.9, normal(0, 1), normal(m, 1e-5))\n"
    return Problem({"y": y}, model, truth)


@problem("needles")
def spectral_line(random):
    x = np.sort(np.r_[random.uniform(0, 1000, 150), random.normal(612, 0.02, 6)])
    y = random.normal(4 * np.exp(-(((x - 612) / 0.03) ** 2) / 2))
    truth = on_grid(
        [axis((0, 1000, 100), *((at - 0.2, at + 0.2, 60) for at in x)), axis((0, 22, 110))],
        lambda m, a: -np.log(1000) + half_normal(a, scale=5),
        lambda x, y, m, a: normal(y, a * np.exp(-(((x - m) / 0.03) ** 2) / 2)),
        x,
        y,
    )
    model = (
        "param m ~ uniform(0, 1000)\nparam a ~ half_normal(5)\n"
        "y ~ normal(a * exp(-((x - m) / 0.03)^2 / 2), 1)\n"
    )
    return Problem({"x": x, "y": y}, model, truth)


@problem("needles")
def narrow_line_in_logs(random):
    y = np.exp(np.r_[random.normal(size=50), random.normal(-1, 1e-4, 8)])
    truth = on_grid(
        [axis((1e-9, 30, 600), (np.exp(-1.001), np.exp(-0.999), 400)), axis((0, 1, 200))],
        lambda m, w: stats.expon.logpdf(m, scale=3),
        lambda y, m, w: np.logaddexp(
            np.log(w) + normal(np.log(y), np.log(m), 1e-4), np.log1p(-w) + normal(np.log(y))
        )
        - np.log(y),
        y,
    )
    model = (
        "param m ~ exponential(1.0 / 3)\nparam w ~ beta(1, 1)\n"
        "y ~ mixture(w, lognormal(log(m), 1e-4), lognormal(0, 1))\n"
    )
    return Problem({"y": y}, model, truth)


@problem("boundaries")
def change_point(random):
    t = np.arange(1.0, 61)
    y = random.normal(1.5 * (t > 37))
    truth = on_grid(
        [axis((0, 61, 61)), axis((-3, 6, 300))],
        lambda c, a: -np.log(61) + normal(a, 0, 2),
        lambda t, y, c, a: normal(y, a * (t > c)),
        t,
        y,
    )
    model = "param c ~ uniform(0, 61)\nparam a ~ normal(0, 2)\ny ~ normal(a * (t > c), 1)\n"
    return Problem({"t": t, "y": y}, model, truth)


@problem("boundaries", 0, 1.6)
def upper_end(random, outlier):
    y = np.r_[random.uniform(size=40), [outlier] if outlier else []]
    truth = on_grid(
        [axis((0.1, 5, 20000), *((value, value + 0.01, 4) for value in np.sort(y)[-2:]))],
        lambda b: np.log(0.1) - 2 * np.log(b),
        lambda y, b: np.where(y <= b, -np.log(b), -np.inf),
        y,
    )
    return Problem({"y": y}, "param b ~ pareto(0.1, 1)\ny ~ uniform(0, b)\n", truth)


@problem("boundaries")
def both_ends(random):
    y = random.uniform(2, 5, 25)
    low, high = np.sort(y)[[0, 1]], np.sort(y)[[-2, -1]]
    truth = on_grid(
        [axis((-1, low[0], 500), (*low, 100)), axis((high[1], 8, 500), (*high, 100))],
        lambda a, b: normal(a, 0, 2) + normal(b, 6, 2),
        lambda y, a, b: np.where((a <= y) & (y <= b), -np.log(b - a), -np.inf),
        y,
    )
    model = "param a ~ normal(0, 2)\nparam b ~ normal(6, 2)\ny ~ uniform(a, b)\n"
    return Problem({"y": y}, model, truth)


@problem("boundaries")
def frontier(random):
    x = random.uniform(-1, 1, 30)
    y = 1 + x + random.exponential(0.5, 30)
    truth = on_grid(
        [axis((0.6, 1.4, 1200)), axis((0.3, 1.7, 1200))],
        lambda a, b: normal(a, 0, 2) + normal(b, 0, 2),
        lambda x, y, a, b: np.where(y >= a + b * x, np.log(2) - 2 * (y - a - b * x), -np.inf),
        x,
        y,
    )
    model = "param a, b ~ normal(0, 2)\ny ~ exponential(2) T[a + b * x, ]\n"
    return Problem({"x": x, "y": y}, model, truth)


@problem("boundaries", 60, 50000)
def slope_at_zero(random, n):
    x, y = random.choice([-1.0, 1.0], n), random.binomial(1, 0.5, n)
    truth = on_grid(
        [axis((0, 30 / np.sqrt(n), 5000))],
        half_normal,
        lambda x, y, b: log_bernoulli(y, b * x),
        x,
        y,
    )
    return Problem(
        {"x": x, "y": y}, "param b ~ half_normal(1)\ny ~ bernoulli_logit(b * x)\n", truth
    )


@problem("skew", *ROUTES)
def few_waits(random, route):
    y = random.exponential(size=6)
    truth = on_grid(
        [log_axis(1e-5, 100, 3000)],
        lambda r: stats.gamma.logpdf(r, 0.5),
        lambda y, r: np.log(r) - r * y,
        y,
    )
    model = "param r ~ gamma(0.5, 1)\ny ~ exponential(r)\n"
    return Problem({"y": y}, model, truth, ("--route", route))


@problem("skew", *ROUTES)
def curved_ridge(random, route):
    y = random.normal(2, 1, 400).round(1)
    truth = on_grid(
        [log_axis(0.1, 20, 1500)] * 2,
        lambda a, b: half_normal(a, scale=2) + half_normal(b, scale=2),
        lambda y, a, b: -((y - a * b) ** 2 + np.log(2 * np.pi)) / 2,
        y,
    )
    model = "param a, b ~ half_normal(2)\ny ~ normal(a * b, 1)\n"
    return Problem({"y": y}, model, truth, ("--route", route))


@problem("heavy tails", *ROUTES)
def few_cauchy_rows(random, route):
    y = random.standard_cauchy(6)
    truth = on_grid(
        [axis((-2000, 2000, 400), (-60, 60, 600), (-6, 6, 1200)), log_axis(1e-3, 1e4, 200)],
        lambda m, s: cauchy(m, 0, 10) + stats.halfcauchy.logpdf(s, scale=5),
        lambda y, m, s: cauchy(y, m, s),
        y,
    )
    model = "param m ~ cauchy(0, 10)\nparam s ~ half_cauchy(5)\ny ~ cauchy(m, s)\n"
    return Problem({"y": y}, model, truth, ("--route", route))


@problem("heavy tails", *REPAIRS)
def outlier(random, how):
    y = np.r_[random.normal(size=25), 14]
    truth = on_grid(
        [axis((-4, 5, 400)), log_axis(0.3, 12, 500)],
        lambda m, s: normal(m, 0, 5) + half_normal(s, scale=5),
        lambda y, m, s: normal(y, m, s),
        y,
    )
    model = "param m ~ normal(0, 5)\nparam s ~ half_normal(5)\ny ~ normal(m, s)\n"
    return Problem({"y": y}, model, truth, REPAIRS[how])


@problem("heavy tails", 15, 40, 150)
def outlying_counts(random, size):
    x = random.normal(size=60)
    y = random.poisson(np.exp(1 + x / 2)) + np.r_[size, size // 2, np.zeros(58, int)]
    truth = on_grid(
        [axis((0, 2.6, 520)), axis((-1.5, 2.5, 600))],
        lambda a, b: normal(a, 0, 3) + normal(b, 0, 3),
        lambda x, y, a, b: y * (a + b * x) - np.exp(a + b * x) - special.gammaln(y + 1),
        x,
        y,
    )
    return Problem({"x": x, "y": y}, "poisson(y ~ x, prior_sd=3)", truth)


@problem("vague priors", "auto", "reference")
def vague_normal(random, route):
    y = random.normal(3, 2, 30)
    truth = on_grid(
        [axis((-1, 7, 400)), log_axis(0.02, 2, 400)],
        lambda m, p: normal(m, 0, 1e4) + stats.gamma.logpdf(p, 0.001, scale=1000),
        lambda y, m, p: normal(y, m, p**-0.5),
        y,
    )
    model = "param m ~ normal(0, 1e4)\nparam p ~ gamma(0.001, 0.001)\ny ~ normal(m, 1 / sqrt(p))\n"
    return Problem({"y": y}, model, truth, ("--route", route))


def wide_logistic(x, y, sd, axes):
    truth = on_grid(
        axes,
        lambda a, b: normal(a, 0, sd) + normal(b, 0, sd),
        lambda x, y, a, b: log_bernoulli(y, a + b * x),
        x,
        y,
    )
    return Problem({"x": x, "y": y}, f"logistic(y ~ x, prior_sd={sd})", truth)


@problem("vague priors")
def vague_logistic(random):
    x = random.normal(size=60).round(1)
    return wide_logistic(x, random.binomial(1, special.expit(x)), 1000, [axis((-3, 5, 300))] * 2)


@problem("rare events", 0, 1, 3)
def rare_successes(random, events):
    x = random.integers(2, size=2000)
    return wide_logistic(x, 1 * (np.arange(2000) < events), 3, [axis((-24, 14, 600))] * 2)


@problem("rare events")
def separation(random):
    x = random.normal(size=40).round(1)
    return wide_logistic(x, 1 * (x > 0.05), 10, [axis((-30, 30, 500)), axis((-5, 65, 500))])


def hierarchy(y, g, model, log_effect, mean_of):
    """Rows are normal about mean_of(mu + tau z), where z has the log density log_effect."""
    (mu, mu_widths), (tau, tau_widths) = axis((-4, 4, 80)), log_axis(1e-4, 8, 70)
    stretched, z_widths = axis((-5, 5, 500))
    z = np.sinh(stretched)
    weights = log_effect(z) + z_widths + np.log(np.cosh(stretched))
    means = mean_of(mu[:, None, None] + tau[:, None] * z)
    rows = [normal(value, means) for value in y]

    def integral(members):
        return special.logsumexp(sum((rows[i] for i in members), weights + 0 * means), axis=2)

    groups = {k: integral(np.flatnonzero(g == k)) for k in np.unique(g)}
    joint = (normal(mu) + mu_widths)[:, None] + half_normal(tau) + tau_widths + sum(groups.values())
    whole, elpd = special.logsumexp(joint), 0
    for i, k in enumerate(g):
        others = integral([j for j in np.flatnonzero(g == k) if j != i])
        elpd += whole - special.logsumexp(joint - groups[k] + others)
    text = f"param mu ~ normal(0, 1)\nparam tau ~ half_normal(1)\n{model}\n"
    return Problem({"y": y, "g": g}, text, {"free_energy": -whole, "elpd_loo": elpd})


@problem("funnels", 0, 0.4, 1.5)
def student_effects(random, spread):
    g = np.repeat(np.arange(10), 4)
    y = random.normal(spread * random.normal(size=10)[g])
    model = "param a[g] ~ student_t(5, mu, tau)\ny ~ normal(a[g], 1)"
    return hierarchy(y, g, model, stats.t(5).logpdf, lambda a: a)


@problem("funnels", "normal", "logistic")
def many_effects(random, law):
    g = np.repeat(np.arange(40), 2)
    model = f"param a[g] ~ {law}(mu, tau)\ny ~ normal(a[g], 1)"
    log_effect = normal if law == "normal" else stats.logistic.logpdf
    case = hierarchy(random.normal(size=80), g, model, log_effect, lambda a: a)
    return case._replace(options=("--route", "ladder") if law == "normal" else ())


@problem("latent rows", *REPAIRS)
def rate_for_each_row(random, how):
    y = random.poisson(random.gamma(2, 4, 20))
    truth = on_grid(
        [log_axis(0.01, 5, 1000)],
        stats.expon.logpdf,
        lambda y, b: stats.nbinom.logpmf(y, 2, b / (1 + b)),
        y,
    )
    model = "param b ~ exponential(1)\nparam rate[row] ~ gamma(2, b)\ny ~ poisson(rate[row])\n"
    options = REPAIRS[how]
    return Problem({"y": y, "row": np.arange(20)}, model, truth, options)


@problem("funnels", 6, 40)
def rates_without_spread(random, groups):
    """Gamma rates have no location and scale to take apart."""
    g = np.repeat(np.arange(groups), 3)
    y = random.poisson(4, g.size)
    totals = y.reshape(groups, 3).sum(1)
    (mean, mean_widths), (cv, cv_widths) = log_axis(1, 15, 300), log_axis(1e-4, 3, 300)
    shape = cv**-2.0
    joint = (
        (half_normal(mean, scale=5) + mean_widths)[:, None] + half_normal(cv, scale=0.5) + cv_widths
    )
    for total in totals:
        joint = joint + stats.nbinom.logpmf(total, shape, shape / (shape + 3 * mean[:, None]))
    shares = stats.multinomial.logpmf(y.reshape(groups, 3), totals, [1 / 3] * 3).sum()
    model = (
        "param m ~ half_normal(5)\nparam cv ~ half_normal(0.5)\n"
        "param rate[g] ~ gamma(1 / cv^2, 1 / (m * cv^2))\ny ~ poisson(rate[g])\n"
    )
    return Problem({"y": y, "g": g}, model, {"free_energy": -special.logsumexp(joint) - shares})


@problem("needles", 2, 4)
def point_source(random, width):
    """The rows of the source are a needle in every coordinate at once."""
    x = np.r_[random.normal(size=(60, width)), random.normal(0.8, 0.002, (10, width))]
    names = [f"x{j + 1}" for j in range(width)]
    columns, shares = dict(zip(names, x.T, strict=True)), "logit(0.1)"
    model = f"param m[{width}] ~ normal(0, 3)\n"
    for j, name in enumerate(names, 1):
        model += f"{name} ~ mixture(inv_logit({shares}), normal(m[{j}], 0.002), normal(0, 1))\n"
        shares += f" - ((({name} - m[{j}]) / 0.002)^2 - {name}^2) / 2 - log(0.002)"
    terms = []
    for is_source in map(np.array, itertools.product([False, True], repeat=10)):
        rows, count = x[60:][is_source], is_source.sum()
        cover = 0.002**2 * np.eye(count) + 9
        own = stats.multivariate_normal.logpdf(rows.T, cov=cover).sum() if count else 0
        terms.append(own - normal(rows).sum() + count * np.log(0.1 / 0.9))
    energy = -(special.logsumexp(terms) + normal(x).sum() + 70 * np.log(0.9))
    return Problem(columns, model, {"free_energy": energy})


@problem("several modes", 5, 25)
def far_regression(random, width):
    """The far mode holds all the mass, so sampling from its normal approximation is an oracle."""
    x = random.normal(size=(12 * width, width))
    b = np.r_[200, -150, random.normal(size=width - 2)]
    y = random.normal(x @ b, 0.5)

    def log_joint(points):
        return stats.t.logpdf(y - points @ x.T, 4).sum(-1) + normal(points, 0, 9).sum(-1)

    top = optimize.minimize(lambda point: -log_joint(point), b).x
    proposal = stats.multivariate_t(top, 1.1 * np.linalg.inv(x.T @ x), df=12, seed=random)
    points = proposal.rvs(100_000)
    ratios = np.concatenate(
        [log_joint(part) - proposal.logpdf(part) for part in np.split(points, 20)]
    )
    names = [f"x{j + 1}" for j in range(width)]
    model = f"param b[{width}] ~ normal(0, 9)\ny ~ student_t(4, [{', '.join(names)}] * b, 1)\n"
    truth = {"free_energy": np.log(len(ratios)) - special.logsumexp(ratios)}
    return Problem({"y": y, **dict(zip(names, x.T, strict=True))}, model, truth)
