"""A truth outside the model, fixed inputs, other temperatures, the cumulant functions and the law
of t, against the closed forms of normal linear models."""

import math

import numpy as np
import pytest
from scipy import stats
from support.program import EXAMPLES, run, run_json, warning_codes
from support.repeats import near, one_repeat

ALPHAS = [-1, -0.5, 0.5, 1, 1.5, 2]
QUICK = ["--no-ladder", "--iterations", 100, "--warmup", 50]


def slope_model(sd):
    return f"param a ~ normal(0, 10)\ny ~ normal(a * x, {sd})"


def simulate(*arguments):
    return run_json("simulate", *arguments)


class Slope:
    """The posterior of slope_model(1) at an inverse temperature."""

    def __init__(self, x, y, beta=1):
        self.v = 1 / (beta * x @ x + 1 / 100)
        self.m = self.v * beta * x @ y
        self.v_out = 1 / (1 / self.v - beta * x * x)
        self.m_out = self.v_out * beta * (x @ y - x * y)
        self.variance = self.v * x * x * (y - self.m * x) ** 2 + (self.v * x * x) ** 2 / 2
        self.left_out = -stats.norm.logpdf(y, self.m_out * x, np.sqrt(1 + self.v_out * x * x))

    def cumulant(self, alpha, x, squares):
        """-log E[p^alpha] at rows whose residuals from the posterior mean have these squares."""
        spread = 1 + alpha * self.v * x * x
        return (alpha * math.log(2 * math.pi) + np.log(spread) + alpha * squares / spread) / 2

    def new_data(self, alpha, x, weights, sd, best):
        """G(alpha) less alpha times the loss of the slope `best`, where the true one is 1."""
        own = self.cumulant(alpha, x, sd**2 + ((1 - self.m) * x) ** 2)
        loss = (math.log(2 * math.pi) + sd**2 + ((1 - best) * x) ** 2) / 2
        return weights @ (own - alpha * loss)


@pytest.mark.parametrize(("sd", "beta"), [(2, 1), (1, 0.5), (2, 2)])
def test_one_data_set_matches_its_closed_forms(tmp_path, sd, beta):
    n, draws, rows = 50, 20000, 50000
    got, (x, y) = one_repeat(
        tmp_path,
        *("--truth", slope_model(sd), "--at", "a=1", "--inputs", "uniform(-2, 2)", slope_model(1)),
        *("--n", n, "--beta", beta, "--no-ladder", "--iterations", draws // 2, "--test-rows", rows),
    )
    (row,) = got["json"]["rows"]
    best = got["json"]["best_parameters"][0]["value"] if sd == 2 else 1
    assert abs(best - 1) < 4 * sd / math.sqrt(10000 * 4 / 3)
    assert row["baseline"] == ("best parameter" if sd == 2 else "truth")
    fit, loss = Slope(x, y, beta), -stats.norm.logpdf(y, best * x).mean()
    training = {a: fit.cumulant(a, x, (y - fit.m * x) ** 2).mean() - a * loss for a in ALPHAS}

    # In nats over all n rows: the noise of V, of a mean loss on the data, and of the test rows.
    spread, away = fit.variance.sum(), abs(fit.m - 1) / math.sqrt(fit.v) + 1
    noise = 4 * math.hypot(spread * math.sqrt(2), away / beta) / math.sqrt(draws / 3)
    of_rows = 4 * n * sd * away * math.sqrt(fit.v * 4 / 3 / rows)
    assert abs(n * (got["training_error"] - training[1])) < noise
    assert abs(n * (got["cv_error"] - fit.left_out.mean() + loss)) < noise * beta
    assert abs(n * (got["waic_error"] - training[1]) - beta * spread) < noise * beta
    assert abs(got["nu"] - beta * spread / 2) < noise * beta
    nodes, weights = np.polynomial.legendre.leggauss(30)
    new = {a: fit.new_data(a, 2 * nodes, weights / 2, sd, best) for a in ALPHAS}
    # Weights that cancel the score also cancel the part of the error that is linear in best - 1.
    tilt = n * 4 / 3 * abs((best - 1) * (fit.m - best))
    assert abs(n * (got["generalization_error"] - new[1])) < noise + of_rows + tilt
    for a in ALPHAS:
        thinned = math.sqrt(draws / 3 / 200) if beta == 1 else 1
        assert abs(n * (got[f"T({a})"] - training[a])) < noise * thinned * max(abs(a), a * a)
        assert abs(n * (got[f"G({a})"] - new[a])) < (noise + of_rows + tilt) * max(abs(a), a * a)


@pytest.mark.slow
def test_twice_the_noise_has_lambda_one_half_and_nu_two():
    arguments = ["--truth", slope_model(2), "--at", "a=1", slope_model(1), *QUICK]
    for given in ([], ["--lambda", "1/2"]):
        (row,) = simulate(*arguments, "--n", 1000, "--repeats", 12, *given)["rows"]
        assert (row["theory"]["lambda"], row["contains_truth"]) == (0.5, False)
        assert near(row["lambda_measured"], 0.5) and row["lambda_measured"]["se"] < 0.1
        assert abs(row["theory"]["nu"] - 2) < 3.5 * row["theory"]["mcse_nu"] < 0.1
        assert near(row["nu"], 2) and near(row["mean_t_residual"], 0)
        assert near(row["approximation_error"], 1.5 - math.log(2))


# A normal law fitted to a normal plus a uniform one, of variances 1/4 and 3.
LINE = ["--truth", "polynomial(y ~ x, degree=1)", "--at", "intercept=1, x=3, sigma=0.5"]
LINE += ["--inputs", "uniform(-1, 1)"]
KURTOSIS = 3 - 1.2 * (3 / 3.25) ** 2
NU = (1 + (KURTOSIS - 1) / 2) / 2


def test_several_families_share_the_truth_and_each_has_its_best_parameter():
    got = simulate(*LINE, "polynomial(y ~ x, degree=0:1)", "--n", "100,400", "--repeats", 60)
    small, large, _, holder = got["rows"]
    best = {item["name"]: item["value"] for item in got["best_parameters"] if item["n"] == 400}
    assert best == pytest.approx({"intercept": 1, "sigma": math.sqrt(3.25)}, abs=4 * 1.8 / 200)
    assert abs(large["theory"]["nu"] - NU) < 3.5 * large["theory"]["mcse_nu"]
    assert near(large["approximation_error"], math.log(13) / 2)
    assert large["baseline"] == "truth" and large["generalization_error"]["mean"] > 1
    errors = large["against_best"]
    assert near(large["lambda_measured"], 1) and near(errors["cv_error"], 1 / 400)
    assert near(errors["training_error"], (1 - 2 * NU) / 400)
    assert near(errors["least_loss"], -NU)
    rise = errors["wbic"]["mean"] - small["against_best"]["wbic"]["mean"]
    assert abs(rise - math.log(4)) < 3.5 * math.sqrt(2) * errors["wbic"]["se"]
    assert holder["against_best"]["cv_error"] == holder["cv_error"]
    assert (holder["theory"]["nu"], holder["approximation_error"]["mean"]) == (1.5, 0)


@pytest.mark.slow
def test_the_error_of_the_theorys_nu_is_calibrated():
    arguments = [*LINE, "polynomial(y ~ x, degree=0)", "--n", 20, "--repeats", 1, "--test-rows", 10]
    theories = [simulate(*arguments, "--seed", seed)["rows"][0]["theory"] for seed in range(100)]
    scores = [(theory["nu"] - NU) / theory["mcse_nu"] for theory in theories]
    assert stats.kstest(scores, "t", (9,)).pvalue > 1e-3


@pytest.mark.parametrize("sd", [1, 2])
def test_a_singular_best_parameter_is_never_taken_for_a_regular_one(sd):
    arguments = ["--truth", slope_model(sd), "--at", "a=0", EXAMPLES / "tanh.model", *QUICK]
    for seed in range(4):
        (row,) = simulate(*arguments, "--n", 20, "--repeats", 1, "--seed", seed)["rows"]
        assert (row["contains_truth"], row["theory"]["lambda"]) == (
            sd == 1,
            0.5 if sd == 1 else None,
        )


@pytest.mark.parametrize(
    ("prior", "mean", "want"),
    [
        ("normal(0, 1)", "a + b * x", 1),
        ("normal(0, 1)", "(a + 1) * (b + 1) * x", 0.5),
        ("normal(0, 1)", "a + b", 0.5),
        ("normal(0, 1)", "a^3 + b * x", 2 / 3),
        ("mixture(0.5, normal(0, 1) T[0, ], normal(0, 9) T[, 0])", "a + b * x", None),
    ],
)
def test_only_a_regular_truth_is_given_half_its_dimension(prior, mean, want):
    text = f"param a ~ {prior}\nparam b ~ normal(0, 1)\ny ~ normal({mean}, 1)"
    (row,) = simulate("--truth", text, "--at", "a=0, b=0", "--n", 9, "--repeats", 1, *QUICK)["rows"]
    assert row["theory"]["lambda"] == want


def test_two_best_densities_are_warned_of():
    truth = "param m ~ normal(0, 1)\ny ~ mixture(0.5, normal(m - 3, 0.5), normal(m + 3, 0.5))"
    model = "param m ~ normal(0, 5)\ny ~ cauchy(m, 0.5)"
    got = simulate("--truth", truth, model, "--n", 200, "--repeats", 20, *QUICK, "--test-rows", 200)
    assert "not_best_parameter" in warning_codes(got["models"][0])


def test_a_best_parameter_at_the_edge_of_the_prior_has_lambda_one():
    """There K rises linearly, so the prior's mass with K < t is proportional to t."""
    model = "param a ~ uniform(-1, 0.5)\ny ~ normal(a * x, 1)"
    truth = ["--truth", slope_model(1), "--at", "a=1"]
    got = simulate(*truth, model, "--n", 400, "--repeats", 12, "--no-ladder")
    (row,) = got["rows"]
    assert got["best_parameters"][0]["value"] == pytest.approx(0.5, abs=1e-5)
    assert row["theory"]["lambda"] is None and near(row["lambda_measured"], 1)
    assert warning_codes(got["models"][0]) == {"distant_best_parameter"}


def test_a_spline_outside_the_truth_has_no_one_best_parameter():
    truth = ["--truth", "polynomial(y ~ x, degree=3)", "--inputs", "uniform(-2, 2)"]
    truth += ["--at", "intercept=0, x=-1, x^2=0.3, x^3=1, sigma=0.5"]
    models = ["regression(y ~ s(x, k=4))", "regression(y ~ poly(x, 2))"]
    spline, fixed = simulate(*truth, *models, "--n", 200, "--repeats", 2, *QUICK)["rows"]
    assert "knots" in spline["reasons"]["lambda_measured"] and spline["contains_truth"] is False
    assert fixed["theory"]["lambda"] == 2


def test_a_series_outside_the_model_gets_no_lambda_even_if_one_is_given():
    truth = ["--truth", "hmm(y, states=2)", "--at", "mean=[0, 4], sd=1", "mixture(y, k=1)"]
    (row,) = simulate(*truth, "--lambda", 1, "--n", 100, "--repeats", 3, *QUICK)["rows"]
    assert row["lambda_measured"]["mean"] is None
    assert "series" in row["reasons"]["lambda_measured"]


def test_fixed_inputs_are_those_of_the_test_rows_too(tmp_path):
    design = np.array([3, -1, 0.5, 0.2])
    np.savetxt(tmp_path / "design.csv", design, header="x", comments="")
    got, (x, y) = one_repeat(
        tmp_path,
        *("--truth", slope_model(1), "--at", "a=1", "--design", tmp_path / "design.csv", "--n", 6),
        *("--fixed-inputs", "--no-ladder", "--iterations", 4000, "--test-rows", 50000),
    )
    assert list(x) == [*design, *design[:2]]
    want = Slope(x, y).new_data(1, x, np.full(6, 1 / 6), 1, 1)
    assert abs(got["generalization_error"] - want) < 4 * got["mcse_generalization_error"] + 0.005


def test_importance_sampling_at_a_leverage_point_is_warned_of():
    got = simulate("--preset", "leverage", slope_model(1), "--n", 25, "--repeats", 8, "--no-ladder")
    assert "high_pareto_k" in warning_codes(got["models"][0])


def test_fixed_inputs_from_a_law_are_drawn_once(tmp_path):
    arguments = ["simulate", "--truth", "linear(y ~ x)", "--fixed-inputs", "--repeats", 1]
    tables = []
    for n in (10, 20):
        run(*arguments, "--n", n, "--data", tmp_path / "data.csv")
        tables.append(np.loadtxt(tmp_path / "data.csv", delimiter=",", skiprows=1)[:10])
    assert sorted((tables[0] == tables[1]).sum(axis=0)) == [0, 10]


@pytest.mark.slow
def test_a_leverage_point_biases_cross_validation_and_not_waic():
    n = 100
    (row,) = simulate("--preset", "leverage", "--n", n, "--repeats", 400)["rows"]
    x = np.append(20, 2 * (np.arange(1, n) * (math.sqrt(5) - 1) / 2 % 1) - 1)
    rows = np.column_stack([np.ones(n), x])
    h = np.diag(rows @ np.linalg.solve(rows.T @ rows, rows.T))
    # With a known noise and a flat prior, n G and n C have these means. The noise adds 1/2 to both.
    g, c = np.log1p(h).sum() / 2, -np.log1p(-h).sum() / 2
    assert near(row["generalization_error"], (g + 0.5) / n)
    assert near(row["cv_bias"], (c - g) / n) and not near(row["cv_bias"], 0)
    assert near(row["waic_bias"], 0)


@pytest.mark.slow
@pytest.mark.parametrize("beta", [pytest.param(1, marks=pytest.mark.slow), 0.5])
def test_t_tends_to_a_gamma_law_in_a_regular_model(beta):
    """t = (z + xi)^2 / 2, for normal z and xi of variances 1 / beta and 1. The third cumulant
    adds 1.5 alpha^3 / (beta^2 n) to n T(alpha), so n must be large."""
    n, repeats = 1000, 150
    arguments = ["--truth", slope_model(1), "--n", n, "--beta", beta, *QUICK, "--test-rows", 500]
    got = simulate(*arguments, "--repeats", repeats)
    (row,), law = got["rows"], stats.gamma(0.5, scale=1 + 1 / beta)
    for cell in got["law_of_t"][:5]:
        want = law.cdf(cell["high"]) - law.cdf(cell["low"])
        assert near(cell["share"], want) and abs(cell["limit"] - want) < 3.5 * cell["share"]["se"]
    assert all(near(row["t_below"][f"q{level}"], level / 100) for level in (10, 50, 90))
    assert near(row["lambda_measured"], 0.5) and near(row["nu"], 0.5)
    assert row["theory"]["training_error"] == pytest.approx(-0.5 / n)
    for point, a in zip(got["cumulants"], ALPHAS, strict=True):
        g = a * (1 + 1 / beta - a / beta) / 2 / n
        assert (point["alpha"], point["theory_generalization"]) == (a, pytest.approx(g))
        assert near(point["generalization"], g) and near(point["training"], g - a / n)
    if beta != 1:
        assert "beta = 1" in row["reasons"]["free_energy"] and row["wbic"]["mean"] is None
        (wrong,) = simulate(*arguments, "--repeats", 30, "--lambda", 1)["rows"]
        assert not near(wrong["t_below"]["q50"], 0.5)
