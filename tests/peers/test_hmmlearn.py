"""Decoded states against hmmlearn's, on the earthquakes."""

import numpy as np
import pytest
from hmmlearn.hmm import PoissonHMM
from support.latent import fit_latent, numbered
from support.program import shared


@pytest.mark.parametrize("states", [2, 3])
def test_states_differ_only_where_the_posterior_is_unsure(tmp_path, states):
    path = shared("data/earthquakes.csv")
    counts = np.loadtxt(path, delimiter=",", skiprows=1, dtype=int)[:, 1:]
    fits = [PoissonHMM(states, n_iter=200, random_state=seed).fit(counts) for seed in range(10)]
    best = max(fits, key=lambda fit: fit.score(counts))
    theirs = np.argsort(np.argsort(best.lambdas_[:, 0]))[best.predict(counts)] + 1
    _, rows = fit_latent(tmp_path, path, f"hmm(count, states={states}, family=poisson)")
    differs = rows["class"] != theirs
    assert differs.mean() <= 0.05
    assert np.all(numbered(rows, "p").max(1)[differs] < 0.9)
