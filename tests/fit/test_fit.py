"""tokui fit: summaries, draws, predictions, refits and local coefficients."""

import itertools
import json

import numpy as np
import pytest
from scipy import stats
from support.program import EXAMPLES, refusal, run, run_json, warning_codes
from support.tables import assert_within_error, read_draws, write

SPEC = "linear(y ~ x, prior_sd=2, noise_sd=0.5)"
X = np.linspace(-1, 2, 16)
Y = 1 + 0.5 * X + 0.5 * np.sin(40 * X)


def posterior(x, y, beta=1.0):
    design = np.column_stack([np.ones(len(x)), x])
    cover = np.linalg.inv(beta * design.T @ design / 0.25 + np.eye(2) / 4)
    return beta * cover @ design.T @ y / 0.25, cover


def predictive(x, y, new):
    mean, cover = posterior(x, y)
    design = np.column_stack([np.ones(len(new)), new])
    return stats.norm(design @ mean, np.sqrt(0.25 + np.sum(design @ cover * design, axis=1)))


def held_out(x, y, groups):
    return [
        predictive(x[groups != group], y[groups != group], x[[i]]).logpdf(y[i])[0]
        for i, group in enumerate(groups)
    ]


def assert_summarises(summary, law):
    truths = {"mean": law.mean(), "sd": law.std()} | {
        f"q{q:02}": law.ppf(q / 100) for q in (5, 50, 95)
    }
    for key, truth in truths.items():
        assert_within_error(summary, key, float(truth))


@pytest.fixture
def data(tmp_path):
    return write(tmp_path / "data.csv", x=X, y=Y, block=np.array(list("abcd")).repeat(4))


@pytest.mark.parametrize(
    "options",
    [
        ["--metric", "diagonal"],
        ["--metric", "dense"],
        ["--temper"],
        ["--beta", 0.3],
        ["--sampler", "langevin"],
        ["--sampler", "sgld", "--batch", 4],
    ],
    ids=str,
)
def test_the_summary_matches_the_exact_posterior(data, options):
    (model,) = run_json("fit", data, SPEC, *options)["models"]
    mean, cover = posterior(X, Y, 0.3 if "--beta" in options else 1)
    for j, parameter in enumerate(model["parameters"]):
        assert_summarises(parameter, stats.norm(mean[j], np.sqrt(cover[j, j])))
        assert parameter["rhat"] < 1.01 < 400 < min(parameter["ess_bulk"], parameter["ess_tail"])
    assert (model["free_energy"] is None) == ("--temper" not in options)
    assert model["gradients"] > model["total_draws"]


def test_draws_read_back(data, tmp_path):
    (model,) = run_json("fit", data, SPEC, "--draws", tmp_path / "d_{}.csv")["models"]
    files = sorted(tmp_path.glob("d_?.csv"))
    assert run_json("loo", *files)["models"][0]["elpd_loo"] == pytest.approx(
        model["elpd_loo"], abs=1e-8
    )
    run("fit", data, SPEC, "--draws", tmp_path / "all.csv")
    draws = read_draws(tmp_path / "all.csv")
    assert np.array_equal(draws["x"], np.concatenate([read_draws(path)["x"] for path in files]))
    want = stats.norm.logpdf(Y[2], draws["intercept"] + draws["x"] * X[2], 0.5)
    assert draws["log_lik.3"] == pytest.approx(want)
    config = json.loads((tmp_path / "all_config.json").read_text())
    assert config["method"]["sample"]["num_samples"] == 4000
    assert not list(tmp_path.glob("*.tmp"))


def test_draws_that_are_not_finite_have_one_spelling(data, tmp_path):
    spec = "param m ~ uniform(1, 2)\na = sqrt(-m)\nb = exp(999 * m)\nc = -b\ny ~ normal(m, 1)"
    run("fit", data, spec, "--draws", tmp_path / "d.csv", "--iterations", 100)
    lines = (tmp_path / "d.csv").read_text().splitlines()
    names, *rows = [line.split(",") for line in lines if not line.startswith("#")]
    found = {tuple(row[names.index(name)] for name in "abc") for row in rows}
    assert found == {("nan", "inf", "-inf")}


def test_matrices_are_written_by_column(tmp_path):
    spec = "mixture(., k=2, covariance=diagonal)"
    options = ["--draws", tmp_path / "d.csv", "--iterations", 50, "--sampler", "gibbs"]
    run("fit", EXAMPLES / "faithful.csv", spec, *options)
    means = {name: x.mean() for name, x in read_draws(tmp_path / "d.csv").items() if "mean" in name}
    assert list(means) == ["mean.1.1", "mean.2.1", "mean.1.2", "mean.2.2"]
    assert list(means.values()) == pytest.approx([2.04, 4.29, 54.5, 80], rel=0.02)


def test_a_path_that_cannot_be_written_is_refused(data, tmp_path):
    assert "cannot write" in refusal("fit", data, SPEC, "--draws", tmp_path / "no" / "d.csv")
    assert "No space left" in refusal("fit", data, SPEC, "--draws", "/dev/full")


def test_predictions_and_the_test_loss(data, tmp_path):
    new = write(tmp_path / "new.csv", x=[0, 5], y=[1.5, ""])
    test = write(tmp_path / "test.csv", y=[1, 2.5, 0], x=[0.5, 3, -2])
    (model,) = run_json("fit", data, SPEC, "--predict", new, "--test", test)["models"]
    for row, x in zip(model["predictions"], [0, 5], strict=True):
        law = predictive(X, Y, [x])
        assert_summarises(row, stats.norm(law.mean()[0], law.std()[0]))
    assert_within_error(
        model["predictions"][0], "log_density", predictive(X, Y, [0]).logpdf(1.5)[0]
    )
    assert model["predictions"][1]["log_density"] is None
    loss = -predictive(X, Y, [0.5, 3, -2]).logpdf([1, 2.5, 0]).mean()
    assert_within_error(model, "test_loss", loss)
    assert_within_error(
        run_json("compare", data, SPEC, "--test", test)["models"][0], "test_loss", loss
    )
    assert "no column 'x'" in refusal(
        "fit", data, SPEC, "--predict", write(tmp_path / "z.csv", z=[1])
    )


@pytest.mark.parametrize(
    "options, groups",
    [(["--group", "block"], np.arange(16) // 4), (["--kfold", 16], np.arange(16))],
)
def test_folds_match_exact_refits(data, options, groups):
    (model,) = run_json("fit", data, SPEC, *options)["models"]
    assert_within_error(model, "elpd_kfold", sum(held_out(X, Y, groups)))


def test_exact_folds_of_one_row_are_leave_one_out(data):
    for model in run_json("compare", data, "polynomial(y ~ x, degree=0:2)", "--kfold", 16)[
        "models"
    ]:
        assert model["elpd_kfold"] == pytest.approx(model["elpd_loo"], abs=1e-9)


def test_a_refit_repairs_a_high_pareto_k(tmp_path):
    x, y = np.append(X, 25), np.append(Y, 9)
    data = write(tmp_path / "d.csv", x=x, y=y)
    (model,) = run_json("fit", data, SPEC, "--repair", "none")["models"]
    assert "high_pareto_k" in warning_codes(model)
    (model,) = run_json("fit", data, SPEC, "--refit", "--pointwise")["models"]
    assert warning_codes(model) == {"refitted"}
    assert model["pointwise"]["pareto_k"][-1] is None
    assert_within_error(model, "elpd_loo", sum(held_out(x, y, np.arange(17))))


def test_a_funnel_is_reported():
    model = (
        "param tau ~ half_cauchy(5)\nparam theta[school] ~ normal(0, tau)\n"
        "y ~ normal(theta[school], sigma)"
    )
    data = EXAMPLES / "eight_schools.csv"
    (fitted,) = run_json("fit", data, model, "--sampler", "nuts")["models"]
    assert "divergences" in warning_codes(fitted)


def deep_linear(folder, widths, rank, rows=3000):
    """A deep linear network as a model file, and data from a truth of this rank."""
    rng = np.random.default_rng(7)
    x = rng.normal(size=(rows, widths[0]))
    y = rng.normal(size=(rows, widths[-1]))
    y[:, :rank] += x[:, :rank]
    columns = {
        f"{name}{j + 1}": c for name, block in (("x", x), ("y", y)) for j, c in enumerate(block.T)
    }
    lines = [
        f"param W{layer}[{after}, {before}] ~ normal(0, 3)"
        for layer, (before, after) in enumerate(itertools.pairwise(widths))
    ]
    product = " * ".join(f"W{layer}" for layer in reversed(range(len(widths) - 1)))
    lines.append(f"m = ({product}) * [{', '.join(f'x{j + 1}' for j in range(widths[0]))}]")
    lines += [f"y{j + 1} ~ normal(m[{j + 1}], 1)" for j in range(widths[-1])]
    (folder / "deep.model").write_text("\n".join(lines))
    return write(folder / "deep.csv", **columns), folder / "deep.model"


@pytest.mark.long
@pytest.mark.slow
@pytest.mark.parametrize(
    "widths, rank, truth, options",
    [
        ((3, 3, 3), 1, 4, []),
        ((3, 3, 3), 1, 4, ["--sampler", "sgld", "--batch", 500]),
        ((6, 6, 5, 6), 3, 16.5, []),
    ],
)
def test_local_coefficients_of_deep_linear_networks(tmp_path, widths, rank, truth, options):
    """The truths are Aoyagi's (2024) formula."""
    files = deep_linear(tmp_path, widths, rank)
    (model,) = run_json("fit", *files, "--local", "--iterations", 300, *options)["models"]
    assert model["local_lambda"] == pytest.approx(truth, rel=0.15)
    assert 0 < model["mcse_local_lambda"] < 0.05 * truth


def test_a_step_that_matters_is_reported(data):
    """Steps this short cannot leave the optimum in the time given."""
    options = ["--local", "--step", 1e-6, "--warmup", 20, "--iterations", 100, "--chains", 64]
    assert "step_size" in warning_codes(run_json("fit", data, SPEC, *options)["models"][0])
    assert "smaller --step" in refusal("fit", data, SPEC, "--step", 10)
