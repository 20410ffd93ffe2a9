"""Against PyMC and ArviZ themselves."""

import arviz as az
import matplotlib
import numpy as np
import pandas as pd
import pymc as pm
import pytest
from scipy.special import gammaln
from scipy.stats import multivariate_normal
from support.draws import assert_criteria_of
from support.program import EXAMPLES
from support.python import import_tokui

tokui = import_tokui()
matplotlib.use("agg")
pytestmark = pytest.mark.filterwarnings("ignore")
SCHOOLS = pd.read_csv(EXAMPLES / "eight_schools.csv")
NAMES = list("ABCDEFGH")
ARVIZ_1 = not az.__version__.startswith("0.")


@pytest.fixture(scope="module")
def schools():
    with pm.Model(coords={"school": NAMES}) as model:
        mu, tau = pm.Normal("mu", 0, 5), pm.HalfCauchy("tau", 5)
        theta = pm.Deterministic("theta", mu + tau * pm.Normal("z", dims="school"), dims="school")
        pm.Normal("y", theta, SCHOOLS.sigma.to_numpy(), observed=SCHOOLS.y, dims="school")
    return model


@pytest.fixture(scope="module")
def pymc_fit(schools):
    draws = pm.sample(
        model=schools, nuts_sampler="pymc", chains=4, cores=1, random_seed=1, progressbar=False
    )
    pm.compute_log_likelihood(draws, model=schools, progressbar=False)
    return draws


@pytest.fixture(scope="module")
def our_fit(schools):
    return tokui.fit(tokui.from_pymc(schools), temper=True, precision=0.02)


def assert_free_energy(model, exact, **options):
    fit = tokui.fit(tokui.from_pymc(model, **options), temper=True)
    assert abs(fit.free_energy - exact) < 4 * fit.mcse_free_energy < 0.5


def test_a_pymc_fit_agrees_with_arviz(pymc_fit):
    # ArviZ rounds the tail's length down and loo up, so choose an r_eff that makes it 200 for both.
    r_eff = 4000 / (200 / 3) ** 2
    theirs = az.loo(pymc_fit, pointwise=True, reff=r_eff * (0.9999 if ARVIZ_1 else 1.0001))
    ours = tokui.loo(pymc_fit, r_eff=r_eff * 1.0001)
    each = theirs.elpd_i if ARVIZ_1 else theirs.loo_i
    # ArviZ also shortens a tail that ends among repeated draws, which loo does not.
    terms = np.sort(pymc_fit.log_likelihood["y"].to_numpy().reshape(4000, 8), axis=0)
    untied = terms[199] < terms[200]
    assert untied.sum() >= 6
    np.testing.assert_allclose(ours.pointwise.elpd_loo[untied], each[untied], rtol=1e-9)
    np.testing.assert_allclose(ours.pointwise.pareto_k[untied], theirs.pareto_k[untied], rtol=1e-8)

    by_default, theirs = tokui.loo(pymc_fit), az.loo(pymc_fit)
    total = theirs.elpd if ARVIZ_1 else theirs.elpd_loo
    assert abs(by_default.elpd_loo - total) < 0.03  # the Monte Carlo error of either
    assert by_default.pointwise.label == NAMES
    assert_criteria_of(by_default[0], pymc_fit.log_likelihood["y"].values)


def test_observations_are_paired_by_their_coordinates(pymc_fit):
    terms = pymc_fit.log_likelihood["y"]
    shuffled = terms.isel(school=[3, 1, 0, 2, 7, 6, 5, 4]).transpose("school", "draw", "chain")
    assert [model.se_diff for model in tokui.loo(terms, shuffled).models] == pytest.approx([0, 0])
    with pytest.raises(tokui.InputError, match="only the second has Z"):
        tokui.loo(terms, terms.assign_coords(school=[*NAMES[:7], "Z"]))


def test_several_variables_need_a_choice(pymc_fit):
    terms = pymc_fit.log_likelihood["y"]
    both = terms.to_dataset(name="a").assign(b=terms, c=terms.isel(school=0, drop=True))
    with pytest.raises(tokui.InputError, match="choose with var="):
        tokui.loo(both)
    assert tokui.loo(both, var=["a", "b"]).elpd_loo == pytest.approx(2 * tokui.loo(terms).elpd_loo)
    assert tokui.loo(both, var="a,c").n == 9


def test_eight_schools_has_the_free_energy_of_quadrature(our_fit):
    assert abs(our_fit.free_energy - 31.311347) < 4 * our_fit.mcse_free_energy < 0.1
    tau = our_fit.to_pandas().loc["tau"]
    assert abs(tau["mean"] - 3.5977) < 4 * tau.mcse_mean
    assert our_fit.coords["theta"] == [NAMES]


def test_eight_schools_has_the_criteria_of_its_model_file(our_fit):
    """With a sampler named, the file's group effects are not integrated out, as PyMC's are not."""
    file = tokui.fit(
        SCHOOLS, EXAMPLES / "schools.model", temper=True, precision=0.02, sampler="nuts"
    )
    for key in ("wbic", "lambda_hat", "elpd_waic"):
        error = np.hypot(our_fit[0][f"mcse_{key}"], file[0][f"mcse_{key}"])
        assert abs(our_fit[0][key] - file[0][key]) < 4 * error


def test_a_simplex_keeps_its_jacobian():
    counts, alpha = np.array([3, 1, 6]), np.array([0.7, 2, 1])
    with pm.Model() as model:
        pm.Categorical("y", pm.Dirichlet("p", alpha), observed=np.repeat(range(3), counts))
    log_beta = lambda a: gammaln(a).sum() - gammaln(a.sum())  # noqa: E731
    assert_free_energy(model, log_beta(alpha) - log_beta(alpha + counts))


def test_an_ordered_prior_is_normalised_again():
    """The likelihood is symmetric in the two, so ordering them leaves the evidence as it is."""
    y = np.array([1.0, 2.5, 0.4])
    with pm.Model() as model:
        w = pm.Normal("w", shape=2, transform=pm.distributions.transforms.ordered, initval=[-1, 1])
        pm.Normal("y", w.sum(), 1, observed=y)
    assert_free_energy(model, -multivariate_normal(cov=np.eye(3) + 2).logpdf(y))


def test_a_potential_must_be_declared_part_of_the_prior():
    y = np.array([1.0, 2.5, 0.4])
    with pm.Model() as model:
        w = pm.Normal("w")
        pm.Potential("narrower", -0.5 * w**2)
        pm.Normal("y", w, 1, observed=y)
    with pytest.raises(tokui.InputError, match="narrower"):
        tokui.from_pymc(model)
    exact = -multivariate_normal(cov=np.eye(3) + 0.5).logpdf(y)
    assert_free_energy(model, exact, potentials="prior")
    fit = tokui.fit(tokui.from_pymc(model, potentials="prior"), route="reference")
    assert fit.free_energy is None


def test_a_car_prior_is_its_density_normalised():
    y, edges = np.array([1.0, -0.5, 0.4]), 1 - np.eye(3)
    with pm.Model() as model:
        pm.Normal("y", pm.CAR("w", np.zeros(3), edges, 0.5, 1.0), 1, observed=y)
    covariance = np.linalg.inv(2 * np.eye(3) - 0.5 * edges) + np.eye(3)
    assert_free_energy(model, -multivariate_normal(cov=covariance).logpdf(y))


def test_a_prior_that_sums_to_zero_is_normalised_as_it_stands():
    y = np.array([1.0, -0.5, 0.4])
    with pm.Model() as model:
        pm.Normal("y", pm.ZeroSumNormal("w", shape=3), 1, observed=y)
    assert not tokui.from_pymc(model).unnormalised
    assert_free_energy(model, -multivariate_normal(cov=2 * np.eye(3) - 1 / 3).logpdf(y))


@pytest.mark.parametrize("as_data", [False, True])
def test_a_prior_may_depend_on_an_observed_variable(as_data):
    x, y = np.array([0.3, 1.9, 1.1]), np.array([2.6, 4.2, 3.8])
    with pm.Model() as model:
        seen = pm.Normal("x", pm.Normal("a"), 1, observed=pm.Data("d", x) if as_data else x)
        pm.Normal("y", pm.Normal("b", seen.sum(), 1), 1, observed=y)
    marginal = multivariate_normal(cov=np.eye(3) + 1)
    assert_free_energy(model, -marginal.logpdf(x) - marginal.logpdf(y - x.sum()))
    b = tokui.fit(tokui.from_pymc(model), prior_only=True).posterior["b"]
    assert abs(b.mean() - x.sum()) < 4 / np.sqrt(b.size)
    assert abs(b.var() - 1) < 4 * np.sqrt(2 / b.size)


def test_a_prior_with_only_a_density_is_sampled():
    y = np.array([1.0, 2.5, 0.4])
    with pm.Model() as model:
        w = pm.CustomDist("w", 2.0, logp=lambda w, s: -0.5 * (w / s) ** 2)
        pm.Normal("y", w, 1, observed=y)
    assert_free_energy(model, -multivariate_normal(cov=np.eye(3) + 4).logpdf(y))


def test_an_icar_prior_is_proper_on_a_connected_map_alone():
    y, path = np.array([1.0, -0.5, 0.4, -1.2]), np.eye(4, k=1, dtype=int)

    def on(edges):
        with pm.Model() as model:
            pm.Normal("y", pm.ICAR("w", W=edges + edges.T, zero_sum_stdev=0.25), 1, observed=y)
        return model

    edges = path + path.T
    precision = np.diag(edges.sum(0)) - edges + 1  # the sum of the four has the sd 1
    exact = -multivariate_normal(cov=np.linalg.inv(precision) + np.eye(4)).logpdf(y)
    assert_free_energy(on(path), exact)
    path[1, 2] = 0
    assert tokui.from_pymc(on(path)).improper


def test_a_random_walk_from_a_flat_start_has_a_posterior_and_no_free_energy():
    y = np.array([1.0, 2.5, 0.4, 3.0])
    with pm.Model() as model:
        w = pm.GaussianRandomWalk("w", init_dist=pm.Flat.dist(), steps=3)
        pm.Normal("y", w, 1, observed=y)
    fit = tokui.fit(tokui.from_pymc(model), temper=True)
    assert fit.to_dict()["models"][0].get("free_energy") is None
    steps, ours = np.diff(np.eye(4), axis=0), fit.to_pandas()
    exact = np.linalg.solve(steps.T @ steps + np.eye(4), y)
    assert np.all(abs(ours["mean"] - exact) < 4 * ours.mcse_mean)


def test_missing_values_count_as_parameters():
    y = np.ma.masked_invalid([[1.0, np.nan], [0.4, 2.5]])
    with pm.Model() as apart:
        pm.Normal("y", pm.Normal("w"), 1, observed=y)
    assert_free_energy(apart, -multivariate_normal(cov=np.eye(3) + 1).logpdf(y.compressed()))
    with pm.Model() as joint:
        pm.MvNormal("y", pm.Normal("w", shape=2), np.eye(2), observed=y)
    assert tokui.from_pymc(joint).improper


def test_flat_priors_and_discrete_variables_are_told():
    with pm.Model() as model:
        pm.Normal("y", pm.Flat("w"), 1, observed=[1, 2, 3])
        assert tokui.from_pymc(model).improper
        pm.Bernoulli("switch", 0.5)
    with pytest.raises(tokui.InputError, match="discrete .'switch'"):
        tokui.from_pymc(model)
    with pytest.raises(TypeError, match="from_pymc"):
        tokui.fit(model)


def test_arviz_summarises_and_plots_our_draws():
    fit = tokui.fit(
        SCHOOLS.assign(school=NAMES), EXAMPLES / "schools.model", sampler="nuts", repair="none"
    )
    tree, ours = fit.to_arviz(), fit.to_pandas()
    summary = az.summary(tree, round_to="none").loc[ours.index]
    for theirs, column in (("mean", "mean"), ("r_hat", "rhat"), ("ess_bulk", "ess_bulk")):
        np.testing.assert_allclose(summary[theirs].astype(float), ours[column], rtol=0.01)
    assert tokui.loo(tree).elpd_loo == pytest.approx(fit.elpd_loo)
    assert tree.sample_stats["diverging"].sum() == fit.divergences
    az.plot_trace(tree, var_names=["mu"])
    lines = [line for axes in matplotlib.pyplot.gcf().axes for line in axes.lines]
    assert any(np.array_equal(line.get_ydata(), fit.posterior["mu"][0]) for line in lines)


def test_arviz_compares_and_plots_our_estimates(pymc_fit):
    terms = pymc_fit.log_likelihood["y"]
    result = tokui.loo({"plain": terms, "worse": 1.1 * terms})
    table = az.compare(result.to_arviz(), **({"round_to": "none"} if ARVIZ_1 else {}))
    assert abs(table.elpd_diff["worse"]) == pytest.approx(-result["worse"].elpd_diff)
    az.plot_khat(result.to_arviz()["plain"])
    points = matplotlib.pyplot.gcf().axes[0].collections[0].get_offsets()
    np.testing.assert_allclose(points[:, 1], result["plain"].pointwise.pareto_k)
