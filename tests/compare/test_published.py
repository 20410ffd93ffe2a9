"""Maxima and sBIC on public data, against the R package sBIC 0.2.0 and Zucchini and MacDonald."""

import json

import numpy as np
import pytest
from scipy import optimize, stats
from support.program import EXAMPLES, run_json, shared
from support.tables import assert_within_error, write

pytestmark = pytest.mark.slow
QUICK = ["--iterations", 200, "--budget", 200]


def column(data, spec, *keys):
    models = run_json("compare", data, spec, *QUICK)["models"]
    return [np.array([model[key] for model in models]) for key in keys]


def reference(name):
    return json.loads(shared("reference/evidence/sbic.json").read_text())[name]


def test_reduced_rank_on_tobacco():
    want = reference("rrr_tobacco")
    spec = "reduced_rank(burn_rate + sugar + nicotine ~ ., rank=0:3, noise_sd=1, intercept=false)"
    found = column(shared("data/tobacco_std.csv"), spec, "max_log_lik", "bic", "sbic")
    constant = want["loglik_constant_omitted"]
    assert found[0] - constant == pytest.approx(want["package"]["loglik"], abs=1e-5)
    assert -found[1] - constant == pytest.approx(want["corrected"]["BIC"], abs=1e-5)
    assert -found[2] - constant == pytest.approx(want["corrected"]["sBIC"], abs=1e-5)


def test_latent_classes_on_carcinoma():
    want = reference("lca_carcinoma")["package"]
    top, sbic = column(
        shared("data/carcinoma.csv"), "latent_class(., k=1:4)", "max_log_lik", "sbic"
    )
    assert top == pytest.approx(want["loglik"][:4], abs=1e-3)
    assert -sbic == pytest.approx(want["sBIC"][:4], abs=1e-3)


def two_factor_maximum(x):
    """Given the uniquenesses, the best loadings come from the leading eigenvalues."""
    n, p = x.shape
    cover = x.T @ x / n

    def loss(uniquenesses):
        roots = np.linalg.eigvalsh(cover / np.sqrt(np.outer(uniquenesses, uniquenesses)))
        fitted = np.r_[np.ones(p - 2), np.maximum(roots[-2:], 1)]
        return np.sum(np.log(2 * np.pi * uniquenesses * fitted) + roots / fitted) * n / 2

    bounds = [(1e-7 * variance, None) for variance in np.diag(cover)]
    return -optimize.minimize(
        loss, np.diag(cover) / 2, method="L-BFGS-B", bounds=bounds, tol=1e-13
    ).fun


def test_factors_of_exchange_rates():
    """The package holds uniquenesses above 0.005, so the maximum at two factors is from SciPy."""
    want, data = reference("factor_exchange"), shared("data/exchange_changes.csv")
    top, sbic = column(data, "factor(., k=0:3, intercept=false)", "max_log_lik", "sbic")
    maxima = np.array(want["package"]["loglik"]) + want["loglik_constant_omitted"]
    maxima[2] = two_factor_maximum(np.loadtxt(data, delimiter=",", skiprows=1))
    assert top == pytest.approx(maxima, abs=2e-3)
    assert -sbic == pytest.approx(singular_bic(maxima, want["package"]["lambda"], 143), abs=2e-3)


def singular_bic(maxima, coefficients, n):
    """Drton and Plummer's (2017) equations, solved in turn, where every multiplicity is 1."""
    found = []
    for top, row in zip(maxima, coefficients, strict=True):
        *smaller, own = (np.exp(top - max(maxima)) / n**each for each in row if each is not None)
        b, c = sum(found) - own, np.dot(smaller, found)
        root = np.hypot(b, 2 * np.sqrt(c))
        found.append((root - b) / 2 if b < 0 else 2 * c / (root + b))
    return np.log(found) + max(maxima)


def test_mixtures_of_galaxies():
    """The package's EM stops 0.001 short at k = 2, so that maximum comes from SciPy."""
    y = np.loadtxt(EXAMPLES / "galaxies.csv", skiprows=1)

    def loss(p):
        return -np.log(
            p[0] * stats.norm.pdf(y, *p[1:3]) + (1 - p[0]) * stats.norm.pdf(y, *p[3:])
        ).sum()

    second = -optimize.minimize(loss, [0.7, 21, 2, 19, 8], method="Nelder-Mead", tol=1e-8).fun
    top, sbic = column(EXAMPLES / "galaxies.csv", "mixture(velocity, k=1:3)", "max_log_lik", "sbic")
    assert top == pytest.approx([-240.3378912, second, -203.179228], abs=1e-5)
    package = [244.7446104, 231.2611438 - (second + 220.2444586), 220.8037799]
    assert sbic == pytest.approx(package, abs=1e-4)


def test_hidden_markov_models_of_earthquakes():
    spec = "hmm(count, states=1:3, family=poisson)"
    (top,) = column(shared("data/earthquakes.csv"), spec, "max_log_lik")
    assert -top == pytest.approx([391.919, 342.318, 329.460], abs=1e-3)


def test_the_hidden_markov_model_of_posteriordb():
    """Its priors on the means, N(3, 1) and N(10, 1), pull a little where ours do not."""
    posteriors = json.loads(shared("reference/evidence/posteriordb.json").read_text())["posteriors"]
    (want,) = (entry for name, entry in posteriors.items() if "hmm" in name)
    spec = "hmm(y, states=2, sd=1, initial=uniform)"
    (model,) = run_json(
        "fit", shared("data/posteriordb/hmm_example.csv"), spec, "--iterations", 4000
    )["models"]
    found = {parameter["name"]: parameter for parameter in model["parameters"]}
    pairs = {"mu[1]": ("mean[1]", 3), "mu[2]": ("mean[2]", 10)}
    pairs |= {f"theta{i}[1]": (f"transition[{i},1]", None) for i in (1, 2)}
    for theirs, (ours, centre) in pairs.items():
        mean, sd = found[ours]["mean"], found[ours]["sd"]
        mean += 0 if centre is None else (centre - mean) * sd**2 / (1 + sd**2)
        truth = want["parameters"][theirs]
        assert abs(mean - truth["mean"]) < 0.1 * truth["sd"]
        assert abs(sd - truth["sd"]) < 0.1 * truth["sd"]


@pytest.mark.long
@pytest.mark.slow
def test_watanabes_reduced_rank_experiment(tmp_path):
    """Watanabe 2013. bench/families.py runs many more repeats."""
    rng, estimates = np.random.default_rng(2013), []
    for _ in range(2):
        x = rng.normal(0, 3, (500, 6))
        y = x @ rng.normal(0, 0.2, (6, 3)) @ rng.normal(0, 0.2, (3, 6)) + rng.normal(
            0, 0.1, (500, 6)
        )
        data = write(
            tmp_path / "d.csv",
            **{f"{n}{j}": c[:, j] for n, c in (("x", x), ("y", y)) for j in range(6)},
        )
        options = "noise_sd=0.1, prior_sd=10, intercept=false"
        spec = f"reduced_rank(. ~ x0 + x1 + x2 + x3 + x4 + x5, rank=2:6, {options})"
        models = run_json("compare", data, spec, *QUICK)["models"]
        assert np.argmin([model["wbic"] for model in models]) == 1
        assert np.argmin([model["free_energy"] for model in models]) == 1
        estimates.append([model["lambda_hat"] for model in models[1:]])
    assert np.mean(estimates, axis=0) == pytest.approx([13.5, 15, 16, 17], rel=0.1)


def test_gibbs_langevin_and_nuts_agree():
    spec = "reduced_rank(burn_rate + sugar + nicotine ~ ., rank=1)"
    gibbs, *others = (
        run_json("compare", shared("data/tobacco.csv"), spec, "--sampler", sampler)["models"][0]
        for sampler in ("gibbs", "nuts", "langevin")
    )
    for other in others:
        for key in ("free_energy", "wbic", "lambda_hat", "waic_loss"):
            assert_within_error(other, key, gibbs[key], gibbs[f"mcse_{key}"])
