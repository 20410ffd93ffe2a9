"""Hard data get a right answer or a clear reason, never a confident wrong number."""

import numpy as np
import pytest
from scipy import integrate, optimize, special, stats
from support.program import refusal, run_json, warning_codes
from support.tables import assert_within_error, write

RNG = np.random.default_rng(1)
X, Z = RNG.normal(size=(2, 40))
Y = X + RNG.normal(size=40)
BRIEF = ["--budget", 100]


def compare(tmp_path, specs, *options, **columns):
    return run_json("compare", write(tmp_path / "d.csv", **columns), *specs, *options)["models"]


@pytest.mark.parametrize("scale, offset", [(1e-12, 0), (1e12, 0), (1, 1e9)])
def test_a_change_of_unit_moves_the_free_energy_by_its_jacobian(tmp_path, scale, offset):
    specs = ["polynomial(y ~ x, degree=0:2)", "linear(y ~ x + z)", "mixture(y, k=2)"]
    specs += ["network(y ~ x, hidden=1)", "reduced_rank(y ~ x + z, rank=1)", "factor(y, k=0)"]
    specs += ["hmm(y, states=2)"]
    before = compare(tmp_path, specs, *BRIEF, y=Y, x=X, z=Z)
    after = compare(tmp_path, specs, *BRIEF, y=Y * scale + offset, x=X * scale + offset, z=Z)
    for old, new in zip(before, after, strict=True):
        rounding = 1e-5 if offset else 0  # of the data themselves
        error = np.hypot(old["mcse_free_energy"], rounding)
        assert_within_error(new, "free_energy", old["free_energy"] + 40 * np.log(scale), error)


@pytest.mark.parametrize("n", [1, 2, 3])
def test_very_few_rows(tmp_path, n):
    spec = "mixture(y, k=1, mean=0, kappa=1, shape=2, scale=2)"
    (model,) = compare(tmp_path, [spec], y=Y[:n])
    truth = -stats.multivariate_t.logpdf(Y[:n], shape=np.eye(n) + 1, df=4)
    assert_within_error(model, "free_energy", truth)
    assert ("wbic" in model["reasons"]) == (n < 3)
    assert ("max_log_lik" in model["reasons"]) == (n == 1)


def test_a_constant_column_is_named(tmp_path):
    data = write(tmp_path / "d.csv", y=Y, x=X, c=[3] * 40)
    for spec in ("linear(y ~ .)", "mixture(c, k=2)", "factor(., k=1)", "network(y ~ ., hidden=1)"):
        assert "'c' is 3 in every row" in refusal("compare", data, spec)


def test_a_duplicated_column_adds_no_likelihood(tmp_path):
    single, double = compare(tmp_path, ["linear(y ~ x)", "linear(y ~ .)"], y=Y, x=X, again=X)
    assert double["max_log_lik"] == pytest.approx(single["max_log_lik"], abs=1e-6)
    (model,) = compare(tmp_path, ["factor(., k=1)"], *BRIEF, y=Y, x=X, again=X)
    assert model["max_log_lik"] is None


@pytest.mark.parametrize("spec", ["factor(., k=1)", "mixture(., k=1)", "hmm(., states=1)"])
def test_a_total_among_the_responses_is_named(tmp_path, spec):
    (model,) = compare(tmp_path, [spec], *BRIEF, x=X, z=Z, total=X + 1000 * Z + 5, y=Y)
    (message,) = (w["message"] for w in model["warnings"] if w["code"] == "collinear_responses")
    assert "'total'" in message
    for rows, close in ((40, X + Y / 100), (3, Y)):
        (model,) = compare(tmp_path, [spec], *BRIEF, x=X[:rows], z=Z[:rows], y=close[:rows])
        assert "collinear_responses" not in warning_codes(model)


@pytest.mark.slow
def test_more_parameters_than_rows_have_no_maximum(tmp_path):
    columns = {f"x{j}": RNG.normal(size=5) for j in range(8)}
    specs = ["linear(y ~ .)", "linear(y ~ ., prior_sd=1)", "reduced_rank(y ~ ., rank=1)"]
    for model in compare(tmp_path, specs, *BRIEF, y=Y[:5], **columns):
        assert model["bic"] is None
        assert "without bound" in model["reasons"]["bic"]
        assert np.isfinite(model["free_energy"])


def test_heavy_ties_do_not_give_a_collapsed_maximum(tmp_path):
    one, two = compare(tmp_path, ["mixture(y, k=1:2)"], *BRIEF, y=np.round(Y / 2))
    assert two["max_log_lik"] is None or two["max_log_lik"] < one["max_log_lik"] + 10
    assert "heavy_ties" in warning_codes(two) - warning_codes(one)


@pytest.mark.parametrize("spec", ["mixture(y, k=2)", "mixture(x + y, k=2)", "hmm(y, states=2)"])
@pytest.mark.parametrize("grain, is_heavy", [(0.2, False), (2, True)])
def test_only_heavy_ties_are_reported(tmp_path, spec, grain, is_heavy):
    (model,) = compare(tmp_path, [spec], "--budget", 20, y=np.round(Y / grain), x=X)
    assert ("heavy_ties" in warning_codes(model)) == is_heavy


def test_a_far_outlier_is_reported(tmp_path):
    (model,) = compare(tmp_path, ["linear(y ~ x, noise_sd=1)"], y=np.append(Y[1:], 60), x=X)
    assert "heavy tails" in model["misfit"] and model["moment_matched"] >= 1


def test_separated_classes(tmp_path):
    (model,) = compare(tmp_path, ["logistic(y ~ x)"], y=(X > 0).astype(int), x=X)
    grid = np.linspace(-15, 15, 301)
    line = grid[:, None, None] + grid[:, None] * stats.zscore(X)
    likelihood = np.exp(-np.logaddexp(0, -np.sign(X) * line).sum(2))
    prior = stats.norm.pdf(grid, 0, 2.5) * 0.1
    assert_within_error(model, "free_energy", -np.log(prior @ likelihood @ prior))
    assert model["max_log_lik"] == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize(
    "text, prior, likelihood, points",
    [
        pytest.param(
            "param a ~ normal(0, 5)\ny ~ normal(fmax(a, -a / 8) - 1, 0.3)",
            stats.norm(0, 5),
            lambda a, y: stats.norm.pdf(y, max(a, -a / 8) - 1, 0.3),
            [-14, -10, -6, 0, 0.5, 1, 1.5, 2],
            id="two far modes of unequal width",
        ),
        pytest.param(
            "param a ~ exponential(0.5)\ny ~ uniform(0, a)",
            stats.expon(scale=2),
            lambda a, y: stats.uniform.pdf(y, 0, a),
            [0.45, 1, 3, 30],
            id="zero on part of the prior",
        ),
        pytest.param(
            "param a ~ normal(5, 2)\ny ~ normal(sqrt(a - 4), 1)",
            stats.norm(5, 2),
            lambda a, y: stats.norm.pdf(y, np.sqrt(a - 4), 1),
            [4, 5, 20],
            id="NaN where it starts",
        ),
    ],
)
def test_awkward_posteriors(tmp_path, text, prior, likelihood, points):
    y = np.array([0.1, 0.45, 0.3, 0.2, 0.05, 0.4])
    (tmp_path / "m.model").write_text(text)
    (model,) = compare(tmp_path, [tmp_path / "m.model"], y=y)
    evidence = integrate.quad(
        lambda a: prior.pdf(a) * likelihood(a, y).prod(),
        points[0],
        points[-1],
        points=points,
        epsabs=0,
    )[0]
    assert_within_error(model, "free_energy", -np.log(evidence))
    assert ("undefined_likelihood" in warning_codes(model)) == ("sqrt" in text)


def regression_evidence(y, design, prior_sd, log_prior, grid):
    """The coefficients in closed form, and the log of the noise variance by quadrature."""
    u, singular, _ = np.linalg.svd(design)
    spread = np.zeros(len(y))
    spread[: len(singular)] = (prior_sd * singular) ** 2
    sd = np.sqrt(spread + np.exp(grid)[:, None])
    heights = stats.norm.logpdf(u.T @ y, 0, sd).sum(1) + log_prior(grid)
    return -special.logsumexp(heights) - np.log(grid[1] - grid[0])


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_vague_gamma_prior_of_bugs(tmp_path, seed):
    (tmp_path / "m.model").write_text(
        "param a ~ normal(0, 1000)\nparam b ~ normal(0, 1000)\nparam tau ~ gamma(0.001, 0.001)\n"
        "y ~ normal(a + b * x, 1 / sqrt(tau))"
    )
    (model,) = compare(
        tmp_path, [tmp_path / "m.model"], "--seed", seed, "--precision", 0.2, y=Y, x=X
    )
    truth = regression_evidence(
        Y,
        np.c_[np.ones(40), X],
        1000,
        lambda v: stats.gamma.logpdf(np.exp(-v), 0.001, scale=1000) - v,
        np.linspace(-4, 4, 200),
    )
    assert model["mcse_free_energy"] < 0.2
    assert_within_error(model, "free_energy", truth)


@pytest.mark.slow
def test_a_funnel_of_twelve_decades(tmp_path):
    (tmp_path / "m.model").write_text(
        "param a ~ normal(0, 10)\nparam s ~ half_cauchy(5)\ny ~ normal(a, s)"
    )
    (model,) = compare(tmp_path, [tmp_path / "m.model"], "--budget", 4000, y=Y * 1e-12)
    truth = regression_evidence(
        Y * 1e-12,
        np.ones((40, 1)),
        10,
        lambda v: stats.halfcauchy.logpdf(np.exp(v / 2), scale=5) + v / 2 - np.log(2),
        np.linspace(-60, -50, 200),
    )
    assert model["mcse_free_energy"] < 1
    assert_within_error(model, "free_energy", truth)
    assert "prior_conflict" in warning_codes(model)


@pytest.mark.parametrize("shift, conflicts", [(25, False), (100, True)])
def test_data_far_out_in_the_prior(tmp_path, shift, conflicts):
    (tmp_path / "m.model").write_text("param a ~ normal(0, 10)\ny ~ normal(a, 1)")
    (model,) = compare(tmp_path, [tmp_path / "m.model"], "--precision", 0.3, y=Y + shift)
    assert ("prior_conflict" in warning_codes(model)) == conflicts
    assert_within_error(
        model, "free_energy", -stats.multivariate_normal.logpdf(Y + shift, cov=np.eye(40) + 100)
    )


def test_a_maximum_does_not_depend_on_a_prior_that_hides_it(tmp_path):
    b = (Y > 0).astype(int)
    specs = ["linear(y ~ x, prior_sd=10)", "polynomial(y ~ x, degree=2, prior=watanabe)"]
    line, raw = compare(tmp_path, specs, *BRIEF, y=Y, x=X + 1e9)
    residual = Y - np.polyval(np.polyfit(X, Y, 1), X)
    assert line["max_log_lik"] == pytest.approx(
        stats.norm.logpdf(residual, 0, residual.std()).sum(), abs=1e-3
    )
    assert "collinear" in raw["reasons"]["bic"]

    (odds,) = compare(tmp_path, ["logistic(b ~ x, prior_sd=2)"], *BRIEF, b=b, x=X + 1e9)
    best = optimize.minimize(
        lambda w: np.logaddexp(0, (1 - 2 * b) * (w[0] + w[1] * X)).sum(), [0, 0]
    )
    assert odds["max_log_lik"] == pytest.approx(-best.fun, abs=1e-3)
    assert "centre it" in refusal(
        "compare", tmp_path / "d.csv", "reduced_rank(b ~ x, rank=1, prior_sd=1)"
    )


def test_a_huge_misfit_leaves_lambda_regular(tmp_path):
    (model,) = compare(
        tmp_path, ["linear(y ~ x, noise_sd=1)"], "--budget", 500, y=np.append(Y[1:], 1e6), x=X
    )
    assert_within_error(model, "lambda_hat", 1, np.spacing(-model["max_log_lik"]))


@pytest.mark.parametrize("mean, is_rough", [(1e6, False), (1e13, True)])
def test_rounding_in_the_likelihood_is_reported(tmp_path, mean, is_rough):
    (model,) = compare(tmp_path, ["poisson(y ~ 1)"], *BRIEF, y=np.round(mean + np.sqrt(mean) * Z))
    assert ("rough_likelihood" in warning_codes(model)) == is_rough


def test_gaps_in_a_series_and_repeated_candidates_are_named(tmp_path):
    specs = ["hmm(y, states=1)", "mixture(y, k=1)", "mixture(y,k=1)"]
    models = compare(tmp_path, specs, *BRIEF, "--drop-missing", y=[*Y[:20], "NA", *Y[20:]])
    named = [warning_codes(model) & {"broken_series", "repeated_model"} for model in models]
    assert named == [{"broken_series"}, set(), {"repeated_model"}]
