"""Regressions in use: new rows, weights, gaps, labels, and the model file that one prints."""

import itertools
import re

import numpy as np
import pytest
from scipy import special, stats
from support import formulas
from support.program import EXAMPLES, refusal, run, run_json, warning_codes
from support.tables import assert_within_error, write

RANDOM = np.random.default_rng(1)
X = RANDOM.normal(size=60).round(2)
GROUPS = np.arange(60) % 6
Y = (1 + X + RANDOM.normal(size=6)[GROUPS] + RANDOM.normal(size=60) / 2).round(2)
COUNTS = RANDOM.poisson(np.exp(1 + X / 2))


def compare(*arguments):
    return run_json("compare", *arguments)["models"]


def assert_same_evidence(first, second):
    assert_within_error(first, "free_energy", second["free_energy"], second["mcse_free_energy"])


@pytest.mark.slow
@pytest.mark.parametrize(
    "spec",
    [
        "y ~ a * x + poly(w, 2)",
        "log(w) ~ 0 + a + scale(x) + offset(z)",
        "y ~ x + (x | g) + (1 | a/b)",
        "y ~ s(x, k=5)",
        "regression(k ~ x, family=hurdle_negative_binomial, zero=~z)",
        "regression(ordered(k) ~ x, family=ordinal)",
        "regression(a ~ x, family=categorical)",
        'regression(b ~ x + z, family=bernoulli, priors="z ~ cauchy(0, 1)")',
        "regression(Surv(w, flag) ~ x, family=weibull, dispersion=~z)",
    ],
)
def test_the_model_that_is_shown_is_the_same(tmp_path, spec):
    data = formulas.table(tmp_path / "d.csv")
    (tmp_path / "shown.model").write_text(run("fit", data, spec, "--show-model").stdout)
    assert_same_evidence(*compare(data, spec, tmp_path / "shown.model"))


def test_default_priors_do_not_depend_on_the_coding(tmp_path):
    data = formulas.table(tmp_path / "d.csv")
    specs = ["y ~ a * x", 'y ~ relevel(factor(a), "r") / I(1000 * x - 7)', "I(y / 100) ~ x * a"]
    energies = [model["free_energy"] for model in compare(data, *specs)]
    assert energies == pytest.approx([energies[0]] * 3)


@pytest.mark.parametrize("slope", [10, -30], ids=["fits", "adds spread"])
def test_an_offset_never_narrows_the_default_prior(tmp_path, slope):
    """With v ~ InvGamma(1, v0) and an intercept N(c, s^2 v / v0), y is multivariate t."""
    y = Y + 9 * X
    rest = y - slope * X
    s, v0 = max(y.std(), rest.std()), rest.var(ddof=1)
    data = write(tmp_path / "d.csv", y=y, x=X)
    formula = f"y ~ offset({slope} * x)"
    closed, sampled = compare(data, formula, f"regression({formula}, noise_sd={v0**0.5})")
    centre, covariance = np.full(60, rest.mean()), v0 * np.eye(60) + s**2
    want = -stats.multivariate_t.logpdf(rest, centre, covariance, df=2)
    assert closed["free_energy"] == pytest.approx(want)
    want = -stats.multivariate_normal.logpdf(rest, centre, covariance)
    assert_within_error(sampled, "free_energy", want)


@pytest.mark.parametrize("family", ["normal", "student"])
def test_an_offset_that_fits_exactly_is_named(tmp_path, family):
    data = write(tmp_path / "d.csv", y=GROUPS + 2, x=GROUPS)
    spec = f"regression(y ~ offset(x), family={family})"
    assert "'y - offset' is 2 in every row" in refusal("compare", data, spec)


@pytest.mark.parametrize("family", ["normal", "student"])
def test_an_offset_that_leaves_only_rounding_error_is_refused(tmp_path, family):
    data = tmp_path / "d.csv"
    data.write_text("y,o\n" + "".join(f"{0.7 * k + 0.1:.1f},{0.7 * k:.1f}\n" for k in range(20)))
    spec = f"regression(y ~ offset(o), family={family})"
    assert "'y - offset' is 0.1 in every row" in refusal("compare", data, spec)


def test_an_offset_leaves_the_priors_of_slopes_and_groups_alone(tmp_path):
    y = Y + 9 * X
    data = write(tmp_path / "d.csv", y=y, x=X, g=GROUPS)
    shown = run("fit", data, "y ~ x + (1 | g) + offset(10 * x)", "--show-model").stdout
    scales = re.findall(r"(?:half_normal\(|b = )([\d.]+)", shown)
    assert [float(scale) for scale in scales] == pytest.approx([y.std()] * 2)


@pytest.mark.parametrize(
    "spec",
    [
        "regression(y ~ 1, dispersion=~offset(x / 4 + {}))",
        "regression(count ~ 1, family=hurdle_poisson, zero=~offset(x + {}))",
    ],
)
def test_an_intercept_takes_up_a_constant_in_any_offset(tmp_path, spec):
    data = write(tmp_path / "d.csv", y=Y, count=COUNTS, x=X)
    near, far = (
        run_json("fit", data, spec.format(shift), "--temper")["models"][0] for shift in (0, 12)
    )
    assert_same_evidence(near, far)
    first, second = near["parameters"][1], far["parameters"][1]
    assert_within_error(second, "mean", first["mean"] - 12, first["mcse_mean"])


def test_rivals_on_another_scale_leave_a_prior_alone(tmp_path):
    data = write(tmp_path / "d.csv", y=np.exp(Y), x=X)
    specs = ["y ~ x", "log(y) ~ x", "sqrt(y) ~ x"]
    alone = [compare(data, spec)[0]["free_energy"] for spec in specs]
    assert [model["free_energy"] for model in compare(data, *specs)] == alone


def test_a_logged_response_is_a_lognormal_one(tmp_path):
    data = write(tmp_path / "d.csv", y=np.exp(Y), x=X)
    priors = "prior_sd=2, noise_scale=1"
    logged, own = compare(
        data, f"regression(log(y) ~ x, {priors})", f"regression(y ~ x, family=lognormal, {priors})"
    )
    residuals = Y - np.polyval(np.polyfit(X, Y, 1), X)
    want = stats.norm.logpdf(residuals, 0, residuals.std()).sum() - Y.sum()
    assert logged["max_log_lik"] == pytest.approx(want)
    assert_same_evidence(logged, own)


def test_new_rows_take_the_transforms_of_the_fitted_ones(tmp_path):
    data = write(tmp_path / "d.csv", y=Y, x=X, g=GROUPS)
    new = write(tmp_path / "new.csv", x=[2.0, 2.5], g=[5, 5])
    spec = "regression(y ~ poly(x, 2) + scale(exp(x)) + factor(g), prior_sd=1000, noise_sd=0.5)"
    (model,) = run_json("fit", data, spec, "--predict", new)["models"]

    def design(x, g):
        return np.column_stack([x, x**2, np.exp(x), np.eye(6)[g]])

    slopes = np.linalg.lstsq(design(X, GROUPS), Y, rcond=None)[0]
    wanted = design(np.array([2, 2.5]), [5, 5]) @ slopes
    for row, want in zip(model["predictions"], wanted, strict=True):
        assert_within_error(row, "mean", want, 1e-3)


@pytest.mark.parametrize(
    "spec",
    [
        'regression(y ~ 1 + (1 | g), noise_sd=0.5, priors="Intercept ~ normal(0, 3); sd = 2")',
        "param a ~ normal(0, 3)\nparam u[g] ~ normal(0, 2)\ny ~ normal(a + u[g], 0.5)\n",
    ],
)
def test_an_unseen_group_is_drawn_from_the_population(tmp_path, spec):
    data = write(tmp_path / "d.csv", y=Y, g=[f"g{g}" for g in GROUPS])
    new = write(tmp_path / "new.csv", g=["g0", "elsewhere"])
    (model,) = run_json("fit", data, spec, "--predict", new)["models"]
    of_group = 2**2 + 0.5**2 / 10
    variance = 1 / (1 / 3**2 + 6 / of_group)
    seen, unseen = model["predictions"]
    assert_within_error(unseen, "mean", variance * 6 * Y.mean() / of_group)
    assert_within_error(unseen, "sd", np.sqrt(variance + 2**2 + 0.5**2))
    assert seen["sd"] < 0.6 and "new_levels" in warning_codes(model)


def test_a_weight_counts_as_so_many_rows(tmp_path):
    weights = np.arange(60) % 4
    short = write(tmp_path / "short.csv", y=COUNTS, x=X, w=weights)
    long = write(tmp_path / "long.csv", y=COUNTS.repeat(weights), x=X.repeat(weights))
    (whole,) = compare(long, "poisson(y ~ x, prior_sd=2)")
    own = "param a, b ~ normal(0, 2)\ny ~ poisson(exp(a + b * x)), weight = w\n"
    for model in compare(short, "regression(y ~ x, family=poisson, prior_sd=2, weights=w)", own):
        assert_same_evidence(model, whole)
        assert_within_error(model, "elpd_loo", whole["elpd_loo"], whole["mcse_elpd_loo"])


def test_censored_exponential_times_have_a_closed_form(tmp_path):
    times, seen = np.exp(X), COUNTS > 1
    data = write(tmp_path / "d.csv", t=times, event=seen * 1)
    want = (1 + seen.sum()) * np.log(1 + times.sum()) - special.gammaln(1 + seen.sum())
    for model in compare(
        data,
        "param rate ~ gamma(1, 1)\nt ~ exponential(rate), right_censored = !event\n",
        'regression(Surv(t, event) ~ 1, family=exponential, priors="Intercept ~ gumbel(0, 1)")',
    ):
        assert_within_error(model, "free_energy", want)


def test_censored_and_whole_responses_are_not_ranked(tmp_path):
    data = write(tmp_path / "d.csv", t=np.exp(X), event=(COUNTS > 1) * 1)
    specs = [f"regression({left} ~ 1, family=exponential)" for left in ("t", "Surv(t, event)")]
    assert "incomparable" in warning_codes(run_json("compare", data, *specs))


def test_missing_responses_are_integrated_out(tmp_path):
    has_y, has_count = np.arange(60) % 3 > 0, np.arange(60) % 4 > 0
    data = write(
        tmp_path / "d.csv",
        y=np.where(has_y, Y.astype(str), "NA"),
        count=np.where(has_count, COUNTS.astype(str), ""),
        x=X,
    )
    text = (
        "param m ~ normal(0, 1)\nparam r ~ exponential(1)\ny ~ normal(m, 1)\ncount ~ poisson(r)\n"
    )
    y, counts = Y[has_y], COUNTS[has_count]
    of_y = stats.multivariate_normal(cov=np.eye(len(y)) + 1).logpdf(y)
    of_counts = (
        special.gammaln(1 + counts.sum())
        - (1 + counts.sum()) * np.log(1 + len(counts))
        - special.gammaln(1 + counts).sum()
    )
    assert_within_error(compare(data, text)[0], "free_energy", -of_y - of_counts)
    result = run_json("compare", data, "regression(y ~ 1, prior_sd=1, noise_sd=1)")
    assert_within_error(result["models"][0], "free_energy", -of_y)
    assert result["n"] == len(y) and "missing_responses" in warning_codes(result)


def test_a_density_written_as_a_formula(tmp_path):
    times = np.exp(X)
    data = write(tmp_path / "d.csv", t=times)
    text = "param rate ~ gamma(1, 1)\nt ~ log_density({} - rate * t + log(t > 0))\n"
    whole, unscaled = compare(data, text.format("log(rate)"), text.format("log(2 * rate)"))
    assert_within_error(whole, "free_energy", 61 * np.log(1 + times.sum()) - special.gammaln(61))
    assert "unnormalised" in warning_codes(unscaled) - warning_codes(whole)


@pytest.mark.slow
def test_a_spline_is_preferred_only_where_the_mean_bends(tmp_path):
    for bend in (0, 1):
        data = write(tmp_path / "d.csv", y=Y + 2 * bend * np.sin(3 * X), x=X)
        line, curve = compare(data, "y ~ x", "y ~ s(x)")
        assert (curve["free_energy"] < line["free_energy"]) == bend


def test_candidates_go_by_their_names_or_their_formulas():
    models = compare(EXAMPLES / "cars.csv", "line = dist ~ speed", "dist ~ 0 + I(speed^2)")
    assert [model["name"] for model in models] == ["line", "dist ~ 0 + I(speed^2)"]
    assert models[0]["spec"] == "regression(dist ~ speed)"


def test_a_long_comparison_prints_its_best():
    arguments = (
        EXAMPLES / "cars.csv",
        "polynomial(dist ~ speed, degree=0:9, prior=watanabe, tau=1:30)",
    )
    best = max(compare(*arguments), key=lambda model: model["elpd_loo"])
    done = run("compare", *arguments)
    assert best["name"].split(", ")[-1][:-1] in done.stdout
    assert len((done.stdout + done.stderr).splitlines()) < 150


FRAGILE = ["weibull", "binomial, trials=40, link=cloglog", "binomial, trials=40, link=probit"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "options"),
    [*itertools.product(["compare", "fit"], FRAGILE), ("fit", "zero_inflated_poisson")],
)
def test_the_width_of_a_vague_prior_does_not_matter(tmp_path, command, options):
    """With a predictor far from zero, nearly all of such a prior has no likelihood at all."""
    y = np.exp(Y) if options == "weibull" else COUNTS * 2 * (GROUPS > 1)
    data = write(tmp_path / "d.csv", y=y, age=60 + 10 * X)
    wide, vast = (
        run_json(command, data, f"regression(y ~ age, family={options}, prior_sd={sd})")["models"][
            0
        ]
        for sd in (100, 10000)
    )
    assert_within_error(vast, "training_loss", wide["training_loss"], wide["mcse_training_loss"])
    if command == "compare":
        added = 2 * np.log(100)
        assert_within_error(vast, "free_energy", wide["free_energy"] + added, 0.01)
