"""What fit says of each row, of the classes and of the factors."""

import numpy as np
import pytest
from scipy import special, stats
from support.latent import fit_latent, numbered, summaries
from support.program import EXAMPLES, refusal, run, run_json, warning_codes
from support.tables import read_draws, write

FAITHFUL, SCORES = EXAMPLES / "faithful.csv", EXAMPLES / "scores.csv"
TESTS = "t1 + t2 + t3 + t4 + t5 + t6"


def matrix_of(draws, stem, *shape):
    """By draw, and then by the variable's own indices."""
    places = np.ndindex(*shape)
    names = [".".join([stem, *(str(index + 1) for index in place)]) for place in places]
    return np.column_stack([draws[name] for name in names]).reshape(-1, *shape)


def test_class_probabilities_and_their_summaries_follow_from_the_draws(tmp_path):
    y = np.genfromtxt(FAITHFUL, delimiter=",", names=True)["waiting"]
    path = tmp_path / "draws.csv"
    model, rows = fit_latent(tmp_path, FAITHFUL, "mixture(waiting, k=2)", "--draws", path)
    weight, mean, sd = (matrix_of(read_draws(path), stem, 2) for stem in ("weight", "mean", "sd"))
    joint = weight * stats.norm.pdf(y[:, None, None], mean, sd)
    chances = (joint / joint.sum(2, keepdims=True)).mean(1)
    assert rows.dtype.names == ("row", "p1", "p2", "class", "mcse")
    assert numbered(rows, "p") == pytest.approx(chances, abs=1e-5)
    assert list(rows["row"]) == list(range(1, 273))
    assert list(rows["class"]) == list(chances.argmax(1) + 1)
    assert model["entropy"] == pytest.approx(
        1 - special.entr(chances).mean(0).sum() / np.log(2), 1e-4
    )
    for own, column in zip(model["classes"], chances.T, strict=True):
        assert own["rows"] == sum(column > 0.5)
        assert own["share"] == pytest.approx(column.mean(), 1e-4)
        assert own["certainty"] == pytest.approx(column[column > 0.5].mean(), 1e-4)


@pytest.mark.slow
def test_the_errors_of_the_rows_and_of_the_entropy_match_their_scatter(tmp_path):
    spec = "mixture(waiting, k=2)"
    fits = [fit_latent(tmp_path, FAITHFUL, spec, "--seed", seed) for seed in range(16)]
    row = np.argmin(abs(fits[0][1]["p1"] - 0.5))
    low, high = np.sqrt(stats.chi2.ppf([1e-4, 1 - 1e-4], 15) / 15)
    for pairs in (
        [(rows["p1"][row], rows["mcse"][row]) for _, rows in fits],
        [(model["entropy"], model["mcse_entropy"]) for model, _ in fits],
    ):
        values, errors = np.transpose(pairs)
        assert low < values.std(ddof=1) / np.sqrt(np.mean(errors**2)) < high


def test_classes_that_share_a_mean_keep_their_labels(tmp_path):
    """Sorting on the first mean would mix these up in half the draws."""
    random = np.random.default_rng(1)
    half, group = random.normal(size=30), np.repeat([0, 1], 30)
    data = write(tmp_path / "d.csv", a=np.tile(half, 2), b=random.normal(8 * group))
    model, rows = fit_latent(tmp_path, data, "mixture(., k=2)")
    assert abs(np.corrcoef(rows["class"], group)[0, 1]) == pytest.approx(1)
    assert model["entropy"] > 0.98 and "label_switching" not in warning_codes(model)


def test_new_rows_may_lack_responses(tmp_path):
    new = write(tmp_path / "new.csv", waiting=[50, "NA", "NA"], eruptions=[2, 4.5, "NA"])
    model, rows = fit_latent(tmp_path, FAITHFUL, "mixture(., k=2)", "--latent-for", new)
    assert list(rows["class"]) == [1, 2, 2]
    assert numbered(rows, "p")[2] == pytest.approx(summaries(model, "weight"), abs=1e-6)


def test_rows_keep_their_numbers_past_weights_and_dropped_rows(tmp_path):
    y, counts = [0.1, "NA", 5.2, 0.3, 4.9, 5.5], [3, 1, 2, 0, 1, 1]
    data = write(tmp_path / "d.csv", y=y, n=counts)
    model, rows = fit_latent(tmp_path, data, "mixture(y, k=2, sd=0.5, weights=n)", "--drop-missing")
    assert rows[["row", "class"]].tolist() == [(1, 1), (3, 2), (5, 2), (6, 2)]
    assert [own["rows"] for own in model["classes"]] == [3, 4]


def test_states_and_forecasts_against_every_path(tmp_path):
    y = np.array([1, 0, 2, np.nan, 12, 9, 5, 1, 11, 13])
    data = write(tmp_path / "d.csv", y=np.where(np.isnan(y), "NA", y))
    future, path = write(tmp_path / "new.csv", y=["NA", 3]), tmp_path / "draws.csv"
    spec = "hmm(y, states=2, family=poisson, initial=uniform)"
    model, rows = fit_latent(tmp_path, data, spec, "--draws", path, "--predict", future)
    draws = read_draws(path)
    rates, steps = matrix_of(draws, "rate", 2), matrix_of(draws, "transition", 2, 2)
    paths = np.array(list(np.ndindex(*[2] * len(y))))
    emitted = np.nan_to_num(stats.poisson.logpmf(y[:, None], rates[:, None]))
    logs = sum(emitted[:, t, paths[:, t]] for t in range(len(y)))
    logs += sum(np.log(steps)[:, paths[:, t - 1], paths[:, t]] for t in range(1, len(y)))
    second = special.softmax(logs, axis=1) @ paths
    assert rows["p2"] == pytest.approx(second.mean(0), abs=1e-5)
    assert list(rows["class"]) == list(paths[logs.mean(0).argmax()] + 1)
    state = np.column_stack([1 - second[:, -1], second[:, -1]])
    for prediction in model["predictions"]:
        state = np.einsum("si,sij->sj", state, steps)
        assert abs(prediction["mean"] - (state * rates).sum(1).mean()) < 4 * prediction["mcse_mean"]
    density = np.log((state * stats.poisson.pmf(3, rates)).sum(1).mean())
    assert [own["log_density"] for own in model["predictions"]] == [
        None,
        pytest.approx(density, 1e-4),
    ]


@pytest.mark.parametrize("rotation", ["varimax", "promax", "none"])
def test_factor_scores_follow_from_the_rotated_loadings(tmp_path, rotation):
    table = np.genfromtxt(SCORES, delimiter=",", names=True)
    x = np.column_stack([table[f"t{j}"] for j in range(1, 7)])
    x[0, 1] = x[1, [0, 3, 4]] = x[2] = np.nan
    columns = {f"t{j + 1}": np.where(np.isnan(own), "NA", own) for j, own in enumerate(x.T)}
    data, path = write(tmp_path / "d.csv", **columns), tmp_path / "draws.csv"
    model, rows = fit_latent(
        tmp_path, data, f"factor(., k=2, rotation={rotation})", "--draws", path
    )
    draws = read_draws(path)
    loadings, unique = matrix_of(draws, "loading", 6, 2), matrix_of(draws, "unique_sd", 6) ** 2
    cover = loadings @ loadings.swapaxes(1, 2) + unique[:, None] * np.eye(6)
    pattern = matrix_of(draws, "standardised", 6, 2) * np.sqrt(cover.diagonal(0, 1, 2))[..., None]
    correlations = np.tile(np.eye(2), (len(cover), 1, 1))
    correlations[:, 0, 1] = correlations[:, 1, 0] = draws.get("correlation.1", 0)
    structure = pattern @ correlations
    assert structure @ pattern.swapaxes(1, 2) == pytest.approx(
        loadings @ loadings.swapaxes(1, 2), abs=1e-3
    )
    for row in range(4):
        seen = ~np.isnan(x[row])
        weights = np.linalg.solve(cover[:, seen][:, :, seen], structure[:, seen])
        means = np.einsum("si,sih->sh", (x[row] - matrix_of(draws, "mean", 6))[:, seen], weights)
        variances = 1 - (weights * structure[:, seen]).sum(1)
        assert numbered(rows, "score")[row] == pytest.approx(means.mean(0), abs=1e-4)
        assert numbered(rows, "sd")[row] ** 2 == pytest.approx(
            variances.mean(0) + means.var(0), 1e-3
        )
    assert "label_switching" not in warning_codes(model)


@pytest.mark.parametrize(
    "data, spec, figures, words",
    [
        (FAITHFUL, "mixture(., k=2)", {"clusters", "profiles"}, "Profiles of the classes"),
        (FAITHFUL, "mixture(waiting ~ eruptions, k=2)", {"clusters", "profiles"}, "slope of erupt"),
        (FAITHFUL, "hmm(waiting, states=2)", {"states"}, "States (entropy"),
        (EXAMPLES / "survey.csv", "latent_class(., k=3)", {"profiles"}, "Classes (entropy"),
        (SCORES, f"factor({TESTS}, k=2)", {"loadings"}, "after varimax rotation"),
    ],
)
def test_each_family_has_its_tables_and_figures(tmp_path, data, spec, figures, words):
    assert words in run("fit", data, spec, "--plots", tmp_path).stdout
    drawn = {path.stem for path in tmp_path.iterdir()}
    assert drawn & {"clusters", "profiles", "states", "loadings"} == figures


def test_a_request_that_cannot_be_met_is_refused(tmp_path):
    out, new = tmp_path / "out.csv", write(tmp_path / "new.csv", other=[1])
    assert "no hidden classes" in refusal("fit", FAITHFUL, "linear(waiting ~ .)", "--latent", out)
    arguments = ("fit", FAITHFUL, "mixture(., k=2)", "--latent-for", new)
    assert "eruptions" in refusal(*arguments, "--latent", out)
    assert "needs --latent" in refusal(*arguments, status=2)
    assert not out.exists()


@pytest.mark.parametrize(
    "weights, specs, words",
    [
        ([1, 2.5, 1], ["mixture(y, k=1, weights=n)"], "line 3"),
        ([1, -1, 1], ["factor(y, k=0, weights=n)"], "line 3"),
        ([1, "NA", 1], ["mixture(y, k=1, weights=n)"], "line 3"),
        ([0, 0, 0], ["mixture(y, k=1, weights=n)"], "add up to 0"),
        ([1, 1e9, 1], ["mixture(y, k=1, weights=n)"], "from 1 to 5000000"),
        (
            [1, 2, 1],
            ["mixture(y, k=1, weights=n)", "mixture(y, k=2)"],
            "give all the models the same",
        ),
        ([1, 2, 1], ["hmm(y, states=2, weights=n)"], "whole sequences"),
    ],
)
def test_bad_weights_are_named(tmp_path, weights, specs, words):
    assert words in refusal("compare", write(tmp_path / "d.csv", y=[1, 2, 4], n=weights), *specs)


def test_empty_lines_are_gaps_only_in_a_series_of_one_column(tmp_path):
    def fitted(text, spec="hmm(y, states=1)"):
        (tmp_path / "d.csv").write_text(text)
        result = run_json("compare", tmp_path / "d.csv", spec, "--budget", 20)
        codes = warning_codes(result) | warning_codes(result["models"][0])
        return result["n"], result.get("missing_cells"), "broken_series" in codes

    assert fitted("y\n1\n\n\n2\n4\n3\n\n") == (6, 2, False)
    assert fitted("y\n\n1\n\n2\n\n4\n\n3\n") == (4, None, False)
    assert fitted("y\n1\n\n\n2\n4\n3\n", "mixture(y, k=1)") == (4, None, False)
    assert fitted("t,y\n1,1\n,\n3,2\n4,4\n5,3\n") == (4, None, True)
