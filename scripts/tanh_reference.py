"""Prints tests/fixtures/language/tanh.json: the criteria of examples/tanh.model, by quadrature.

The model is y ~ normal(a tanh(b x), 1), with a and b uniform on (-2, 2). With l_i the
log-likelihood of row i, L = -sum l_i, and means over the posterior at the inverse temperature beta:

    free_energy   = -log of the prior mean of exp(-L)
    wbic          = E[L],  lambda_hat = beta^2 V[L],  at beta = 1 / log n
    training_loss = -mean log E[exp(l_i)],  cv_loss = mean log E[exp(-l_i)],  at beta = 1
    waic_loss     = training_loss + mean V[l_i]

The integrals use a product of Gauss-Legendre rules, in O(n NODES^2).
"""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

FIXTURES = Path(__file__).resolve().parents[1] / "tests" / "fixtures" / "language"
NODES = 400
BOUND = 2


def criteria(path: Path) -> dict[str, float]:
    rows = np.loadtxt(path, delimiter=",", skiprows=1)
    roots, weights = np.polynomial.legendre.leggauss(NODES)
    nodes, prior = BOUND * roots, np.outer(weights, weights) / 4

    def log_lik(x: float, y: float) -> NDArray[np.float64]:
        return np.asarray(-((y - np.outer(nodes, np.tanh(nodes * x))) ** 2 + np.log(2 * np.pi)) / 2)

    loss = -sum((log_lik(x, y) for x, y in rows), np.zeros_like(prior))
    beta = 1 / np.log(len(rows))
    posterior, tempered = (prior * np.exp(-power * (loss - loss.min())) for power in (1, beta))
    wbic = np.average(loss, weights=tempered)
    terms = []
    for x, y in rows:
        own = log_lik(x, y)
        functions = np.exp(own), np.exp(-own), (own - np.average(own, weights=posterior)) ** 2
        density, inverse, variance = (np.average(f, weights=posterior) for f in functions)
        terms.append((-np.log(density), np.log(inverse), variance))
    training_loss, cv_loss, variance = np.mean(terms, axis=0)
    return {
        "n": len(rows),
        "free_energy": loss.min() - np.log(posterior.sum()),
        "wbic": wbic,
        "lambda_hat": beta**2 * np.average((loss - wbic) ** 2, weights=tempered),
        "training_loss": training_loss,
        "cv_loss": cv_loss,
        "waic_loss": training_loss + variance,
    }


if __name__ == "__main__":
    names = "tanh20.csv", "tanh100.csv", "tanh450.csv"
    print(json.dumps({name: criteria(FIXTURES / name) for name in names}, indent=1))
