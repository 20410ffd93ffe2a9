"""PSIS-LOO and r_eff written plainly from their definitions, on the log scale."""

import numpy as np
from scipy.special import logsumexp, softmax


def relative_efficiency(chains):
    """Of one observation's log-likelihoods, chain by draw."""
    y = np.exp(chains - chains.max())
    half = y.shape[1] // 2
    halves = np.concatenate([y[:, :half], y[:, -half:]])
    if half < 3 or np.ptp(halves) < 2.0**-52:
        return 1.0
    centred = halves - halves.mean(axis=1, keepdims=True)
    g = np.mean([np.correlate(h, h, "full")[half - 1 :] for h in centred], axis=0) / half
    rho = 1 - (g[0] * half / (half - 1) - g) / (g[0] + halves.mean(axis=1).var(ddof=1))
    rho[0] = 1
    t = 0
    while rho[t] + rho[t + 1] > 0 and t < half - 5:
        t += 2
    pairs = np.minimum.accumulate(rho[0:t:2] + rho[1:t:2])
    last = rho[t] if rho[t] > 0 or rho[t] + rho[t + 1] >= 0 else 0
    tau = 2 * pairs.sum() - 1 + last if t else 2
    return halves.size / max(tau, 1 / np.log10(halves.size)) / y.size


def smooth(ratios, r_eff):
    """Smooths log ratios, whose largest is 0, in place. Returns Pareto k."""
    size = int(np.ceil(min(len(ratios) / 5, 3 * np.sqrt(len(ratios) / r_eff))))
    order = np.argsort(ratios, kind="stable")
    tail, cutoff = order[-size:], np.exp(ratios[order[-size - 1]])
    x = np.exp(ratios[tail]) - cutoff
    quartile = x[int(size / 4 + 0.5) - 1]
    if size < 5 or quartile <= 0:
        return np.inf
    points = 30 + int(np.sqrt(size))
    grid = 1 / x[-1] + (1 - np.sqrt(points / (np.arange(points) + 0.5))) / (3 * quartile)
    shapes = np.log1p(-grid[:, None] * x).mean(axis=1)
    b = softmax(size * (np.log(-grid / shapes) - shapes - 1)) @ grid
    shape = np.log1p(-b * x).mean()
    k = (size * shape + 5) / (size + 10)
    growth = np.expm1(-k * np.log1p(-(np.arange(size) + 0.5) / size))
    ratios[tail] = np.minimum(0, np.log(cutoff - shape / b * growth / k))
    return k


def observation(log_lik, r_eff):
    ratios = log_lik.min() - log_lik
    capped = np.minimum(ratios, logsumexp(ratios) - np.log(len(ratios)) / 2)
    plain = log_lik.min() + np.log(len(ratios)) - logsumexp(ratios)
    k = smooth(ratios, r_eff)
    log_weights = ratios - logsumexp(ratios)
    elpd = logsumexp(log_lik + log_weights)
    misses = np.exp(log_weights + log_lik - elpd) - np.exp(log_weights)
    return {
        "elpd_loo": elpd,
        "elpd_is": plain,
        "elpd_tis": logsumexp(log_lik + capped) - logsumexp(capped),
        "elpd_waic": logsumexp(log_lik, b=1 / len(log_lik)) - log_lik.var(ddof=1),
        "pareto_k": k,
        "r_eff": r_eff,
        "n_eff": r_eff / np.exp(2 * log_weights).sum(),
        "mcse_elpd_loo": np.sqrt(np.log1p((misses**2).sum() / r_eff)),
    }


def pointwise(log_lik, r_eff=None):
    """For an array that is draw by observation, or chain by draw by observation."""
    columns = np.moveaxis(np.asarray(log_lik, float), -1, 0)
    rows = [
        observation(c.ravel(), r_eff or (relative_efficiency(c) if c.ndim == 2 else 1.0))
        for c in columns
    ]
    return {key: np.array([row[key] for row in rows]) for key in rows[0]}
