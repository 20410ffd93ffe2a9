"""Models as Python functions, on a normal mean whose every criterion has a closed form."""

import dataclasses
import threading

import numpy as np
import pytest
from scipy.stats import cauchy, multivariate_normal, norm
from support.python import import_tokui

tokui = import_tokui()
pytestmark = pytest.mark.filterwarnings("ignore::tokui.TokuiWarning")
Y = np.array([0.3, 1.9, 1.1, -0.4, 2.2, 0.8])
LOG_ROOT = 0.5 * np.log(2 * np.pi)
SHORT = {"chains": 2, "iterations": 300}


def log_lik_of(w, rows):
    residuals = Y[rows] - w[0]
    return -0.5 * residuals @ residuals - LOG_ROOT * len(rows), [residuals.sum()]


def normal_mean(sd, **changes):
    model = tokui.Model(
        name=f"sd {sd}",
        dim=1,
        n=len(Y),
        log_prior=lambda w: (-0.5 * (w[0] / sd) ** 2 - np.log(sd) - LOG_ROOT, -w / sd**2),
        log_lik_of=log_lik_of,
        pointwise=lambda w: -0.5 * (Y - w[0]) ** 2 - LOG_ROOT,
        draw_prior=lambda random: random.normal(0, sd, 1),
        parameter_names=["mu"],
    )
    return dataclasses.replace(model, **changes)


def exact_elpd(sd):
    variance = 1 / (len(Y) - 1 + sd**-2)
    return norm.logpdf(Y, (Y.sum() - Y) * variance, np.sqrt(1 + variance)).sum()


def test_compare_finds_the_free_energy_and_loo():
    result = tokui.compare(normal_mean(1), normal_mean(0.1), **SHORT)
    for model, sd in zip(result.models, (1, 0.1), strict=True):
        exact = -multivariate_normal(cov=np.eye(6) + sd**2).logpdf(Y)
        assert abs(model.free_energy - exact) < 4 * model.mcse_free_energy < 0.4
        assert abs(model.elpd_loo - exact_elpd(sd)) < 4 * model.mcse_elpd_loo
    assert result.best.evidence == "sd 1"


def test_a_prior_without_its_constant_is_normalised_or_gives_no_free_energy():
    model = normal_mean(
        1, log_prior=lambda w: (7 - 0.5 * w @ w, -w), draw_prior=None, unnormalised=True
    )
    fit = tokui.fit(model, temper=True, **SHORT)
    exact = -multivariate_normal(cov=np.eye(6) + 1).logpdf(Y)
    assert abs(fit.free_energy - exact) < 4 * fit.mcse_free_energy < 0.4
    assert tokui.fit(model, route="reference", **SHORT).free_energy is None


def test_refits_use_the_rows_they_are_given():
    fit = tokui.fit(normal_mean(1), kfold=6, **SHORT)
    assert abs(fit.elpd_kfold - exact_elpd(1)) < 4 * fit.mcse_elpd_kfold
    mu = fit.posterior["mu"][..., None]
    np.testing.assert_allclose(fit.log_lik(), norm.logpdf(Y, mu))


def test_functions_run_on_the_calling_thread_and_may_keep_their_argument():
    seen = []

    def log_prior(w):
        seen.append((threading.get_ident(), w, w[0]))
        return -0.5 * w @ w, -w

    tokui.fit(normal_mean(1, log_prior=log_prior), iterations=20, warmup=20)
    assert {thread for thread, _, _ in seen} == {threading.get_ident()}
    assert all(kept[0] == value for _, kept, value in seen)


def test_outputs_stand_for_the_parameters():
    model = normal_mean(1, outputs=lambda w: [w[0], np.exp(w[0])], parameter_names=["a", "b"])
    draws = tokui.fit(model, iterations=20, warmup=20).posterior
    np.testing.assert_allclose(draws["b"], np.exp(draws["a"]))


def test_an_improper_prior_has_no_free_energy():
    flat = normal_mean(1, log_prior=lambda w: (0, [0]), improper=True, pointwise=None)
    fit = tokui.fit(flat, temper=True, iterations=50, chains=1)
    assert fit.free_energy is None and "improper" in fit.reasons.free_energy
    with pytest.raises(tokui.InputError, match="no pointwise"):
        fit.log_lik()


@pytest.mark.parametrize("slot", ["log_prior", "log_lik", "pointwise", "draw_prior"])
def test_an_exception_in_a_function_comes_back(slot, capfd):
    def broken(_):
        raise KeyError("mine")

    with pytest.raises(KeyError, match="mine") as caught:
        tokui.fit(normal_mean(1, **{slot: broken}), temper=True, iterations=20, warmup=20, chains=1)
    assert caught.traceback[-1].name == "broken"
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"log_prior": lambda w: 0.0}, r"log_prior must return \(value, gradient\)"),
        ({"log_lik": lambda w: (0, [1, 2])}, r"gradient of log_lik has shape \(2,\)"),
        ({"pointwise": lambda w: Y[:5]}, r"pointwise has shape \(5,\); it must be \(6,\)"),
        ({"log_lik_of": None}, "needs log_lik or log_lik_of"),
        ({"parameter_names": ["a", "b"]}, "must be 1 different names"),
        ({"outputs": lambda w: [1, 2]}, r"outputs has shape \(2,\)"),
        ({"start": [1, 2]}, "start has shape"),
    ],
)
def test_a_faulty_model_names_its_fault(changes, message):
    with pytest.raises((TypeError, tokui.InputError), match=message):
        tokui.fit(normal_mean(1, **changes), iterations=20, warmup=20, chains=1)


def test_a_far_mode_is_found_and_a_far_overflow_does_no_harm():
    y = np.random.default_rng(1).normal(100, 0.6, 20)

    def log_lik(w):
        if abs(w[0]) > 150:
            raise OverflowError
        return -np.log(np.pi * (1 + (y - w) ** 2)).sum(), [np.sum(2 * (y - w) / (1 + (y - w) ** 2))]

    def log_prior(w):
        return -(w[0] ** 2) / 72 - np.log(72 * np.pi) / 2, -w / 36

    result = tokui.compare(tokui.Model(dim=1, n=20, log_prior=log_prior, log_lik=log_lik))
    m = np.linspace(97, 103, 601)
    heights = cauchy.logpdf(y, m[:, None]).sum(1) + norm.logpdf(m, 0, 6)
    truth = -np.log(0.01 * np.exp(heights).sum())
    assert abs(result.free_energy - truth) < 4 * result.mcse_free_energy
