"""Agreement with R's loo, and the inputs that its users have had trouble with."""

import json

import numpy as np
import pytest
from support import psis
from support.draws import assert_criteria_of, assert_same, log_lik, loo, save
from support.program import FIXTURES, refusal, run, run_json, shared, warning_codes

TOTALS = ["chains", "draws", "lppd", "elpd_is", "elpd_tis", "k_threshold"]
TOTALS += [p + key for key in ["elpd_loo", "p_loo", "elpd_waic", "p_waic"] for p in ["", "se_"]]
SHIPPED = ["csv_few", "npy_ties", "stan_matrix"]
SHARED = ["csv_plain", "npy_heavy", "npy_chains", "npy_huge", "stan_outlier", "stan_warmup"]
SHARED += ["nc_h5netcdf", "nc_netcdf4_dims"]


def assert_agrees(model, want):
    for key in TOTALS:
        assert_same(model[key], want[key])
    for got, expected in [(model, want), (model["pointwise"], want["pointwise"])]:
        # R underflows on very low log-likelihoods, unless they are shifted first.
        key = "mcse_elpd_loo_shifted" if "mcse_elpd_loo_shifted" in expected else "mcse_elpd_loo"
        assert_same(got["mcse_elpd_loo"], expected[key])
    for key in ["elpd_loo", "elpd_waic", "elpd_is", "pareto_k", "r_eff", "n_eff"]:
        assert_same(model["pointwise"][key], want["pointwise"][key])
    if "label" in want["pointwise"]:
        assert model["pointwise"]["label"] == want["pointwise"]["label"]


@pytest.mark.parametrize("kernels", ["portable", "avx2", "avx512"])
@pytest.mark.parametrize("case", SHIPPED + SHARED)
def test_case_agrees_with_r(case, kernels):
    folder = FIXTURES / "loo" if case in SHIPPED else shared("reference/loo")
    want = json.loads((folder / f"{case}.json").read_text())
    files = [next(folder.glob(f"{name}*")) for name in np.atleast_1d(want["file"])]
    assert_agrees(loo(*files, env={"TOKUI_SIMD": kernels}), want)


def test_comparison_agrees_with_r():
    folder = shared("reference/loo")
    want = json.loads((folder / "compare.json").read_text())
    result = run_json("loo", *(folder / name for name in want["file"]), "--pointwise")
    models = {model["name"]: model for model in result["models"]}
    assert list(models) == want["names"]
    assert result["best"]["prediction"] == want["loo_compare"]["order"][0]
    for model, expected in zip(models.values(), want["models"], strict=True):
        assert_agrees(model, expected)
    for key in ["elpd_diff", "se_diff"]:
        ordered = [models[name][key] for name in want["loo_compare"]["order"]]
        assert_same(ordered, want["loo_compare"][key])
    assert_same([m["stacking_weight"] for m in models.values()], want["stacking_optimum"])
    assert_same([m["pseudo_bma_weight"] for m in models.values()], want["pseudo_bma"])


def test_the_oracle_of_the_other_tests_agrees_with_r():
    folder = FIXTURES / "loo"
    want = json.loads((folder / "stan_matrix.json").read_text())["pointwise"]
    files = sorted(folder.glob("stan_matrix_*"))
    got = psis.pointwise(
        [np.loadtxt(f, delimiter=",", comments=["#", "lp__"])[:, -15:] for f in files]
    )
    for key in want.keys() - {"label"}:
        assert_same(got[key], want[key])


def hard_columns(draws):
    random = np.random.default_rng(draws)
    z = random.normal(size=draws)
    heavy = [-shape * random.exponential(size=draws) for shape in (0.01, 0.5, 1, 3, 10, 60)]
    one_spike = np.append(z[1:], -300)
    stuck = np.repeat(z, 7)[:draws]
    skewed = [np.exp(3 * z), np.where(z > -1, z, z - 5), np.where(z > 1, 800, 0) + z]
    others = [1e-4 * z, z - 1e6, -(z**2), random.uniform(size=draws), np.round(4 * z) / 8]
    return np.column_stack([*heavy, one_spike, stuck, *skewed, *others])


@pytest.mark.parametrize("draws", [2, 20, 21, 25, 64, 227, 1001, 6000, 30011])
def test_hard_columns_match_the_definition(tmp_path, draws):
    array = hard_columns(draws)
    assert_criteria_of(loo(save(tmp_path / "a.npy", array)), array)


@pytest.mark.parametrize("memory", [-0.9, 0, 0.9, 0.999])
@pytest.mark.parametrize(("chains", "draws"), [(1, 3001), (2, 5), (3, 12), (4, 1500)])
def test_r_eff_matches_the_definition(tmp_path, chains, draws, memory):
    array = log_lik(chains, draws, 3, memory=memory)
    assert_criteria_of(loo(save(tmp_path / "a.npy", array)), array)


def test_r_eff_can_be_given(tmp_path):
    array = log_lik(draws=500)
    assert_criteria_of(loo(save(tmp_path / "a.npy", array), "--r-eff", 0.4), array, 0.4)


@pytest.mark.parametrize("suffix", ["csv", "npy"])
@pytest.mark.parametrize(
    ("value", "cause"),
    [(np.nan, "NaN"), (np.inf, "+Inf"), (-np.inf, "likelihood of zero"), (-1e200, "limit")],
)
def test_unusable_values_are_named(tmp_path, suffix, value, cause):
    array, path = log_lik()[0], tmp_path / f"a.{suffix}"
    array[5, 2] = value
    np.save(path, array) if suffix == "npy" else np.savetxt(path, array, delimiter=",")
    message = refusal("loo", path)
    assert str(path) in message and "draw 6, observation 3" in message and cause in message


def test_a_constant_column_is_exact_and_draws_no_warning(tmp_path):
    array = log_lik(1, 1000)[0]
    array[:, 1] = -0.7
    model = loo(save(tmp_path / "a.npy", array))
    assert model["pointwise"]["elpd_loo"][1] == -0.7 and model["pointwise"]["p_loo"][1] == 0
    assert model["warnings"] == [] and model["mcse_elpd_loo"] > 0
    assert model["pareto_k_table"]["good"] == 6


@pytest.mark.parametrize(("draws", "cause"), [(20, "too few"), (400, "tied")])
def test_without_a_pareto_fit_the_estimate_is_unsmoothed(tmp_path, draws, cause):
    array = log_lik(1, draws)[0]
    array[:, 1] = np.maximum(array[:, 1], np.median(array[:, 1]))
    model = loo(save(tmp_path / "a.npy", array))
    (warning,) = model["warnings"]
    assert warning["code"] == "no_pareto_fit" and cause in warning["message"]
    assert_same(model["pointwise"]["elpd_loo"][1], -np.log(np.exp(-array[:, 1]).mean()))
    assert model["mcse_elpd_loo"] is None


def test_one_observation_has_no_standard_error(tmp_path):
    model = loo(save(tmp_path / "a.npy", log_lik(n=1)))
    assert model["elpd_loo"] < 0 and model["se_elpd_loo"] is None


def test_an_outlier_is_listed_first_and_warned_of(tmp_path):
    array = log_lik(draws=500)
    array[..., 3] = -1.5 * np.random.default_rng(1).exponential(size=(4, 500))
    path = save(tmp_path / "a.npy", array)
    model = loo(path)
    assert warning_codes(model) == {"high_pareto_k"} and model["mcse_elpd_loo"] is None
    assert [w["observation"] - 1 for w in model["worst"]] == list(
        np.argsort(model["pointwise"]["pareto_k"])[::-1]
    )
    assert model["pareto_k_table"]["very_bad"] == 1
    assert "Pareto k" in model["reasons"]["mcse_elpd_loo"]
    text = run("loo", path)
    assert "observation 4" in text.stdout and "observation 4" in text.stderr
    assert max(map(len, (text.stdout + text.stderr).splitlines())) <= 100


def test_a_sampler_that_never_moved_is_warned_of(tmp_path):
    assert warning_codes(loo(save(tmp_path / "a.npy", log_lik(spread=0)))) == {"identical_draws"}


def test_chains_that_disagree_are_warned_of(tmp_path):
    array = log_lik(draws=500)
    array[0, :, 2] += 1
    assert "low_r_eff" in warning_codes(loo(save(tmp_path / "a.npy", array)))


def test_awkward_files():
    def path(name):
        return shared(f"reference/loo/awkward/{name}.csv")

    def pair(first, second):
        return run_json("loo", path(first), path(second))

    for name in ["nan", "plus_inf", "minus_inf"]:
        assert "draw 6, observation 3" in refusal("loo", path(name))
    assert loo(path("constant"))["warnings"] == [] and loo(path("constant"))["mcse_elpd_loo"] > 0
    for name in ["flat_tail", "cutoff_tie", "few_draws"]:
        assert [w["code"] for w in loo(path(name))["warnings"]] == ["no_pareto_fit"]
    assert loo(path("one_obs"))["se_elpd_loo"] is None
    for result in [pair("base", "other"), pair("base_low", "other_low")]:
        assert_same([m["stacking_weight"] for m in result["models"]], [0.19, 0.81], 0.005)
    assert "7 observations, but" in refusal("loo", path("base"), path("other_short"))
    assert "paired_by_position" in warning_codes(pair("base", "other_reversed"))
    assert "interrupted_run" in warning_codes(loo(path("stan_cut")))
