"""Model files, run from the command line, against closed forms, quadrature and other samplers."""

import json

import numpy as np
import pytest
from support.program import EXAMPLES, FIXTURES, run_json, shared

HERE = FIXTURES / "language"
pytestmark = pytest.mark.slow


@pytest.fixture
def model(tmp_path):
    def write(text):
        path = tmp_path / "test.model"
        path.write_text(text)
        return path.name

    return write


@pytest.fixture(autouse=True)
def same_names_give_the_same_draws(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def example(model, name):
    return model((EXAMPLES / name).read_text())


def assert_within_error(result, key, want, most, reference_error=0.0):
    """Within four stated errors, and the error is small enough for that to mean something."""
    error = result[f"mcse_{key}"]
    assert error < most, key
    assert abs(result[key] - want) < 4 * np.hypot(error, reference_error), key


def assert_posterior(result, reference, tolerance=0.1):
    found = {p["name"]: p for p in result["parameters"]}
    for name, (mean, sd) in reference.items():
        assert abs(found[name]["mean"] - mean) < tolerance * sd, name
        assert abs(found[name]["sd"] - sd) < tolerance * sd, name


@pytest.mark.parametrize("name", ["tanh20.csv", "tanh100.csv", "tanh450.csv"])
def test_tanh_matches_quadrature(model, name):
    exact = json.loads((HERE / "tanh.json").read_text())[name]
    (result,) = run_json("compare", HERE / name, example(model, "tanh.model"))["models"]
    for key, most in [("free_energy", 0.1), ("wbic", 0.1), ("lambda_hat", 0.05)]:
        assert_within_error(result, key, exact[key], most)
    for key in ("waic_loss", "cv_loss", "training_loss"):
        assert_within_error(result, key, exact[key], 0.1 / exact["n"])


@pytest.mark.parametrize(
    ("x", "free_energy", "elpd"),
    [("density", 310.12829, -306.5653), ("adj_density", 301.70460, -297.9916)],
)
def test_radiata(model, x, free_energy, elpd):
    text = f"""
        param v ~ inv_gamma(3, 180000)
        param a ~ normal(3000, sqrt(v / 0.06))
        param b ~ normal(185, sqrt(v / 6))
        strength ~ normal(a + b * ({x} - mean({x})), sqrt(v))"""
    (result,) = run_json("compare", shared("data/radiata.csv"), model(text))["models"]
    assert_within_error(result, "free_energy", free_energy, 0.11)
    assert_within_error(result, "elpd_loo", elpd, 0.3)


@pytest.mark.parametrize(
    ("columns", "free_energy"),
    [("npreg, glu, bmi, ped", 257.2326), ("npreg, glu, bmi, ped, age", 259.8576)],
)
def test_pima(model, columns, free_energy):
    text = f"""
        X = [1, {columns}]
        param b[size(X)] ~ normal(0, 10)
        diabetes ~ bernoulli_logit(X * b)"""
    (result,) = run_json("compare", shared("data/pima_std.csv"), model(text))["models"]
    assert_within_error(result, "free_energy", free_energy, 0.11)


def test_eight_schools(model):
    data, text = EXAMPLES / "eight_schools.csv", example(model, "schools.model")
    (result,) = run_json("fit", data, text, "--temper", "--iterations", 2000)["models"]
    assert_within_error(result, "free_energy", 31.311347, 0.05)
    assert_within_error(result["parameters"][1], "mean", 3.5977, 0.1)
    (refitted,) = run_json("fit", data, text, "--group", "school")["models"]
    assert_within_error(refitted, "elpd_kfold", -30.741875, 0.1)


def test_galaxies_sweep_their_const(model):
    spec = example(model, "mixture.model") + "(k=1:6)"
    results = run_json("compare", EXAMPLES / "galaxies.csv", spec)["models"]
    exact = [246.3681, 233.1296, 226.8605, 226.4881, 226.5606, 226.8178]
    for k, (result, free_energy) in enumerate(zip(results, exact, strict=True), 1):
        assert result["dim"] == 3 * k - 1
        assert_within_error(result, "free_energy", free_energy, 0.11, 0.002)


def test_ordering_the_components_leaves_the_free_energy_alone(model):
    text = """
        param w[3] ~ dirichlet(1)
        param v[3] ~ inv_gamma(3, 20)
        param ordered mu[3] ~ normal(20, 10)
        velocity ~ mixture(w, normal(mu, sqrt(v)))"""
    (result,) = run_json("compare", shared("data/galaxies_chib.csv"), model(text))["models"]
    assert_within_error(result, "free_energy", 226.793, 0.11, 0.007)


POSTERIORDB = {
    "eight_schools-eight_schools_noncentered": (EXAMPLES / "schools.model").read_text(),
    "low_dim_gauss_mix-low_dim_gauss_mix": """
        param ordered mu[2] ~ normal(0, 2)
        param sigma[2] ~ normal(0, 2) T[0, ]
        param theta ~ beta(5, 5)
        y ~ mixture(theta, normal(mu, sigma))""",
    "arK-arK": """
        param alpha, beta[5] ~ normal(0, 10)
        param sigma ~ half_cauchy(2.5)
        y ~ normal(alpha + [lag1, lag2, lag3, lag4, lag5] * beta, sigma)""",
}


@pytest.mark.parametrize("name", POSTERIORDB)
def test_posteriordb(model, name):
    entry = json.loads(shared("reference/evidence/posteriordb.json").read_text())["posteriors"][
        name
    ]
    (result,) = run_json("fit", shared(entry["data"]), model(POSTERIORDB[name]))["models"]
    assert_posterior(result, {k: (p["mean"], p["sd"]) for k, p in entry["parameters"].items()})


def flat_regression(x, y, log_prior):
    """Means and sds with flat coefficients, which integrate out, and a quadrature over sigma."""
    (n, p), fitted = x.shape, np.linalg.lstsq(x, y, rcond=None)[0]
    squares = np.sum((y - x @ fitted) ** 2)
    sigma = np.sqrt(squares / n) * np.linspace(0.3, 3, 20001)
    log_weight = log_prior(sigma) - (n - p) * np.log(sigma) - squares / (2 * sigma**2)
    weight = np.exp(log_weight - log_weight.max())
    first, second = (np.average(sigma**k, weights=weight) for k in (1, 2))
    sds = np.sqrt(second * np.sum(np.linalg.pinv(x) ** 2, axis=1))
    coefficients = {f"b[{j + 1}]": pair for j, pair in enumerate(zip(fitted, sds, strict=True))}
    return coefficients | {"sigma": (first, np.sqrt(second - first**2))}


@pytest.mark.parametrize(
    ("name", "response", "terms"),
    [
        ("kidiq", "kid_score", ["1", "mom_hs", "mom_iq", "mom_hs * mom_iq"]),
        ("sblrc", "y", ["x1", "x2", "x3", "x4", "x5"]),
    ],
)
def test_regressions_with_flat_priors(model, name, response, terms):
    path = shared(f"data/posteriordb/{name}.csv")
    table = np.genfromtxt(path, delimiter=",", names=True)
    columns = {"1": np.ones(len(table))} | {key: table[key] for key in table.dtype.names}
    x = np.column_stack([np.prod([columns[f] for f in t.split(" * ")], axis=0) for t in terms])
    text = f"""
        param b[{len(terms)}] ~ flat()
        param sigma ~ half_cauchy(2.5)
        {response} ~ normal([{", ".join(terms)}] * b, sigma)"""
    (result,) = run_json("fit", path, model(text), "--temper")["models"]
    assert result["free_energy"] is None
    assert_posterior(result, flat_regression(x, table[response], lambda s: -np.log1p(s**2 / 6.25)))


CENTRED_SLOPES = """
    param intercept ~ normal(250, 100)
    param slope ~ normal(0, 50)
    param tau[2], sigma ~ half_normal(50)
    param Omega[2, 2] ~ lkj_corr(1)
    param u[subject, 2] ~ multi_normal([intercept, slope], quad_form_diag(Omega, tau))
    rho = Omega[2, 1]; a = u[:, 1]; b = u[:, 2]
    reaction ~ normal(dot(u[subject], [1, days]), sigma)"""


@pytest.mark.parametrize(
    "text", [(EXAMPLES / "sleepstudy.model").read_text(), CENTRED_SLOPES], ids=["by hand", "lkj"]
)
def test_varying_slopes_match_cmdstan(model, text):
    stan = json.loads((HERE / "sleepstudy.json").read_text())
    data = shared("data/sleepstudy.csv")
    (result,) = run_json("fit", data, model(text), "--iterations", 10000)["models"]
    assert_posterior(result, {name: (mean, sd) for name, (mean, sd, _) in stan.items()})
    found = {p["name"]: p for p in result["parameters"]}
    for name, (mean, sd, ess) in stan.items():
        assert_within_error(found[name], "mean", mean, 0.05 * sd, sd / np.sqrt(ess))
