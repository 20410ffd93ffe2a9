"""What decides a ranking: the priors, the kind of response and the unit of sampling."""

import numpy as np
import pytest
from scipy import stats
from support.program import EXAMPLES, run, run_json, warning_codes
from support.tables import assert_within_error, write

RANDOM = np.random.default_rng(1)
A, B, NOISE = RANDOM.normal(size=(3, 60))
LEVELS = RANDOM.integers(4, size=60)


@pytest.fixture
def data(tmp_path):
    y = A - B + (LEVELS == 2) + NOISE
    return write(
        tmp_path / "d.csv",
        y=y,
        z=y + A * NOISE,
        yes=1 * (y > 0),
        count=np.floor(abs(y)).astype(int),
        a=A,
        b=B,
        u=A + 1000 * B + 5,
        v=A + 1001 * B,
        total=A + B,
        g=np.array(list("abcd"))[LEVELS],
        h=np.array(list("dacb"))[LEVELS],
    )


@pytest.mark.parametrize(
    "spec",
    [
        "linear(y ~ {})",
        "logistic(yes ~ {})",
        "poisson(count ~ {})",
        "reduced_rank(y + z ~ {}, rank=1)",
    ],
)
def test_default_priors_depend_only_on_the_span_of_the_predictors(data, spec):
    specs = [spec.format(terms) for terms in ("a + b + g", "h + u + v")]
    first, second = run_json("compare", data, *specs)["models"]
    assert_within_error(
        first, "free_energy", second["free_energy"], second["mcse_free_energy"] + 1e-8
    )


def test_coefficients_are_those_of_the_columns_as_given(data):
    (model,) = run_json("fit", data, "linear(y ~ u + v, noise_sd=0.01)")["models"]
    columns = np.genfromtxt(data, delimiter=",", names=True)
    design = np.c_[np.ones(60), columns["u"], columns["v"]]
    least_squares = np.linalg.lstsq(design, columns["y"], rcond=None)[0]
    for parameter, want in zip(model["parameters"], least_squares, strict=True):
        assert_within_error(parameter, "mean", want, 1e-5 * abs(want))


def test_a_predictor_that_others_determine_adds_nothing(data):
    plain, more = run_json(
        "compare", data, "linear(y ~ a + b + g)", "linear(y ~ a + b + total + g)"
    )["models"]
    assert more["free_energy"] == pytest.approx(plain["free_energy"], abs=1e-8)
    assert warning_codes(more) == {"collinear_predictors"} and more["doubtful"] == ["aic", "bic"]


def test_candidates_share_their_estimate_of_the_noise(tmp_path):
    year = np.arange(1971.0, 2021)
    y = 0.01 * (year - 1995) ** 2 + 0.2 * NOISE[:50]
    data = write(tmp_path / "d.csv", y=y, year=year, square=year**2)
    specs = ("linear(y ~ 1)", "linear(y ~ year + square)", "polynomial(y ~ year, degree=2)")
    flat, parabola, polynomial = run_json("compare", data, *specs)["models"]
    assert flat["prior"] == parabola["prior"]
    assert parabola["free_energy"] == pytest.approx(polynomial["free_energy"], abs=1e-6)
    assert flat["free_energy"] > parabola["free_energy"] + 90


def test_a_closed_form_warns_of_a_prior_that_conflicts():
    spec = "polynomial(dist ~ speed, degree=1, prior=watanabe, tau=[0.001, 100000])"
    weak, strong = run_json("compare", EXAMPLES / "cars.csv", spec)["models"]
    assert (warning_codes(weak), warning_codes(strong)) == (set(), {"prior_conflict"})


@pytest.mark.parametrize(
    "template",
    [
        "logistic(yes ~ a, prior_sd={2})",
        "mixture(y, k=2, kappa={inverse_square})",
        "mixture(y + z, k=1, kappa={inverse_square})",
        "mixture(count, k=2, family=poisson, mean={2})",
        "factor(y + z + a, k=1, loading_sd={2})",
        "param m ~ cauchy(1, {2})\nparam s ~ half_normal({2})\ny ~ normal(m, s)\n",
        "param m ~ uniform(-{2}, {2})\nparam s ~ lognormal(0, {2})\ny ~ normal(m, s)\n",
        "param s ~ half_normal({2})\nparam e[g] ~ normal(0, s)\ny ~ normal(e[g], 2)\n",
    ],
)
def test_sensitivity_matches_a_run_under_the_other_prior(data, template):
    specs = [
        template.replace("{2}", str(width)).replace("{inverse_square}", str(0.2 / width**2))
        for width in (1, 2, 4)
    ]
    narrower, given, wider = run_json("compare", data, *specs, "--criteria", "evidence")["models"]
    for key, other in (("free_energy_narrower", narrower), ("free_energy_wider", wider)):
        assert_within_error(given, key, other["free_energy"], other["mcse_free_energy"])


def test_the_sensitivity_of_a_closed_form_is_exact(data):
    (model,) = run_json("compare", data, "linear(y ~ 1)")["models"]
    y = np.genfromtxt(data, delimiter=",", names=True)["y"]
    for key, width in (("free_energy_narrower", 0.5), ("free_energy_wider", 2)):
        shape = y.var(ddof=1) * np.eye(60) + width**2 * y.var()
        density = stats.multivariate_t(np.full(60, y.mean()), shape, df=2).logpdf(y)
        assert model[key] == pytest.approx(-density, abs=1e-8)


@pytest.mark.parametrize("mean, changes", [(0.3, True), (1.5, False)])
def test_the_verdict_says_when_the_width_could_change_it(tmp_path, mean, changes):
    """At 0.3 the Bayes factor for a mean is 4.4, and with twice the width 2.2."""
    data = write(tmp_path / "d.csv", y=mean + np.tile([-1.0, 1.0], 50))
    models = ("param m ~ normal(0, 2)\ny ~ normal(m, 1)\n", "y ~ normal(0, 1)\n\n")
    text = " ".join(run("compare", data, *models).stdout.split())
    assert ("doubling it would bring model 2 into a tie" in text) == changes
    assert "halving" not in text


@pytest.mark.parametrize(
    "discrete",
    ["poisson(count ~ a)", "mixture(count, k=1, family=poisson)", "count ~ poisson(1)\n\n"],
)
def test_a_density_is_not_ranked_against_a_probability(data, discrete):
    result = run_json("compare", data, discrete, "linear(count ~ a)")
    assert result["best"] == {"prediction": None, "evidence": None}
    assert warning_codes(result) == {"incomparable"}
    for model in result["models"]:
        assert model["probability"] is None and "density" in model["reasons"]["probability"]
        assert model["elpd_diff"] is None and model["free_energy"] is not None


@pytest.mark.parametrize("folds", [[], ["--kfold", 2]])
def test_grouped_errors_count_groups(data, folds):
    arguments = ("compare", data, "linear(y ~ 1)", "linear(y ~ a + b)", "--group", "g", *folds)
    worse, better = run_json(*arguments, "--pointwise")["models"]
    rows = [np.array(model["pointwise"]["elpd_kfold"]) for model in (worse, better)]
    assert worse["se_diff"] == pytest.approx(2 * np.bincount(LEVELS, rows[0] - rows[1]).std(ddof=1))
    assert worse["se_elpd_kfold"] == pytest.approx(2 * np.bincount(LEVELS, rows[0]).std(ddof=1))


def test_a_summed_log_likelihood_is_named(tmp_path):
    np.save(tmp_path / "summed.npy", RANDOM.normal(-170, 1, (1000, 1)))
    (model,) = run_json("loo", tmp_path / "summed.npy")["models"]
    assert warning_codes(model) == {"summed_log_lik"} and "elpd_loo" in model["doubtful"]
