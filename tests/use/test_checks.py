"""Replicates, leave-one-out predictions and the statement of misfit."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import misfits
from support.closed_forms import LINE, RATE, line_predictive, line_without_each, rate_predictive
from support.program import EXAMPLES, refusal, run, run_json
from support.tables import assert_within_error, write

X = np.linspace(-1, 2, 24)
Y = 1 + 0.5 * X + 0.6 * np.sin(40 * X)
COUNTS = np.random.default_rng(3).poisson(3, 300)


@pytest.fixture
def line(tmp_path):
    return write(tmp_path / "line.csv", x=X, y=Y)


def replicates(folder, *arguments):
    run("fit", *arguments, "--replicates", folder / "rep.csv")
    return pd.read_csv(folder / "rep.csv")


@pytest.mark.parametrize("rows", [slice(None), slice(0)], ids=["posterior", "prior"])
def test_replicates_follow_the_predictive_distribution(tmp_path, line, rows):
    drawn = replicates(tmp_path, line, LINE, *(["--prior-only"] if rows.stop == 0 else []))
    assert list(drawn) == [f"y.{i + 1}" for i in range(len(X))] and len(drawn) == 4000
    law = line_predictive(X[rows], Y[rows], X)
    for column in law.cdf(drawn.to_numpy()).T[::6]:
        assert stats.kstest(column, "uniform").pvalue > 1e-4


def test_a_line_of_replicates_shares_its_parameters(tmp_path):
    """Across blocks of rows too: under the prior two counts have the rate's variance in common."""
    data = write(tmp_path / "d.csv", y=COUNTS)
    drawn = replicates(tmp_path, data, RATE, "--prior-only").to_numpy()
    products = (drawn[:, 0] - 4) * (drawn[:, -1] - 4)
    assert abs(products.mean() - 8) < 4 * stats.sem(products)


def test_replicates_are_named_for_their_rows(tmp_path):
    data = write(tmp_path / "d.csv", y=[1, "NA", 3, 2], w=[1, 1, 2, 1])
    drawn = replicates(
        tmp_path, data, "poisson(y ~ 1, weights=w)", "--drop-missing", "--iterations", 20
    )
    assert list(drawn) == ["y.1", "y.3", "y.3.2", "y.4"]


def test_what_cannot_be_replicated_is_refused_before_sampling(tmp_path, line):
    written = "param m ~ normal(0, 1)\ny ~ log_density(-(y - m)^2 / 2)\n"
    assert "cannot draw" in refusal("fit", line, written, "--replicates", tmp_path / "r.csv")
    flat = "param m ~ flat()\ny ~ normal(m, 1)\n"
    assert "proper prior" in refusal("fit", line, flat, "--prior-only")
    assert "fits nothing" in refusal("fit", line, LINE, "--prior-only", "--kfold", 2)
    assert not (tmp_path / "r.csv").exists()


def test_leave_one_out_predictions_match_the_closed_form(line):
    (model,) = run_json("fit", line, LINE, "--check", "full", "--level", 0.8)["models"]
    law = line_without_each(X, Y)
    truths = {"mean": law.mean(), "lower": law.ppf(0.1), "upper": law.ppf(0.9), "pit": law.cdf(Y)}
    for i, row in enumerate(model["loo_predictions"]):
        assert (row["row"], row["observed"]) == (i + 1, Y[i])
        for key, truth in truths.items():
            assert_within_error(row, key, truth[i])
    residuals = Y - law.mean()
    (accuracy,) = model["accuracy"]
    assert_within_error(accuracy, "r2", 1 - residuals.var() / Y.var())
    assert_within_error(accuracy, "rmse", np.sqrt(np.mean(residuals**2)))
    assert_within_error(accuracy, "mae", np.abs(residuals).mean())
    assert_within_error(accuracy, "coverage", np.mean(abs(law.cdf(Y) - 0.5) < 0.4))


def test_the_pit_of_a_count_is_random_within_its_step(tmp_path):
    data = write(tmp_path / "d.csv", y=COUNTS)
    rows = pd.DataFrame(
        run_json("fit", data, RATE, "--check", "full")["models"][0]["loo_predictions"]
    )
    law = rate_predictive(COUNTS.sum() - COUNTS, len(COUNTS) - 1)
    below, above = law.cdf(COUNTS - 1), law.cdf(COUNTS)
    assert np.all((rows.pit > below - 4 * rows.mcse_pit) & (rows.pit < above + 4 * rows.mcse_pit))
    assert stats.kstest((rows.pit - below) / (above - below), "uniform").pvalue > 1e-4


@pytest.mark.parametrize("name", misfits.MISFITS)
def test_a_clear_misfit_is_named(tmp_path, name):
    """How often is measured in tests/calibration. Four misses of five would be a fault."""
    spec, simulate, check = misfits.MISFITS[name]
    assert sum(check in misfits.failed_checks(tmp_path, spec, simulate, s) for s in range(5)) > 1


def test_the_verdict_says_that_even_the_winner_misfits(tmp_path):
    columns = misfits.MISFITS["overdispersion"][1](np.random.default_rng(1))
    data = write(tmp_path / "d.csv", **columns)
    text = " ".join(run("compare", data, "poisson(y ~ 1)", "poisson(y ~ x)").stdout.split())
    assert "Even y ~ x misfits the data: the responses vary more than it predicts" in text
    assert "negative binomial" in text


@pytest.mark.parametrize("check", ["serial", "spread"])
def test_a_hidden_markov_model_is_advised_of_its_states(tmp_path, check):
    """It has the time order already, and no negative binomial."""
    random = np.random.default_rng(1)
    if check == "serial":
        y, spec = np.sin(np.arange(300) / 8) + random.normal(0, 0.1, 300), "hmm(y, states=2)"
    else:
        y, spec = random.poisson(random.gamma(1, 30, 200)), "hmm(y, states=2, family=poisson)"
    data = write(tmp_path / "d.csv", y=y)
    (model,) = run_json("fit", data, spec, "--iterations", 100, "--budget", 100)["models"]
    assert check in [each["name"] for each in model["checks"] if each["misfit"]]
    advice = model["misfit"].split(". ", 1)[1]
    assert "states" in advice and "ordered by time" not in advice and "binomial" not in advice


def test_a_quick_check_is_of_the_winners_and_a_full_one_of_all():
    arguments = ["compare", EXAMPLES / "cars.csv", "dist ~ 1", "dist ~ speed", "--check"]
    for depth, checked in [("none", []), ("quick", [1]), ("full", [0, 1])]:
        models = run_json(*arguments, depth)["models"]
        assert [m for m, model in enumerate(models) if "checks" in model] == checked


def test_rows_sorted_by_the_response_are_no_serial_misfit(tmp_path):
    y = np.random.default_rng(1).normal(size=(10, 20))
    for values in np.sort(y, axis=None), np.sort(y).ravel():
        (model,) = run_json("compare", write(tmp_path / "d.csv", y=values), "y ~ 1")["models"]
        assert model["misfit"] is None and "sorted" in model["checks"][-1]["reason"]


def test_censored_responses_are_not_checked(tmp_path):
    data = write(tmp_path / "d.csv", t=np.exp(Y), seen=(X < 1).astype(int))
    (model,) = run_json("fit", data, "regression(t ~ 1, family=weibull, event=seen)")["models"]
    assert model["checks"] is None and "censored" in model["reasons"]["checks"]


@pytest.mark.parametrize(
    "spec",
    [
        "logistic(two ~ x)",
        "regression(three ~ x, family=categorical)",
        "regression(even ~ x, family=ordinal)",
        "regression(cbind(k, rest) ~ x, family=binomial)",
        "latent_class(two + three + even + yes, k=1)",
    ],
)
def test_responses_are_read_as_their_replicates_are_coded(tmp_path, spec):
    """Else the observed value would lie outside all its replicates."""
    random = np.random.default_rng(1)
    levels = {
        "two": "uv",
        "three": "cab",
        "even": [2, 4, 8],
        "yes": ["no", "yes"],
        "k": [0, 1, 2, 3],
    }
    columns = {name: random.choice(list(values), 60) for name, values in levels.items()}
    data = write(tmp_path / "d.csv", x=random.normal(size=60), rest=3 - columns["k"], **columns)
    (model,) = run_json("fit", data, spec, "--check", "full", "--iterations", 100)["models"]
    assert stats.kstest([row["pit"] for row in model["loo_predictions"]], "uniform").pvalue > 1e-4
