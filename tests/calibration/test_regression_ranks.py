"""Simulation-based calibration of each family of regression() (Talts et al. 2018): over data that
SciPy draws from the prior, the true values and their likelihood rank uniformly among the draws."""

import numpy as np
import pytest
from scipy import special, stats
from support.python import import_tokui
from support.trial.regression import DISPERSION, FAMILIES, log_density, spec_of

tokui = import_tokui()
pytestmark = pytest.mark.filterwarnings("ignore::tokui.TokuiWarning")

REPEATS, KEPT, THINNING, BINS = 300, 19, 25, 10
X = np.linspace(-1, 1, 24)


def plain(random, name):
    _, dispersion, law = FAMILIES[name]
    a, b, d = *random.normal(0, 0.5, 2), DISPERSION.rvs(random_state=random)
    y = law(a + b * X, d).rvs(random_state=random)
    truth = {"(Intercept)": a, "x": b} | ({dispersion.split()[-1]: d} if dispersion else {})
    return spec_of(name), {"y": y}, truth, log_density(law(a + b * X, d), y)


def extra_zeros(random, form):
    a, b, c = random.normal(0, 0.5, 3)
    law, chance = stats.poisson(np.exp(a + b * X)), special.expit(c)
    least = law.pmf(0) * (form == "hurdle")
    y = law.ppf(random.uniform(least, 1, len(X))) * (random.random(len(X)) > chance)
    rest = law.pmf(y) / (1 - least) * ((y > 0) | (form != "hurdle"))
    spec = f"regression(y ~ x, family={form}_poisson, prior_sd=0.5)"
    truth = {"(Intercept)": a, "x": b, "zero_(Intercept)": c}
    return spec, {"y": y}, truth, np.log(chance * (y == 0) + (1 - chance) * rest)


def three_levels(random, family):
    """Data that lack a level are drawn again, a rule of the data alone that keeps ranks even."""
    a, b, c, d = random.normal(0, 0.5, 4)
    if family == "ordinal":
        a, c = sorted([a, c])
        below = special.expit(np.array([-np.inf, a, c, np.inf]) - b * X[:, None])
        chances, truth = np.diff(below), {"x": b, "1|2": a, "2|3": c}
    else:
        chances = special.softmax(np.column_stack([0 * X, a + b * X, c + d * X]), axis=1)
        truth = {"2:(Intercept)": a, "2:x": b, "3:(Intercept)": c, "3:x": d}
    y = np.array([random.choice(3, p=row) for row in chances])
    if len(set(y)) < 3:
        return three_levels(random, family)
    spec = f"regression(y ~ x, family={family}, prior_sd=0.5)"
    return spec, {"y": y + 1}, truth, np.log(chances[np.arange(len(X)), y])


def censored(random, name):
    spec, columns, truth, whole = plain(random, name)
    a, b, d = truth.values()
    is_seen = columns["y"] < 1.5
    log_lik = np.where(is_seen, whole, FAMILIES[name][2](a + b * X, d).logsf(1.5))
    columns = {"y": np.minimum(columns["y"], 1.5), "seen": is_seen}
    return spec_of(name, ", event=seen"), columns, truth, log_lik


def correlated_groups(random, family):
    g = np.arange(len(X)) % 4
    (a, b), sds, rho = (
        random.normal(0, 0.5, 2),
        abs(random.normal(0, 0.5, 2)),
        random.uniform(-1, 1),
    )
    u = random.multivariate_normal([0, 0], [[1, rho], [rho, 1]], 4) * sds
    law = FAMILIES[family][2](a + u[g, 0] + (b + u[g, 1]) * X, None)
    y = law.rvs(random_state=random)
    spec = spec_of(family, ", group_sd=0.5").replace("~ x", "~ x + (x | g)")
    truth = {"x": b, "sd_(Intercept)|g": sds[0], "sd_x|g": sds[1], "cor_x.(Intercept)|g": rho}
    return spec, {"y": y, "g": g}, truth, log_density(law, y)


CASES = [
    *((plain, name) for name in FAMILIES),
    (extra_zeros, "zero_inflated"),
    (extra_zeros, "hurdle"),
    (three_levels, "ordinal"),
    (three_levels, "categorical"),
    (censored, "weibull"),
    (censored, "gamma"),
    (correlated_groups, "poisson"),
]


@pytest.mark.parametrize(("simulate", "variant"), CASES)
def test_true_values_rank_uniformly(simulate, variant):
    random = np.random.default_rng(1)
    ranks = []
    while len(ranks) < REPEATS:
        spec, columns, truth, log_lik = simulate(random, variant)
        if not np.isfinite(log_lik).all() or (variant == "beta" and columns["y"].max() == 1):
            continue
        options = {"chains": 1, "threads": 1, "warmup": 200, "iterations": KEPT * THINNING}
        fitted = tokui.fit({"x": X, **columns}, spec, seed=len(ranks) + 1, **options)
        draws = [*(fitted.posterior[name][0] for name in truth), fitted.log_lik()[0].sum(axis=1)]
        kept = np.array(draws)[:, THINNING - 1 :: THINNING]
        ranks.append(([*truth.values(), log_lik.sum()] > kept.T).sum(axis=0))
    counts = [np.bincount(r * BINS // (KEPT + 1), minlength=BINS) for r in np.transpose(ranks)]
    p_values = stats.chisquare(counts, axis=1).pvalue
    assert p_values.min() > 1e-3 / len(p_values), counts
