"""tokui.evidence on posteriors whose free energy is known."""

import pickle

import numpy as np
import pytest
from scipy import special, stats
from support import posteriors
from support.python import import_tokui

tokui = import_tokui()
pytestmark = pytest.mark.filterwarnings("ignore::tokui.TokuiWarning")
GAMMAS = posteriors.log_gammas(6)
DRAWS = GAMMAS.draws(np.random.default_rng(1))


def codes(result):
    return [warning.code for warning in result.warnings]


def run(posterior, draws=None, has_gradient=True, **options):
    draws = posterior.draws(np.random.default_rng(1)) if draws is None else draws
    density = posterior.density if has_gradient else posterior.value
    return tokui.evidence(draws, density, vectorized=True, **options)


def assert_finds(result, truth, precision=0.1):
    assert codes(result) == [] and 0 < result.mcse_free_energy <= precision
    assert abs(result.free_energy - truth) < 3.5 * result.mcse_free_energy


@pytest.mark.parametrize("has_gradient", [True, False])
@pytest.mark.parametrize(
    "posterior",
    [
        posteriors.log_gammas(1),
        posteriors.log_gammas(40, is_rotated=True),
        posteriors.student(30),
        posteriors.funnel(60),
        posteriors.two_modes(10),
        posteriors.half_normals(5),
    ],
)
def test_the_free_energy_is_right(posterior, has_gradient):
    assert_finds(run(posterior, has_gradient=has_gradient), posterior.free_energy)


def test_a_function_of_one_point_gives_the_same_on_any_threads():
    alone = tokui.evidence(draws=DRAWS, log_density=GAMMAS.density, threads=1)
    assert alone.to_dict() == tokui.evidence(DRAWS, GAMMAS.density, threads=3).to_dict()
    assert alone.free_energy == pytest.approx(run(GAMMAS, DRAWS).free_energy, abs=1e-9)
    assert alone.free_energy != run(GAMMAS, DRAWS, seed=2).free_energy


@pytest.mark.parametrize("has_gradient", [True, False])
def test_rungs_are_added_until_the_precision_is_met(has_gradient):
    posterior = posteriors.log_gammas(30, is_rotated=True)
    few = posterior.draws(np.random.default_rng(1), length=150, correlation=0)
    result = run(posterior, few, has_gradient, precision=0.03)
    assert result.annealing_rungs > 0 and "Neal" in result.methods()
    assert_finds(result, posterior.free_energy, 0.03)


@pytest.mark.parametrize("has_gradient", [True, False])
def test_gradients_or_differences_make_a_dense_normal_exact(has_gradient):
    root = np.tril(np.random.default_rng(1).normal(size=(50, 50))) / 4 + 2 * np.eye(50)
    draws = 3 + np.random.default_rng(2).normal(size=(200, 50)) @ root.T
    precision = np.linalg.inv(root @ root.T)

    def density(w):
        gradient = precision @ (3 - w)
        return (w - 3) @ gradient / 2, gradient if has_gradient else None

    result = tokui.evidence(draws, density)
    truth = -np.linalg.slogdet(root)[1] - 25 * np.log(2 * np.pi)
    assert abs(result.free_energy - truth) < 3.5 * result.mcse_free_energy < 0.01


def test_the_errors_are_calibrated_for_sticky_chains():
    scores = []
    for seed in range(60):
        draws = GAMMAS.draws(np.random.default_rng(seed), correlation=0.8)
        result = run(GAMMAS, draws, False, seed=seed)
        scores.append((result.free_energy - GAMMAS.free_energy) / result.mcse_free_energy)
    assert abs(np.mean(scores)) < 3.5 / np.sqrt(60)
    assert abs(np.std(scores) - 1) < 3.5 / np.sqrt(2 * 60)


@pytest.mark.parametrize("has_gradient", [True, False])
def test_bounds_bring_their_jacobians(has_gradient):
    rng = np.random.default_rng(1)
    draws = [2 + rng.gamma(3, size=4000), -rng.gamma(4, size=4000), 1 + 4 * rng.beta(2, 5, 4000)]

    def density(x):
        up, down, p = x[0] - 2, -x[1], (x[2] - 1) / 4
        value = 2 * np.log(up) - up + 3 * np.log(down) - down + np.log(p) + 4 * np.log(1 - p)
        gradient = [2 / up - 1, 1 - 3 / down, (1 / p - 4 / (1 - p)) / 4]
        return (value, gradient) if has_gradient else value

    result = tokui.evidence(
        np.transpose(draws), density, lower=[2, -np.inf, 1], upper=[np.inf, 0, 5]
    )
    assert_finds(result, -np.log(2 * 6 * 4 * special.beta(2, 5)))


def test_a_budget_that_falls_short_is_said():
    result = run(GAMMAS, DRAWS, precision=1e-5, budget=20000)
    assert codes(result) == ["precision_not_reached"] and result.evaluations <= 20000
    assert result.doubtful == ["free_energy", "probability"]
    posterior = posteriors.log_gammas(150, is_rotated=True)
    few = posterior.draws(np.random.default_rng(1), length=50)
    result = run(posterior, few, False, budget=1)
    assert result.free_energy is None and "a gradient" in result.warnings[-1].message


@pytest.mark.parametrize(
    "draws, density",
    [
        (DRAWS, lambda w: GAMMAS.value(w) - w[:, 0]),  # a Jacobian is missing
        (np.exp(DRAWS), GAMMAS.value),  # not on its scale
        (DRAWS[..., ::-1], GAMMAS.value),  # in another order
        (DRAWS.mean((0, 1)) + 0.8 * (DRAWS - DRAWS.mean((0, 1))), GAMMAS.value),  # too narrow
    ],
)
def test_draws_of_another_density_are_found_out(draws, density):
    result = tokui.evidence(draws, density, vectorized=True)
    assert codes(result) == ["draws_mismatch"]
    assert result.free_energy is None or "free_energy" in result.doubtful


def test_chains_that_disagree_are_named():
    draws = DRAWS.copy()
    draws[0, :, 2] += 1
    assert "parameter 3" in run(GAMMAS, draws).warnings[0].message


def test_a_wrong_gradient_is_done_without():
    result = tokui.evidence(DRAWS, lambda w: (GAMMAS.value(w), -GAMMAS.density(w)[1]))
    assert codes(result) == ["wrong_gradient"]
    assert abs(result.free_energy - GAMMAS.free_energy) < 3.5 * result.mcse_free_energy


def with_cell(value, at):
    draws = DRAWS.copy()
    draws[at] = value
    return draws


@pytest.mark.parametrize(
    "draws, density, options, message",
    [
        (DRAWS[:, :20], GAMMAS.value, {}, "80 draws of 6 parameters; at least 200"),
        (DRAWS[0, 0], GAMMAS.value, {}, r"shape \(6,\)"),
        (with_cell(np.nan, (1, 4, 2)), GAMMAS.value, {}, "parameter 3 is nan in draw 5 of chain 2"),
        (with_cell(1, (..., 1)), GAMMAS.value, {}, "parameter 2 is 1 in every draw"),
        (DRAWS.round(), GAMMAS.value, {}, "parameter 1 is a whole number in every draw"),
        (DRAWS, GAMMAS.value, {"lower": np.zeros(6)}, "must lie strictly between 0 and inf"),
        (DRAWS, GAMMAS.value, {"lower": [0]}, "lower must hold 6 numbers"),
        (DRAWS, lambda w: np.nan, {}, "not finite at draw 551 of chain 1"),
        (DRAWS, lambda w: w, {}, "not one number"),
        (DRAWS, lambda w: (0.0, w[1:]), {}, r"gradient has shape \(5,\)"),
    ],
)
def test_bad_input_is_named(draws, density, options, message):
    with pytest.raises(tokui.InputError, match=message):
        tokui.evidence(draws, density, **options)


def test_an_exception_in_the_density_comes_back():
    calls = iter(range(500))
    with pytest.raises(StopIteration):
        tokui.evidence(DRAWS, lambda w: GAMMAS.value(w) + 0 * next(calls))


def test_results_compare_with_each_other_and_with_our_own_models():
    first = run(GAMMAS, DRAWS, n=3)
    second = tokui.evidence(
        DRAWS, lambda w: GAMMAS.value(w) - 3, vectorized=True, budget=1, precision=1e-4
    )
    both = tokui.compare({"a": pickle.loads(pickle.dumps(first)), "b": second})
    gap = second.free_energy - first.free_energy
    assert both.best.evidence == "a" and both["a"].probability == pytest.approx(special.expit(gap))
    assert "a has the most evidence" in str(both) and "doubtful for b" in str(both)
    assert "differences" in both.figures
    assert [model.name for model in tokui.compare(first, second).models] == ["model 1", "model 2"]
    own = tokui.compare({"x": [1, 2, 4], "y": [1.0, 2, 5]}, "polynomial(y ~ x, degree=0:1)")
    assert tokui.compare(own, first)[1].free_energy == own[1].free_energy
    with pytest.raises(tokui.InputError, match="needs the same data"):
        tokui.compare(own, run(GAMMAS, DRAWS, n=4))


def outlier_problem():
    """A normal mean and log variance, with a flat prior on both, and one far observation."""
    rng = np.random.default_rng(1)
    y = np.append(rng.normal(size=29), 12)
    variance = 29 * y.var(ddof=1) / rng.chisquare(29, (4, 1000))
    draws = np.stack([rng.normal(y.mean(), np.sqrt(variance / 30)), np.log(variance)], -1)
    others = [np.delete(y, i) for i in range(30)]
    exact = [
        stats.t.logpdf(own, 28, rest.mean(), rest.std(ddof=1) * np.sqrt(1 + 1 / 29))
        for own, rest in zip(y, others, strict=True)
    ]

    def pointwise(w):
        return -(np.log(2 * np.pi) + w[1] + (y - w[0]) ** 2 * np.exp(-w[1])) / 2

    return draws, pointwise, np.array(exact)


@pytest.mark.parametrize("is_bounded", [False, True])
def test_moment_matching_repairs_another_sampler_s_leave_one_out(is_bounded):
    draws, pointwise, exact = outlier_problem()
    plain = tokui.loo(np.apply_along_axis(pointwise, -1, draws))
    assert codes(plain) == ["high_pareto_k"] and plain.elpd_loo > exact.sum() + 3
    sample = tokui.sampled(draws, lambda w: pointwise(w).sum(), pointwise)
    if is_bounded:
        draws[..., 1] = np.exp(draws[..., 1])

        def terms(x):
            return pointwise([x[0], np.log(x[1])])

        sample = tokui.sampled(
            draws, lambda x: terms(x).sum() - np.log(x[1]), terms, lower=[-np.inf, 0]
        )
    result = tokui.loo(sample)
    assert codes(result) == ["moment_matched"] and result.moment_matched == 1
    assert "elpd_waic" in result.doubtful and "elpd_loo" not in result.doubtful
    assert abs(result.elpd_loo - exact.sum()) < 3.5 * result.mcse_elpd_loo
    assert result.pointwise.elpd_loo[:29] == pytest.approx(plain.pointwise.elpd_loo[:29])


def test_moment_matching_refuses_a_density_that_is_not_the_draws():
    draws, pointwise, _ = outlier_problem()
    result = tokui.loo(tokui.sampled(draws, lambda w: pointwise(w).sum() + 2 * w[1], pointwise))
    assert codes(result) == ["high_pareto_k", "draws_mismatch"]
