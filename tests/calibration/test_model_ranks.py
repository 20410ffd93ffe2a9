"""Simulation-based calibration (Talts et al. 2018): over data sets drawn from the prior, the true
parameters rank uniformly among the posterior draws. So does their log-likelihood, which catches a
sampler that ignores the data (Modrak et al. 2023). NumPy and SciPy draw and score the data."""

import numpy as np
import pytest
from scipy import special, stats
from support.program import run

REPEATS, KEPT, THINNING, BINS = 300, 19, 25, 10


def robust_regression(random):
    text = """
        param b[2] ~ normal(0, [2, 1])
        param sigma ~ normal(1, 1) T[0.2, ]
        y ~ student_t(4, [1, x] * b, sigma)"""
    x, b = random.normal(size=12), random.normal(0, [2, 1])
    sigma = stats.truncnorm.rvs(-0.8, np.inf, 1, 1, random_state=random)
    y = b[0] + b[1] * x + sigma * random.standard_t(4, 12)
    log_lik = stats.t.logpdf(y, 4, b[0] + b[1] * x, sigma).sum()
    return text, {"x": x, "y": y}, [*b, sigma, log_lik]


def grouped_counts(random):
    text = """
        param mu ~ normal(1, 0.5)
        param tau ~ half_normal(0.5)
        param phi ~ gamma(4, 1)
        param z[group] ~ std_normal()
        y ~ neg_binomial_2_log(mu + tau * z[group], phi)"""
    group = np.arange(20) % 4
    mu, tau, phi = random.normal(1, 0.5), abs(random.normal(0, 0.5)), random.gamma(4)
    z = random.normal(size=4)
    chance = phi / (phi + np.exp(mu + tau * z[group]))
    y = random.negative_binomial(phi, chance)
    log_lik = stats.nbinom.logpmf(y, phi, chance).sum()
    return text, {"group": group, "y": y}, [mu, tau, phi, *z, log_lik]


def ordered_mixture(random):
    text = """
        param w[3] ~ dirichlet(2)
        param ordered mu[3] ~ normal(0, 2)
        y ~ mixture(w, normal(mu, 1))"""
    w, mu = random.dirichlet([2, 2, 2]), np.sort(random.normal(0, 2, 3))
    y = random.normal(random.choice(mu, 15, p=w))
    log_lik = special.logsumexp(stats.norm.logpdf(y[:, None], mu), axis=1, b=w).sum()
    return text, {"y": y}, [*w, *mu, log_lik]


def posterior_draws(folder, text, columns, seed):
    """Thinned draws of the parameters, and last the total log-likelihood."""
    (folder / "m.model").write_text(text)
    table = np.column_stack(list(columns.values()))
    np.savetxt(folder / "data.csv", table, "%.17g", ",", header=",".join(columns), comments="")
    length = KEPT * THINNING
    run(
        *("fit", "data.csv", "m.model", "--draws", "draws.csv", "--seed", seed, "--quiet"),
        *("--chains", 1, "--threads", 1, "--warmup", 200, "--iterations", length),
        cwd=folder,
    )
    lines = [line for line in (folder / "draws.csv").read_text().splitlines() if line[0] != "#"]
    names = lines[0].split(",")
    values = np.loadtxt(lines[THINNING : length + 1 : THINNING], delimiter=",")
    is_row = np.array([name.startswith("log_lik") for name in names])
    is_sampler = np.array([name.endswith("__") for name in names])
    return np.column_stack([values[:, ~is_row & ~is_sampler], values[:, is_row].sum(axis=1)])


@pytest.mark.parametrize("simulate", [robust_regression, grouped_counts, ordered_mixture])
def test_true_values_rank_uniformly(tmp_path, simulate):
    random = np.random.default_rng(1)
    ranks = []
    for repeat in range(REPEATS):
        text, columns, truth = simulate(random)
        ranks.append((posterior_draws(tmp_path, text, columns, repeat + 1) < truth).sum(axis=0))
    counts = [np.bincount(r * BINS // (KEPT + 1), minlength=BINS) for r in np.transpose(ranks)]
    p_values = stats.chisquare(counts, axis=1).pvalue

    assert p_values.min() > 1e-3 / len(p_values), counts
