"""What simulate measures, against closed forms and quadrature; and the presets at a small size."""

import math

import numpy as np
import pytest
from scipy import special, stats
from support.program import EXAMPLES, run_json
from support.repeats import near, one_repeat, read_rows


def test_a_normal_mean_matches_its_closed_forms(tmp_path):
    n, draws, rows = 10, 8000, 100000
    (tmp_path / "m.model").write_text("param mu ~ normal(0, 2)\ny ~ normal(mu, 1)\n")
    got, y = one_repeat(
        tmp_path,
        *("--truth", tmp_path / "m.model", "--at", "mu=1", "--n", n, "--lambda", "1/2"),
        *("--iterations", draws // 2, "--test-rows", rows),
    )
    v = 1 / (n + 1 / 4)
    m = v * y.sum()
    d, truth = m - 1, -stats.norm.logpdf(y, 1).sum()
    g = (math.log(1 + v) + (1 + d * d) / (1 + v) - 1) / 2
    assert abs(got["generalization_error"] - g) < 4 * got["mcse_generalization_error"] + 2 * v / 80
    left_out = stats.norm.logpdf(y, (y.sum() - y) / (1 / v - 1), math.sqrt(1 + 1 / (1 / v - 1)))
    assert abs(got["cv_error"] + (left_out.sum() + truth) / n) < 4 * got["mcse_cv_error"]
    evidence = stats.multivariate_normal(np.zeros(n), np.eye(n) + 4).logpdf(y)
    assert abs(got["free_energy"] + evidence + truth) < 4 * got["mcse_free_energy"]
    assert got["least_loss"] == pytest.approx(-n * (y.mean() - 1) ** 2 / 2, abs=1e-6)

    # K = u^2 / 2 and K - K_n = u (mean y - 1) for u = mu - 1, whose posterior is N(d, v).
    effective = draws / 3
    of_rows = n * math.sqrt((d * d + v) / rows)
    of_draws = n * math.sqrt((d * d * v + v * v / 2) / effective)
    t, xi = n * (d * d + v) / 2, n * d * (y.mean() - 1)
    fluctuation = n * (v + d * d * v + v * v / 2)
    assert abs(got["mean_t"] - t) < 4 * math.hypot(of_rows, of_draws)
    assert abs(got["mean_sqrt_t_xi"] - xi) < 4 * math.hypot(of_rows, 2 * of_draws)
    assert got["fluctuation"] == pytest.approx(fluctuation, rel=4 * math.sqrt(2 / effective))
    assert got["cv_residual"] == pytest.approx(
        n * got["cv_error"] - (1 - got["mean_sqrt_t_xi"] + got["fluctuation"]) / 2
    )


def test_the_inputs_and_parameters_are_as_given(tmp_path):
    _, (x, z, y) = one_repeat(
        tmp_path,
        *("--truth", "linear(y ~ x + z)", "--at", "intercept=100, x=-2, z=0.5, sigma=0.1"),
        *("--inputs", "z ~ bernoulli(0.25); uniform(3, 5)", "--n", 2000, "--test-rows", 10),
    )
    assert stats.kstest(x, "uniform", (3, 2)).pvalue > 1e-3
    assert stats.binomtest(int(z.sum()), 2000, 0.25).pvalue > 1e-3
    assert stats.kstest(y - 100 + 2 * x - 0.5 * z, "norm", (0, 0.1)).pvalue > 1e-3


def test_the_criteria_of_a_data_set_are_those_of_compare(tmp_path):
    models = "polynomial(y ~ x, degree=1:4)"
    files = ["--csv", tmp_path / "repeats.csv", "--data", tmp_path / "data.csv"]
    run_json("simulate", "--preset", "polynomial", "--repeats", 1, "--n", 40, models, *files)
    x, y = np.loadtxt(tmp_path / "data.csv", delimiter=",", skiprows=1).T
    truth = -stats.norm.logpdf(y, 0.3 - 1.5 * x + 2.5 * x**3, 0.2).sum()
    compared = run_json("compare", tmp_path / "data.csv", models)["models"]
    for row, model in zip(read_rows(tmp_path / "repeats.csv"), compared, strict=True):
        for key in ("free_energy", "wbic", "sbic", "bic", "aic"):
            assert float(row[key]) == pytest.approx(model[key] - truth)
        for key in ("training", "cv", "waic"):
            assert float(row[f"{key}_error"]) == pytest.approx(model[f"{key}_loss"] - truth / 40)


@pytest.mark.slow
def test_polynomial_cross_validation_is_the_generalisation_error_of_one_fewer(tmp_path):
    models = "polynomial(y ~ x, degree=2:4, prior=watanabe)"
    rows = run_json("simulate", "--preset", "polynomial", models, "--csv", tmp_path / "r.csv")[
        "rows"
    ]
    fits = read_rows(tmp_path / "r.csv")
    assert len(fits) == 1200
    assert all(float(fit["training_error"]) <= float(fit["cv_error"]) for fit in fits)
    for fewer, more in zip(rows[::2], rows[1::2], strict=True):
        g, c = fewer["generalization_error"], more["cv_error"]
        assert (fewer["n"], more["n"]) == (29, 30)
        assert abs(g["mean"] - c["mean"]) < 3 * math.hypot(g["se"], c["se"])

    assert [row["theory"]["lambda"] for row in rows[1::2]] == [2, 2.5, 3]
    assert [row["contains_truth"] for row in rows[1::2]] == [False, True, True]
    assert "improper" in rows[1]["reasons"]["free_energy"]
    errors = np.array([float(fit["cv_error"]) for fit in fits[600:]]).reshape(200, 3)
    for m, row in enumerate(rows[1::2]):
        assert row["picked"]["cv_error"]["mean"] == np.mean(errors.argmin(axis=1) == m)
        assert row["cv_error"] == pytest.approx(
            {"mean": errors[:, m].mean(), "se": stats.sem(errors[:, m])}
        )


def tanh_by_quadrature(x, y):
    """F and WBIC, less the truth's loss."""
    nodes, weights = special.roots_legendre(120)
    grid, prior = 2 * nodes, np.outer(weights, weights) / 4
    unit = np.tanh(np.outer(grid, x))
    gain = np.outer(grid, unit @ y) - np.outer(grid**2, (unit**2).sum(axis=1)) / 2
    tempered = prior * np.exp(gain / math.log(len(y)))
    return -math.log((prior * np.exp(gain)).sum()), -(tempered * gain).sum() / tempered.sum()


def test_tanh_free_energy_of_one_data_set_matches_quadrature(tmp_path):
    got, (x, y) = one_repeat(tmp_path, "--preset", "tanh", "--n", 100, "--precision", 0.02)
    assert -2 < x.min() < -1.7 and 1.7 < x.max() < 2 < np.abs(y).max()
    assert abs(got["free_energy"] - tanh_by_quadrature(x, y)[0]) < 4 * got["mcse_free_energy"]


@pytest.mark.slow
def test_tanh_free_energy_follows_the_law_and_bic_does_not():
    arguments = ["--preset", "tanh", "--n", "20,100,450", "--repeats", 30, "--test-rows", 100]
    rows = run_json("simulate", *arguments)["rows"]
    random = np.random.default_rng(1)
    for row in rows:
        n = row["n"]
        law = math.log(n) / 2 - math.log(math.log(n))
        assert row["theory"]["free_energy"] == pytest.approx(law)
        exact = [
            tanh_by_quadrature(random.uniform(-2, 2, n), random.normal(size=n)) for _ in range(300)
        ]
        for key, values in zip(("free_energy", "wbic"), np.transpose(exact), strict=True):
            error = math.hypot(values.std() / math.sqrt(30), stats.sem(values))
            assert abs(row[key]["mean"] - values.mean()) < 3.5 * error
        # The constant is 0.4 at n = 20 and creeps up like 1 / log n.
        assert 0 < np.mean(exact, axis=0)[0] - law < 1.2
        assert abs(row["wbic"]["mean"] - row["free_energy"]["mean"]) < 0.3
    gaps = [row["bic"]["mean"] - row["free_energy"]["mean"] for row in rows]
    assert 1 < gaps[0] < gaps[1] < gaps[2] and gaps[2] > 3


def test_a_preset_is_ordinary_arguments():
    small = ["--n", 20, "--repeats", 2]
    spelled = ["--truth", "tanh.model", "--at", "a=0, b=0", "--inputs", "x ~ uniform(-2, 2)"]
    theory = ["--lambda", "1/2", "--multiplicity", 2]
    by_hand = run_json("simulate", *spelled, *theory, *small, cwd=EXAMPLES)
    assert run_json("simulate", "--preset", "tanh", *small)["rows"] == by_hand["rows"]


@pytest.mark.slow
def test_reduced_rank_has_the_coefficient_twelve():
    (row,) = run_json("simulate", "--preset", "reduced-rank", "--repeats", 30)["rows"]
    assert (row["theory"]["lambda"], row["theory"]["multiplicity"]) == (12, 1)
    assert all(near(row[key], 0.024) for key in ("generalization_error", "cv_error", "waic_error"))
    assert near(row["lambda_measured"], 12) and row["lambda_measured"]["se"] < 0.2
    assert near(row["mean_t_residual"], 0) and near(row["mean_sqrt_t_xi"], 2 * row["nu"]["mean"])
    assert row["correlation"]["mean"] < -0.8


@pytest.mark.long
@pytest.mark.slow
def test_a_mixtures_coefficient_stops_rising_at_half_the_dimension():
    models = "mixture(y, k=2, sd=1, mean=0, kappa=0.1, alpha=[0.1, 1, 2])"
    arguments = ["--preset", "phase-transition", "--n", 200, "--repeats", 30, models]
    rows = run_json("simulate", *arguments)["rows"]
    assert [row["theory"]["lambda"] for row in rows] == [0.55, 0.75, 0.75]
    assert all(near(row["lambda_measured"], row["theory"]["lambda"]) for row in rows)
    assert rows[0]["lambda_measured"]["mean"] + 0.1 < rows[1]["lambda_measured"]["mean"]


def test_a_criterion_that_ignores_the_prior_shares_its_picks():
    models = "polynomial(y ~ x, degree=3, prior=watanabe, tau=[0.001, 10])"
    rows = run_json("simulate", "--preset", "polynomial", models, "--n", 30, "--repeats", 5)["rows"]
    assert [row["picked"]["bic"]["mean"] for row in rows] == [0.5, 0.5]
    assert [row["picked"]["generalization_error"]["mean"] for row in rows] == [1, 0]
