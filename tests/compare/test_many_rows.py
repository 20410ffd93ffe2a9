"""Models of many rows, sampled from fitted references, against quadrature."""

import numpy as np
import pytest
from scipy import special, stats
from support.program import run_json, warning_codes
from support.tables import assert_within_error, write

N = 1000
RNG = np.random.default_rng(1)
X = 3 + RNG.normal(size=N)
CASES = {
    "logistic": (
        RNG.binomial(1, special.expit(X - 5)),
        [(-12, 0), (-0.6, 2.6)],
        lambda y, line: y * line - np.logaddexp(0, line),
    ),
    "poisson": (
        RNG.poisson(np.exp(X / 2 - 2)),
        [(-5, 0.5), (-0.2, 1.2)],
        lambda y, line: y * line - np.exp(line) - special.gammaln(y + 1),
    ),
}


def by_quadrature(y, ranges, log_density):
    a, b = (np.linspace(*ends, 241) for ends in ranges)
    loss = np.array([-log_density(y, first + b[:, None] * X).sum(1) for first in a])
    log_prior = stats.norm.logpdf(a, 0, 5)[:, None] + stats.norm.logpdf(b, 0, 5)
    beta = 1 / np.log(N)
    weights = special.softmax(log_prior - beta * loss)
    wbic = (weights * loss).sum()
    return {
        "free_energy": -special.logsumexp(log_prior - loss) - np.log((a[1] - a[0]) * (b[1] - b[0])),
        "wbic": wbic,
        "lambda_hat": beta**2 * (weights * (loss - wbic) ** 2).sum(),
    }


@pytest.mark.slow
@pytest.mark.parametrize("family", CASES)
def test_estimates_and_their_errors(tmp_path, family):
    data = write(tmp_path / "d.csv", y=CASES[family][0], x=X)
    # Each spelling of the prior is a candidate with its own random stream.
    spellings = ", ".join("5." + "0" * zeros for zeros in range(1, 17))
    models = run_json("compare", data, f"{family}(y ~ x, prior_sd=[{spellings}])")["models"]
    assert {model["method"] for model in models} == {"fitted reference"}
    for key, truth in by_quadrature(*CASES[family]).items():
        scores = np.array([(model[key] - truth) / model[f"mcse_{key}"] for model in models])
        assert abs(scores.mean()) < 4 / np.sqrt(len(scores)), key
        assert 1e-4 < stats.chi2.cdf(scores @ scores, len(scores)) < 1 - 1e-4, key


def test_a_posterior_far_from_normal_takes_the_ladder(tmp_path):
    data = write(tmp_path / "d.csv", y=np.zeros(N, dtype=int))
    (model,) = run_json("compare", data, "logistic(y ~ 1, prior_sd=30)")["models"]
    assert model["method"] == "tempered nuts"
    a = np.linspace(-250, 0, 5001)
    heights = stats.norm.logpdf(a, 0, 30) - N * np.logaddexp(0, a)
    assert_within_error(model, "free_energy", -special.logsumexp(heights) - np.log(0.05))


MANY = 50_000
HEAVY = np.random.default_rng(2).standard_t(4, MANY) + 1


def with_mean(tmp_path, formula, *options):
    (tmp_path / "m.model").write_text(f"param a ~ normal(0, 2)\ny ~ student_t(4, {formula}, 1)\n")
    data = write(tmp_path / "d.csv", y=HEAVY)
    return run_json("compare", data, tmp_path / "m.model", *options)["models"][0]


def test_a_model_file_of_one_mode_needs_no_ladder(tmp_path):
    model = with_mean(tmp_path, "sinh(a)")
    assert model["method"] == "fitted reference" and warning_codes(model) == set()
    a = np.arcsinh(1) + np.linspace(-0.05, 0.05, 101)
    heights = [stats.t.logpdf(HEAVY, 4, np.sinh(x)).sum() for x in a] + stats.norm.logpdf(a, 0, 2)
    assert_within_error(model, "free_energy", -special.logsumexp(heights) - np.log(0.001))


@pytest.mark.slow
def test_a_second_mode_is_found_and_weighed(tmp_path):
    model = with_mean(tmp_path, "(a - 1)^2")
    assert model["method"] == "fitted reference" and warning_codes(model) == set()
    a = np.add.outer([0, 2], np.linspace(-0.03, 0.03, 61)).ravel()
    heights = [stats.t.logpdf(HEAVY, 4, (x - 1) ** 2).sum() for x in a] + stats.norm.logpdf(a, 0, 2)
    assert_within_error(model, "free_energy", -special.logsumexp(heights) - np.log(0.001))
