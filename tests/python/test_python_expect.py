"""Leave-one-out weights, expectations and PIT values, against NumPy and a conjugate model."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp
from support import psis
from support.draws import log_lik
from support.python import import_tokui

tokui = import_tokui()
pytestmark = pytest.mark.filterwarnings("ignore::tokui.TokuiWarning")
DRAWS = log_lik(n=70)
FLAT = DRAWS.reshape(400, 70)
VALUES = np.random.default_rng(5).standard_t(5, DRAWS.shape) - 3 * DRAWS


def log_weights_of(flat, r_eff):
    ratios = (flat.min(0) - flat).T.copy()
    k = [psis.smooth(row, r) for row, r in zip(ratios, r_eff, strict=True)]
    return (ratios - logsumexp(ratios, axis=1, keepdims=True)).T, np.array(k)


R_EFF = np.array([psis.relative_efficiency(DRAWS[..., i]) for i in range(70)])
LOG_WEIGHTS, PARETO_K = log_weights_of(FLAT, R_EFF)
WEIGHTS = np.exp(LOG_WEIGHTS)


@pytest.mark.parametrize("layout", [np.ascontiguousarray, np.asfortranarray])
def test_weights_are_the_textbooks(layout):
    found = tokui.psis_weights(layout(DRAWS), threads=2)
    np.testing.assert_allclose(found.log_weights, LOG_WEIGHTS.reshape(DRAWS.shape), atol=1e-9)
    np.testing.assert_allclose(found.pareto_k, PARETO_K, atol=1e-9)
    np.testing.assert_allclose(found.n_eff, R_EFF / (WEIGHTS**2).sum(0), rtol=1e-9)
    np.testing.assert_allclose(tokui.psis_weights(FLAT, r_eff=R_EFF).log_weights, LOG_WEIGHTS)


def test_weights_too_small_for_a_double_keep_their_logarithms():
    wide = FLAT[:, :3].copy()
    wide[:50] += 2000
    want = log_weights_of(wide, np.ones(3))[0]
    np.testing.assert_allclose(tokui.psis_weights(wide).log_weights, want, atol=1e-9)


def tail_shape(x, r_eff):
    """The shape does not change when the values are shifted and scaled into (0, 1]."""
    return psis.smooth(np.log((1 + (x - x.min()) / np.ptp(x)) / 2), r_eff)


@pytest.mark.parametrize(("kind", "power"), [("mean", 1), ("variance", 2), ("sd", 2)])
def test_moments_and_their_pareto_k(kind, power):
    x = VALUES.reshape(FLAT.shape)
    variance = np.array([np.cov(x[:, i], aweights=WEIGHTS[:, i]) for i in range(70)])
    want = {"mean": (WEIGHTS * x).sum(0), "variance": variance, "sd": np.sqrt(variance)}
    products = x**power * np.exp(-FLAT)
    tails = [[tail_shape(s * products[:, i], R_EFF[i]) for i in range(70)] for s in (1, -1)]
    for values in VALUES, x:
        found = tokui.loo_expect(DRAWS, values, kind)
        np.testing.assert_allclose(found.value, want[kind], rtol=1e-9)
        np.testing.assert_allclose(found.pareto_k, np.max([PARETO_K, *tails], 0), atol=1e-7)


def test_an_indicator_keeps_the_pareto_k_of_the_ratios():
    found = tokui.loo_expect(DRAWS, VALUES > 4)
    np.testing.assert_allclose(found.value, (WEIGHTS * (VALUES > 4).reshape(400, 70)).sum(0))
    np.testing.assert_allclose(found.pareto_k, PARETO_K, atol=1e-9)


def test_quantiles_interpolate_the_weighted_distribution():
    probs, x = [1e-6, 0.05, 0.5, 0.99], VALUES.reshape(FLAT.shape)
    order = x.argsort(0)
    below = np.take_along_axis(WEIGHTS, order, 0).cumsum(0)
    want = np.array([np.interp(probs, below[:, i], x[order[:, i], i]) for i in range(70)]).T
    np.testing.assert_allclose(tokui.loo_expect(DRAWS, x, "quantile", probs=probs).value, want)
    np.testing.assert_allclose(tokui.loo_expect(DRAWS, x, "quantile", probs=0.5).value, want[2])
    equal = tokui.loo_expect(np.full(x.shape, -1.0), x, "quantile", probs=probs)
    np.testing.assert_allclose(equal.value, np.quantile(x, probs, axis=0))


def test_pit_values_of_counts_are_uniform_within_their_steps():
    counts = np.floor(VALUES / 2)
    y = counts[0, 0]
    flat = counts.reshape(FLAT.shape)
    below, tied = (WEIGHTS * (flat < y)).sum(0), (WEIGHTS * (flat == y)).sum(0)
    pits = [tokui.loo_pit(DRAWS, counts, y, seed=seed).value for seed in range(10)]
    places = (np.array(pits) - below) / tied
    assert places.min() >= 0 and places.max() <= 1
    assert stats.kstest(places.ravel(), "uniform").pvalue > 0.001
    np.testing.assert_array_equal(tokui.loo_pit(DRAWS, counts, y, threads=1).value, pits[1])
    np.testing.assert_allclose(tokui.loo_pit(DRAWS, counts, y - 0.5).value, below, atol=1e-12)


def test_estimates_and_errors_match_exact_leave_one_out():
    """Under a flat prior on a normal mean, y_i given the others is N(their mean, n / (n - 1)).
    Each observation has draws of its own, so that the errors are independent."""
    random, n = np.random.default_rng(2), 200
    y = random.normal(size=n)
    means = random.normal(y.mean(), n**-0.5, (2000, n))
    terms, replicates = stats.norm.logpdf(y, means), random.normal(means)
    exact = stats.norm((y.sum() - y) / (n - 1), np.sqrt(n / (n - 1)))
    for found, want in [
        (tokui.loo_expect(terms, replicates), exact.mean()),
        (tokui.loo_expect(terms, replicates, "variance"), exact.var()),
        (tokui.loo_expect(terms, replicates, "sd"), exact.std()),
        (tokui.loo_expect(terms, replicates, "quantile", probs=0.8), exact.ppf(0.8)),
        (tokui.loo_pit(terms, replicates, y), exact.cdf(y)),
    ]:
        z = (found.value - want) / found.mcse
        assert abs(z.mean()) < 4 / np.sqrt(n) and abs(z.std() - 1) < 4 / np.sqrt(2 * n)


def test_doubtful_estimates_are_warned_of():
    heavy = np.log(np.random.default_rng(0).uniform(size=(4000, 1))) * [0.1, 1.5]
    with pytest.warns(tokui.TokuiWarning, match="1 of 2 observations.*observation 2") as caught:
        tokui.psis_weights(heavy)
    assert [(w.message.code, w.filename) for w in caught] == [("high_pareto_k", __file__)]
    with pytest.warns(tokui.TokuiWarning, match="No Pareto tail"):
        tokui.psis_weights(heavy[:10])


SPOILT = np.where(np.arange(70) == 66, np.nan, VALUES)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ([DRAWS, VALUES[:, :50]], {}, "4 x 50 draws of 70 observations"),
        ([DRAWS, VALUES.swapaxes(0, 1)], {}, "100 x 4 draws"),
        ([DRAWS, SPOILT], {}, "draw 1, observation 67: the value is -?nan"),
        ([SPOILT, VALUES], {}, "observation 67: the log-likelihood is NaN"),
        ([DRAWS, VALUES, "median"], {}, "kind is 'median'"),
        ([DRAWS, VALUES, "quantile"], {}, "quantiles need probabilities"),
        ([DRAWS, VALUES], {"probs": 0.5}, "quantiles need probabilities"),
        ([DRAWS, VALUES, "quantile"], {"probs": [0.5, 95]}, "probability 2 is 95"),
        ([DRAWS, VALUES], {"r_eff": [1, 1]}, "there are 70 observations"),
        ([DRAWS, VALUES], {"r_eff": np.zeros(70)}, "above 0"),
    ],
)
def test_bad_input_names_its_cause(arguments, options, message):
    with pytest.raises(tokui.InputError, match=message):
        tokui.loo_expect(*arguments, **options)


def test_pit_values_need_all_the_data():
    with pytest.raises(tokui.InputError, match="observed has 3 values"):
        tokui.loo_pit(DRAWS, VALUES, [1, 2, 3])
    with pytest.raises(tokui.InputError, match="observed value 67"):
        tokui.loo_pit(DRAWS, VALUES, SPOILT[0, 0])
