"""The search over subsets of terms, against brute force."""

import itertools

import numpy as np
import pytest
from scipy import special, stats
from support.program import refusal, run, run_json, shared
from support.tables import assert_within_error, write


def random_columns(rows, width, seed=1):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, width)) + random.normal(size=(rows, 1)) / 2
    return random, x, {f"x{j}": column for j, column in enumerate(x.T)}


def normal_evidence(design, y):
    """With N(0, 1) coefficients and noise: the log evidence, and their means and variances."""
    covariance = np.linalg.inv(design.T @ design + np.eye(design.shape[1]))
    mean = covariance @ design.T @ y
    log_evidence = (np.linalg.slogdet(covariance)[1] - y @ y + mean @ design.T @ y) / 2
    return log_evidence - len(y) * np.log(2 * np.pi) / 2, mean, np.diag(covariance)


def assert_inclusion(found, members, energies, energy_error=0.0):
    wanted = special.softmax(-np.array(energies)) @ np.array(members)
    for term, want in zip(found["subsets"]["inclusion"], wanted, strict=True):
        assert_within_error(term, "probability", want, want * (1 - want) * energy_error)


def test_interactions_keep_their_main_effects(tmp_path):
    random, x, columns = random_columns(50, 3)
    y = x[:, 0] + x[:, 0] * x[:, 1] / 3 + random.normal(size=50)
    data = write(tmp_path / "d.csv", y=y, g=list("abcde") * 10, **columns)
    terms = ["x0", "x1", "x2", "g", "x0:x1", "x0:x2", "x1:x2", "x0:x1:x2"]
    members = [
        has
        for has in itertools.product([False, True], repeat=len(terms))
        if all(
            has[j] or not has[k]
            for j, k in itertools.permutations(range(len(terms)), 2)
            if set(terms[j].split(":")) < set(terms[k].split(":"))
        )
    ]
    specs = [f"y ~ {' + '.join(itertools.compress(terms, has)) or 1}" for has in members]
    energies = [model["free_energy"] for model in run_json("compare", data, *specs)["models"]]
    found = run_json("compare", data, "y ~ x0 * x1 * x2 + g", "--subsets")
    assert found["subsets"]["count"] == len(members) == 38
    assert [term["name"] for term in found["subsets"]["inclusion"]] == terms
    assert [m["free_energy"] for m in found["models"]] == pytest.approx(sorted(energies)[:10])
    assert_inclusion(found, members, energies)


def test_sampled_subsets_and_their_averaged_coefficients(tmp_path):
    random, x, columns = random_columns(30, 4)
    y = x[:, 0] + x[:, 1] / 3 + random.normal(size=30)
    design = np.column_stack([np.ones(30), x])
    members = list(itertools.product([False, True], repeat=4))
    energies, moments = [], np.zeros((len(members), 2, 5))
    for moment, has in zip(moments, members, strict=True):
        log_evidence, mean, variance = normal_evidence(design[:, [True, *has]], y)
        energies.append(-log_evidence)
        moment[:, [True, *has]] = mean, variance + mean**2
    means, squares = np.tensordot(special.softmax(-np.array(energies)), moments, 1)
    data = write(tmp_path / "d.csv", y=y, **columns)
    found = run_json("compare", data, "regression(y ~ ., prior_sd=1, noise_sd=1)", "--subsets")
    assert_inclusion(found, members, energies)
    for own, mean, square in zip(found["subsets"]["coefficients"], means, squares, strict=True):
        assert_within_error(own, "mean", mean)
        assert_within_error(own, "sd", np.sqrt(square - mean**2))


def conjugate_energies(x, y, members, first_pilot=0):
    """Under the default prior of docs/regression.md, y is multivariate t."""
    n, standard = len(y), (y - y.mean()) / y.std()
    m = 1 + np.sum(members, axis=1)
    bases = (np.linalg.qr(np.column_stack([np.ones(n), x[:, list(has)]]))[0] for has in members)
    explained = np.array([np.sum((standard @ basis) ** 2) for basis in bases])
    pilot = np.min(((n - explained) / (n - m))[first_pilot:])
    growth = n / pilot
    quadratic = n - explained * growth / (1 + growth)
    return (
        m / 2 * np.log1p(growth)
        + (1 + n / 2) * np.log(pilot + quadratic / 2)
        - np.log(pilot)
        - special.gammaln(1 + n / 2)
        + n / 2 * np.log(2 * np.pi)
        + n * np.log(y.std())
    )


@pytest.mark.slow
def test_every_subset_of_the_crime_data():
    data = shared("data/uscrime.csv")
    table = np.loadtxt(data, delimiter=",", skiprows=1)
    x, y = table[:, :-1], table[:, -1]
    members = list(itertools.product([False, True], repeat=15))
    energies = conjugate_energies(x, y, members)
    found = run_json("compare", data, "y ~ .", "--subsets")
    assert found["subsets"]["count"] == 2**15
    assert [m["free_energy"] for m in found["models"]] == pytest.approx(sorted(energies)[:10])
    assert_inclusion(found, members, energies)


@pytest.mark.long
@pytest.mark.slow
def test_the_errors_of_the_stochastic_search_are_honest(tmp_path):
    """Of 24 terms, 14 are so strong that brute force need only visit the subsets of the rest.
    Such a search takes its pilot variance from the whole model."""
    random, x, columns = random_columns(200, 24)
    y = x[:, 10:].sum(axis=1) + x[:, :3] @ [0.25, 0.2, 0.15] + random.normal(size=200)
    members = [(*has, *[True] * 14) for has in itertools.product([False, True], repeat=10)]
    energies = conjugate_energies(x, y, members, first_pilot=-1)
    wanted = special.softmax(-np.array(energies)) @ np.array(members)
    data = write(tmp_path / "d.csv", y=y, **columns)
    scores = []
    for seed in range(1, 21):
        found = run_json("compare", data, "y ~ .", "--subsets", "--seed", seed)
        assert found["subsets"]["method"] != "all subsets"
        assert found["models"][0]["free_energy"] == pytest.approx(min(energies))
        for term, want in zip(found["subsets"]["inclusion"][:10], wanted, strict=False):
            scores.append((term["probability"] - want) / term["mcse_probability"])
    inside = np.sum(np.abs(scores) < 1.96)
    assert stats.binomtest(inside, len(scores), 0.95).pvalue > 1e-3, np.std(scores)


def test_the_report_and_the_refusals(tmp_path):
    random, x, columns = random_columns(40, 5)
    data = write(tmp_path / "d.csv", y=x[:, 0] + random.normal(size=40), **columns)
    assert "32 subsets" in run("compare", data, "y ~ .", "--subsets").stdout
    assert "one regression" in refusal("compare", data, "y ~ x0", "y ~ x1", "--subsets")
    assert "one regression" in refusal("compare", data, "mixture(y, k=2)", "--subsets")
