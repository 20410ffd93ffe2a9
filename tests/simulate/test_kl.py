"""tokui kl against SciPy's densities and quadrature, and against formulas by hand."""

import math

import numpy as np
import pytest
from scipy import integrate, special, stats
from support.program import refusal, run, run_json

CONTINUOUS = {
    "normal(1, 2)": stats.norm(1, 2),
    "std_normal()": stats.norm(),
    "student_t(5, 0.5, 1.5)": stats.t(5, 0.5, 1.5),
    "cauchy(0, 1)": stats.cauchy(),
    "cauchy(2, 3)": stats.cauchy(2, 3),
    "double_exponential(1, 0.5)": stats.laplace(1, 0.5),
    "double_exponential(-1, 2)": stats.laplace(-1, 2),
    "logistic(0, 0.7)": stats.logistic(0, 0.7),
    "gumbel(1, 2)": stats.gumbel_r(1, 2),
    "gamma(3, 2)": stats.gamma(3, scale=0.5),
    "exponential(0.5)": stats.expon(scale=2),
    "chi_square(5)": stats.chi2(5),
    "inv_gamma(4, 3)": stats.invgamma(4, scale=3),
    "lognormal(0.2, 0.6)": stats.lognorm(0.6, scale=math.exp(0.2)),
    "weibull(1.5, 2)": stats.weibull_min(1.5, scale=2),
    "beta(2, 3)": stats.beta(2, 3),
    "beta(4, 1.5)": stats.beta(4, 1.5),
    "uniform(-1, 2)": stats.uniform(-1, 3),
    "normal(0, 1) T[0.5, ]": stats.truncnorm(0.5, np.inf),
}
NORMAL, GAMMA, BETA = "normal(1, 2)", "gamma(3, 2)", "beta(2, 3)"
POSITIVE = [GAMMA, "exponential(0.5)", "inv_gamma(4, 3)", "lognormal(0.2, 0.6)"]
FORMULAS = [
    *((q, p) for q in [*POSITIVE, BETA] for p in [*POSITIVE, NORMAL] if "expon" not in q),
    *((q, NORMAL) for q in ["std_normal()", "logistic(0, 0.7)", "uniform(-1, 2)", "chi_square(5)"]),
    ("double_exponential(1, 0.5)", NORMAL),
    ("double_exponential(1, 0.5)", "double_exponential(-1, 2)"),
    ("cauchy(0, 1)", "cauchy(2, 3)"),
    (BETA, "beta(4, 1.5)"),
    (BETA, "uniform(-1, 2)"),
]
INTEGRALS = [
    (NORMAL, "student_t(5, 0.5, 1.5)"),
    ("double_exponential(1, 0.5)", "student_t(5, 0.5, 1.5)"),
    ("cauchy(0, 1)", "student_t(5, 0.5, 1.5)"),
    ("gumbel(1, 2)", "logistic(0, 0.7)"),
    ("weibull(1.5, 2)", GAMMA),
    ("normal(0, 1) T[0.5, ]", "weibull(1.5, 2)"),
]


def cross_entropy(q, p):
    def term(x):
        return -q.pdf(x) * p.logpdf(x) if q.pdf(x) > 0 else 0.0

    low, high = q.support()
    cuts = sorted({low, high, q.median(), float(np.clip(p.median(), low, high))})
    return sum(integrate.quad(term, a, b)[0] for a, b in zip(cuts, cuts[1:], strict=False))


@pytest.mark.parametrize(("q", "p"), FORMULAS + INTEGRALS)
def test_continuous_pairs_agree_with_scipy(q, p):
    got = run_json("kl", q, p)
    entropy = CONTINUOUS[q].entropy() if "T[" not in q else cross_entropy(*[CONTINUOUS[q]] * 2)
    cross = cross_entropy(CONTINUOUS[q], CONTINUOUS[p])
    assert got["method_cross_entropy"] == ("closed form" if (q, p) in FORMULAS else "quadrature")
    assert [got["entropy"], got["cross_entropy"], got["kl"]] == pytest.approx(
        [entropy, cross, cross - entropy], abs=1e-7
    )


def test_a_mixture_agrees_with_a_fine_grid():
    x = np.linspace(-15, 18, 20001)
    q = 0.3 * stats.norm.pdf(x) + 0.7 * stats.norm.pdf(x, 3)
    p = 0.5 * stats.norm.pdf(x, 1, 2) + 0.5 * stats.t.pdf(x, 3)
    got = run_json(
        "kl",
        "mixture([0.3, 0.7], normal([0, 3], 1))",
        "mixture([0.5, 0.5], normal(1, 2), student_t(3, 0, 1))",
    )
    assert got["kl"] == pytest.approx(special.rel_entr(q, p).sum() * (x[1] - x[0]), abs=1e-10)


def test_narrow_components_far_apart_are_all_found():
    got = run_json("kl", "mixture([0.25, 0.75], normal([0, 1000], [1e-9, 0.01]))", "normal(0, 900)")
    parts = 0.25 * stats.norm(0, 1e-9).entropy() + 0.75 * stats.norm(0, 0.01).entropy()
    assert got["entropy"] == pytest.approx(parts + stats.entropy([0.25, 0.75]), abs=1e-8)


@pytest.mark.parametrize(
    ("q", "p", "want"),
    [
        # A variance of 201 that lies nearly all in the far tails, and a pole at 0.
        ("student_t(2.01, 0, 1)", "normal(0, 1)", math.log(2 * math.pi) / 2 + 201 / 2),
        ("gamma(0.01, 1)", "weibull(1, 1)", 0.01),
        ("beta(0.5, 0.5)", "exponential(1) T[, 1]", 0.5 + math.log(1 - math.exp(-1))),
        ("beta(2, 0.1)", "exponential(1) T[, 1]", 2 / 2.1 + math.log(1 - math.exp(-1))),
    ],
)
def test_hard_integrals_lie_within_their_errors(q, p, want):
    got = run_json("kl", q, p)
    assert abs(got["cross_entropy"] - want) <= got["error_cross_entropy"] + 1e-13
    assert (got["error_cross_entropy"] > 1e-4) == bool(got["warnings"]) == (q == "beta(2, 0.1)")


def test_counts_agree_with_a_plain_sum():
    k = np.arange(20000)
    q = 0.4 * stats.poisson.pmf(k, 2) + 0.6 * stats.poisson.pmf(k, 9000)
    log_p = stats.nbinom.logpmf(k, 0.5, 0.5 / 4000.5)
    got = run_json("kl", "mixture([0.4, 0.6], poisson([2, 9000]))", "neg_binomial_2(4000, 0.5)")
    assert got["method_kl"] == "sum"
    assert [got["entropy"], got["cross_entropy"]] == pytest.approx(
        [special.entr(q).sum(), -q @ log_p], abs=1e-8
    )


@pytest.mark.slow
def test_too_many_terms_go_to_monte_carlo():
    got = run_json("kl", "neg_binomial_2(1e8, 1)", "neg_binomial_2(2e8, 1)")
    # Geometric laws this wide are exponential to eight digits.
    assert got["method_kl"] == "Monte Carlo"
    assert abs(got["kl"] - (math.log(2) - 0.5)) < 4 * got["mcse_kl"] < 0.004


@pytest.mark.parametrize(
    ("q", "p", "reason"),
    [
        ("normal(0, 1)", "uniform(-100, 100)", "has none"),
        ("poisson(3)", "binomial(1000, 0.003)", "has none"),
        ("uniform(0, 3)", "mixture([0.5, 0.5], uniform([0, 2], [1, 3]))", "has none"),
        ("uniform(2, 3)", "uniform(0, 1)", "has none"),
        ("uniform(-3, -2)", "exponential(1)", "has none"),
        ("mixture([0.5, 0.5], uniform([0, 2], [1, 3]))", "uniform(0, 1)", "has none"),
        ("bernoulli(1)", "bernoulli(0)", "has none"),
        ("cauchy(0, 1)", "normal(0, 1)", "too fast"),
        ("student_t(2, 0, 1)", "normal(0, 1)", "too fast"),
        ("exponential(1)", "inv_gamma(2, 1)", "too fast"),
    ],
)
def test_an_infinite_divergence_is_null_with_its_reason(q, p, reason):
    got = run_json("kl", q, p)
    assert got["kl"] is None and got["cross_entropy"] is None and math.isfinite(got["entropy"])
    assert reason in got["reasons"]["kl"]
    assert "inf" in run("kl", q, p).stdout


def test_ends_that_meet_and_components_without_weight_leave_no_gap():
    halves = "mixture([0.5, 0.5], uniform([0, 1], [1, 2]))"
    assert run_json("kl", "uniform(0, 2)", halves)["kl"] == pytest.approx(0, abs=1e-9)
    assert run_json("kl", "uniform(1, 2)", "uniform(0, 2)")["kl"] == pytest.approx(math.log(2))


def test_formulas_hold_at_extreme_scales_or_say_what_they_lose():
    got = run_json("kl", "normal(0, 1e200)", "normal(0, 2e200)")
    assert got["kl"] == pytest.approx(math.log(2) - 3 / 8)
    # This gamma is normal to twelve digits.
    got = run_json("kl", "gamma(1e12, 1)", "normal(1e12, 1e6)")
    assert abs(got["entropy"] - stats.norm(0, 1e6).entropy()) < got["error_entropy"] < 0.05


def test_a_warning_goes_to_standard_error():
    done = run("kl", "beta(2, 0.1)", "exponential(1) T[, 1]")
    assert "Shift or mirror" in done.stderr and "mirror" not in done.stdout


def test_a_law_is_at_no_distance_from_itself():
    law = "mixture([0.5, 0.5], gumbel(0, 1), student_t(3, 4, 1))"
    assert run_json("kl", law, law)["kl"] == 0


def test_bad_input_is_named():
    assert "discrete" in refusal("kl", "poisson(1)", "normal(0, 1)")
    assert "did you mean 'normal'" in refusal("kl", "normal(0, 1)", "norml(0, 1)")
    assert "positive" in refusal("kl", "normal(0, -1)", "normal(0, 1)")
    assert "two distributions" in refusal("kl", "normal(0, 1)", status=2)
