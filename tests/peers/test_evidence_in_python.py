"""evidence() on fits of PyMC, NumPyro and CmdStanPy, and from_numpyro."""

import json
import os
import shutil
from pathlib import Path

import jax
import numpy as np
import numpyro
import numpyro.distributions as dist
import pandas as pd
import pymc as pm
import pytest
from scipy import integrate, special, stats
from support.program import EXAMPLES, shared
from support.python import import_tokui

tokui = import_tokui()
pytestmark = pytest.mark.filterwarnings("ignore")
SCHOOLS = pd.read_csv(EXAMPLES / "eight_schools.csv")
Y, SIGMA = SCHOOLS.y.to_numpy(float), SCHOOLS.sigma.to_numpy(float)
SCHOOLS_F, SCHOOLS_ELPD, RADON_F = 31.311347, -30.741875, 1061.310
COUNTS = np.array([3, 9, 5])


def assert_finds(result, truth):
    assert result.warnings == [] and result.mcse_free_energy < 0.1
    assert abs(result.free_energy - truth) < 3.5 * result.mcse_free_energy


def assert_matches(sample):
    result = tokui.loo(sample)
    assert "elpd_loo" not in result.doubtful
    assert abs(result.elpd_loo - SCHOOLS_ELPD) < 3.5 * result.mcse_elpd_loo


def codes(result):
    return [warning.code for warning in result.warnings]


def nested_bounds_energy():
    """top ~ exponential(1), below ~ uniform(0, top), 0.7 ~ normal(below, 0.5); and COUNTS, whose
    every split of the total is as likely under a flat Dirichlet prior."""
    mass = integrate.quad(lambda b: special.exp1(b) * stats.norm.pdf(0.7, b, 0.5), 0, 20)[0]
    return -np.log(mass) + np.log(special.comb(COUNTS.sum() + 2, 2))


def trace_of(model, draws=1000):
    settings = {"cores": 1, "chains": 4, "random_seed": 1, "progressbar": False}
    return pm.sample(draws, model=model, target_accept=0.9, **settings)


def test_pymc_gives_the_eight_schools():
    with pm.Model() as model:
        effects = pm.Normal("mu", 0, 5) + pm.HalfCauchy("tau", 5) * pm.Normal("z", shape=8)
        pm.Normal("y", effects, SIGMA, observed=Y)
    trace = trace_of(model)
    assert_finds(tokui.evidence(trace, model=model), SCHOOLS_F)
    assert_matches(tokui.sampled(trace, model=model))
    assert tokui.evidence(model, trace).to_dict() == tokui.evidence(trace, model).to_dict()
    with pm.Model() as other:
        effects = pm.Normal("mu", 0, 1) + pm.HalfCauchy("tau", 5) * pm.Normal("z", shape=8)
        pm.Normal("y", effects, SIGMA, observed=Y)
    assert codes(tokui.evidence(trace, model=other)) == ["draws_mismatch"]


def test_pymc_gives_the_radon_model():
    rows = pd.read_csv(shared("reference/mixed/radon_mn.csv"))
    with pm.Model() as model:
        b = pm.Normal("b", 0, 10, shape=2)
        effects = pm.HalfNormal("sd", 1) * pm.Normal("z", shape=int(rows.g.max()))
        mean = b[0] + b[1] * rows.x.to_numpy() + effects[rows.g.to_numpy() - 1]
        pm.Normal("y", mean, pm.HalfNormal("sigma", 1), observed=rows.y)
    assert_finds(tokui.evidence(trace_of(model), model=model), RADON_F)


def test_pymc_transforms_may_change_the_size_or_follow_a_parameter():
    with pm.Model() as model:
        pm.Normal("y", pm.Uniform("below", 0, pm.Exponential("top", 1)), 0.5, observed=0.7)
        pm.Multinomial("k", COUNTS.sum(), pm.Dirichlet("p", np.ones(3)), observed=COUNTS)
    assert_finds(tokui.evidence(trace_of(model), model=model), nested_bounds_energy())


def test_pymc_priors_without_their_constants_are_named():
    with pm.Model() as flat:
        pm.Normal("y", pm.Flat("mu"), SIGMA, observed=Y)
    result = tokui.evidence(trace_of(flat), model=flat)
    assert result.free_energy is None and codes(result) == ["no_constants"]
    with pm.Model() as ordered:
        transform = pm.distributions.transforms.ordered
        pm.Normal(
            "y", pm.Normal("m", shape=2, transform=transform, initval=[0, 1]), observed=[0, 1]
        )
    result = tokui.evidence(trace_of(ordered), model=ordered)
    assert "free_energy" in result.doubtful and "normalised=True" in result.warnings[0].message


def schools(sigma, y=None):
    mu = numpyro.sample("mu", dist.Normal(0, 5))
    tau = numpyro.sample("tau", dist.HalfCauchy(5))
    with numpyro.plate("schools", 8):
        theta = numpyro.deterministic("theta", mu + tau * numpyro.sample("z", dist.Normal()))
        numpyro.sample("y", dist.Normal(theta, sigma), obs=y)


def nested_bounds():
    top = numpyro.sample("top", dist.Exponential(1))
    numpyro.sample("y", dist.Normal(numpyro.sample("below", dist.Uniform(0, top)), 0.5), obs=0.7)
    p = numpyro.sample("p", dist.Dirichlet(np.ones(3)))
    numpyro.sample("k", dist.Multinomial(COUNTS.sum(), p), obs=COUNTS)


def mcmc_of(model, *args, **kwargs):
    kernel = numpyro.infer.NUTS(model, target_accept_prob=0.9)
    settings = {"num_chains": 4, "chain_method": "vectorized", "progress_bar": False}
    mcmc = numpyro.infer.MCMC(kernel, num_warmup=1000, num_samples=1000, **settings)
    mcmc.run(jax.random.PRNGKey(1), *args, **kwargs)
    return mcmc


def test_numpyro_gives_the_eight_schools():
    mcmc = mcmc_of(schools, SIGMA, y=Y)
    assert_finds(tokui.evidence(mcmc), SCHOOLS_F)
    assert_matches(tokui.sampled(mcmc))
    joined = tokui.evidence(mcmc.get_samples(), model=schools, args=[SIGMA], kwargs={"y": Y})
    assert_finds(joined, SCHOOLS_F)
    with pytest.raises(tokui.InputError, match="give it its data"):
        tokui.evidence(mcmc.get_samples(), model=schools, args=[SIGMA])


def test_numpyro_gives_the_radon_model():
    rows = pd.read_csv(shared("reference/mixed/radon_mn.csv"))

    def radon():
        b = numpyro.sample("b", dist.Normal(0, 10).expand([2]))
        z = numpyro.sample("z", dist.Normal().expand([int(rows.g.max())]))
        effects = numpyro.sample("sd", dist.HalfNormal()) * z[rows.g.to_numpy() - 1]
        sigma = numpyro.sample("sigma", dist.HalfNormal())
        mean = b[0] + b[1] * rows.x.to_numpy() + effects
        numpyro.sample("y", dist.Normal(mean, sigma), obs=rows.y.to_numpy())

    assert_finds(tokui.evidence(mcmc_of(radon)), RADON_F)


def test_numpyro_transforms_may_change_the_size_or_follow_a_parameter():
    assert_finds(tokui.evidence(mcmc_of(nested_bounds)), nested_bounds_energy())
    (model,) = tokui.compare(tokui.from_numpyro(nested_bounds)).models
    assert abs(model.free_energy - nested_bounds_energy()) < 3.5 * model.mcse_free_energy


def test_numpyro_priors_without_their_constants_are_named():
    def flat():
        mu = numpyro.sample("mu", dist.ImproperUniform(dist.constraints.real, (), ()))
        numpyro.sample("y", dist.Normal(mu, SIGMA), obs=Y)

    def penalised():
        schools(SIGMA, Y)
        numpyro.factor("penalty", -1.0)

    assert codes(tokui.evidence(mcmc_of(flat))) == ["no_constants"]
    assert tokui.compare(tokui.from_numpyro(flat)).free_energy is None
    mcmc = mcmc_of(penalised)
    assert codes(tokui.evidence(mcmc)) == ["unnormalised"]
    assert_finds(tokui.evidence(mcmc, normalised=True), SCHOOLS_F + 1)
    with pytest.raises(tokui.InputError, match="factors='prior'"):
        tokui.from_numpyro(penalised)


def test_from_numpyro_gives_every_criterion_and_the_sites_by_name():
    fit = tokui.fit(tokui.from_numpyro(schools, SIGMA, y=Y), temper=True)
    assert abs(fit.free_energy - SCHOOLS_F) < 3.5 * fit.mcse_free_energy
    assert abs(fit.elpd_loo - SCHOOLS_ELPD) < 3.5 * fit.mcse_elpd_loo
    assert {"mu", "tau", "z[0]", "theta[7]"} <= {each.name for each in fit.parameters}


def test_from_numpyro_counts_no_masked_observation():
    def some():
        mu = numpyro.sample("mu", dist.Normal(0, 5))
        numpyro.sample("y", dist.Normal(mu, SIGMA).mask(np.arange(8) < 5), obs=Y)

    result = tokui.compare(tokui.from_numpyro(some))
    truth = -stats.multivariate_normal(cov=25 + np.diag(SIGMA[:5] ** 2)).logpdf(Y[:5])
    assert result.n == 5 and abs(result.free_energy - truth) < 3.5 * result.mcse_free_energy


@pytest.mark.skipif(
    not {"CMDSTAN", "BRIDGESTAN"} <= set(os.environ),
    reason="CMDSTAN and BRIDGESTAN do not name the sources of those programs",
)
def test_bridgestan_keeps_the_constants_of_a_cmdstanpy_fit(tmp_path):
    import bridgestan
    import cmdstanpy

    program = shutil.copy(Path(__file__).parent / "stan/schools_tilde.stan", tmp_path)
    data = {"y": Y.tolist(), "sigma": SIGMA.tolist()}
    fit = cmdstanpy.CmdStanModel(stan_file=program).sample(data, seed=1, show_progress=False)
    model = bridgestan.StanModel(program, json.dumps(data))
    assert_finds(tokui.evidence(fit, model=model), SCHOOLS_F)
    assert_matches(tokui.sampled(fit, model=model))
