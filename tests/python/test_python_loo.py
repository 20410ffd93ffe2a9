"""loo from Python, on arrays and files. tests/peers has ArviZ's and CmdStanPy's objects."""

import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest
from support.draws import assert_criteria_of, generated_csv, log_lik, save, stan_csv, stan_files
from support.program import run_json
from support.python import import_tokui

tokui = import_tokui()
pytestmark = pytest.mark.filterwarnings("ignore::tokui.TokuiWarning")
DRAWS = log_lik()
LAYOUTS = {
    "packed": DRAWS,
    "matrix": DRAWS.reshape(400, 6),
    "fortran": np.asfortranarray(DRAWS),
    "backwards": DRAWS[::-1, ::-2, ::-1],
    "single": DRAWS.astype(np.float32),
    "big-endian": DRAWS.astype(">f8"),
    "unaligned": np.frombuffer(b"\0" + DRAWS.tobytes(), offset=1).reshape(DRAWS.shape),
    "broadcast": np.broadcast_to(DRAWS[..., :1], DRAWS.shape),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_gives_the_textbook_numbers(layout):
    assert_criteria_of(tokui.loo(LAYOUTS[layout])[0], LAYOUTS[layout])


def test_further_axes_are_observations():
    assert_criteria_of(tokui.loo(DRAWS.reshape(4, 100, 2, 3))[0], DRAWS)


def test_one_number_broadcast_is_not_read_past():
    assert tokui.loo(np.broadcast_to(-1.5, (400, 600))).elpd_loo == pytest.approx(-900)


@pytest.mark.parametrize("kind", [np.float64, np.float32])
def test_arrays_are_not_copied(kind):
    draws = np.asfortranarray(log_lik(draws=500, n=400), kind)[:, ::2]
    tracemalloc.start()
    tokui.loo(draws)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < draws.nbytes / 8


def test_arrays_and_files_give_what_the_command_does(tmp_path):
    other = log_lik(spread=0.4)
    paths = [save(tmp_path / "a.npy", DRAWS), save(tmp_path / "b.npy", other)]
    want = run_json("loo", *paths, "--seed", 3)
    # Only files are in doubt about the order of observations without labels.
    assert [warning["code"] for warning in want["warnings"]] == ["paired_by_position"]
    assert tokui.loo({"a": DRAWS, "b": other}, seed=3).to_dict() == want | {"warnings": []}
    assert tokui.loo({"a": DRAWS, "b": paths[1]}, seed=3).to_dict() == want
    assert tokui.loo(*paths, seed=3).to_dict() == want
    assert_criteria_of(tokui.loo(stan_files(tmp_path, DRAWS))[0], DRAWS)


def fit_of(kind, **attributes):
    return type(kind, (SimpleNamespace,), {})(**attributes)


def test_cmdstanpy_fits_are_read_from_their_files(tmp_path):
    """The fits are told by their classes' names, and only their paths are used."""
    (origin,) = stan_files(tmp_path, DRAWS[:1, 20:], warmup=20)
    path = tmp_path / "generated.csv"
    path.write_text(generated_csv(DRAWS[0], "/moved/since.csv"))
    sampled = fit_of("CmdStanMCMC", runset=SimpleNamespace(csv_files=[origin]))
    generated = fit_of("CmdStanGQ", csv_files=[path], previous_fit=sampled)
    assert_criteria_of(tokui.loo(generated)[0], DRAWS[:1, 20:])
    origin.write_text(stan_csv(DRAWS[0]).replace("= sample", "= pathfinder"))
    model = tokui.loo(fit_of("CmdStanPathfinder", csv_file=origin))[0]
    assert_criteria_of(model, DRAWS[0])
    assert "approximate_draws" in [warning.code for warning in model.warnings]


def test_r_eff_is_one_number_or_one_an_observation():
    each = np.linspace(0.3, 1.2, 12)[::2]
    np.testing.assert_array_equal(tokui.loo(DRAWS, r_eff=each).pointwise.r_eff, each)
    assert_criteria_of(tokui.loo(DRAWS, r_eff=0.5)[0], DRAWS, 0.5)


def test_groups_are_left_out_whole():
    result = tokui.loo(DRAWS, groups=["東", "西", "東", "西", "東", "西"])
    assert result.pointwise.label == ["東", "西"]
    summed = DRAWS.reshape(4, 100, 3, 2).sum(2)
    assert result.elpd_loo == pytest.approx(tokui.loo(summed).elpd_loo, rel=1e-12)


def test_tempered_runs_give_the_free_energy():
    """One observation 1 from N(w, 1) with w ~ N(0, 1), so that p(data) is N(1 | 0, 2)."""
    random, betas = np.random.default_rng(0), [0, 0.3, 1]
    means = [random.normal(b / (1 + b), (1 + b) ** -0.5, (2000, 1)) for b in betas]
    result = tokui.loo([-0.5 * (1 - w) ** 2 - 0.5 * np.log(2 * np.pi) for w in means], beta=betas)
    assert abs(result.free_energy - 0.25 - 0.5 * np.log(4 * np.pi)) < 4 * result.mcse_free_energy


def test_a_frame_is_not_taken_for_a_matrix():
    frame = pytest.importorskip("pandas").DataFrame(DRAWS[0]).assign(lp__=-7.0)
    with pytest.raises(TypeError, match="choose those columns"):
        tokui.loo(frame)


@pytest.mark.parametrize(
    ("models", "options", "message"),
    [
        ([], {}, "at least one model"),
        ([DRAWS[0, 0]], {}, r"shape \(6,\)"),
        ([DRAWS[:0]], {}, "not empty"),
        ([np.ma.masked_less(DRAWS, -2)], {}, "masked"),
        ([np.where(np.arange(6) == 4, np.nan, DRAWS)], {}, "observation 5"),
        ([DRAWS, DRAWS[..., :5]], {}, "5"),
        ([DRAWS], {"r_eff": [1, 1]}, "there are 6 observations"),
        ([DRAWS], {"groups": [1, 2, None, 1, 2, 3]}, "no label for observation 3"),
        ([DRAWS], {"beta": [0, 1]}, "a list of 2 runs"),
    ],
)
def test_bad_draws_name_their_cause(models, options, message):
    with pytest.raises(tokui.InputError, match=message):
        tokui.loo(*models, **options)
