"""loo on what xarray, ArviZ and CmdStanPy hold and write."""

import arviz as az
import numpy as np
import pytest
import xarray as xr
from support import psis
from support.draws import log_lik
from support.program import refusal, warning_codes
from support.python import import_tokui

tokui = import_tokui()
pytestmark = pytest.mark.filterwarnings("ignore")
FIRST, SECOND = log_lik(n=9, seed=1), log_lik(n=9, seed=2)
SE_DIFF = 3 * np.std(psis.pointwise(FIRST)["elpd_loo"] - psis.pointwise(SECOND)["elpd_loo"], ddof=1)
ROUND = {} if az.__version__.startswith("0.") else {"round_to": "none"}
HOURS = np.array([0, 30, 48]).astype("m8[h]")
COORDINATES = {
    "none": None,
    "text": ["b", "c", "a"],
    "from one": [1, 2, 3],
    "reals": [0.1, 2.0, 1e20],
    "dates": np.datetime64("2020-02-28", "ns") + HOURS,
    "moments": np.datetime64("1969-12-31T23:59:59.250", "ms") + HOURS,
    "durations": HOURS.astype("m8[ns]"),
}


def grid(array, sites=None):
    dims, coords = ("chain", "draw", "site", "visit"), {} if sites is None else {"site": sites}
    return xr.DataArray(array.reshape(4, 100, 3, 3), coords, dims, name="y")


def saved(variable, path, **encoding):
    variable.to_netcdf(path, group="log_likelihood", engine="h5netcdf", encoding={"y": encoding})
    return path


@pytest.mark.parametrize("kind", COORDINATES)
def test_pairing_holds_in_memory_in_files_and_in_arviz(tmp_path, kind):
    first, second = grid(FIRST, COORDINATES[kind]), grid(SECOND, COORDINATES[kind])
    second = second.transpose("visit", "draw", "site", "chain")
    second = second if kind == "none" else second.isel(site=[2, 0, 1])
    for a in first, saved(first, tmp_path / "a.nc"):
        for b in second, saved(second, tmp_path / "b.nc"):
            result = tokui.loo({"a": a, "b": b})
            assert not result.warnings
            assert max(model.se_diff for model in result.models) == pytest.approx(SE_DIFF)
    # ArviZ's variance divides by n.
    assert az.compare(result.to_arviz(), **ROUND).dse.max() == pytest.approx(
        SE_DIFF * (8 / 9) ** 0.5
    )


def test_packed_files_are_read_as_xarray_reads_them(tmp_path):
    encoding = {"dtype": "int16", "scale_factor": 0.001, "add_offset": -2.0, "_FillValue": -32768}
    path = saved(grid(FIRST), tmp_path / "a.nc", **encoding)
    want = tokui.loo(xr.load_dataset(path, group="log_likelihood").y.values).elpd_loo
    assert tokui.loo(path).elpd_loo == pytest.approx(want, rel=1e-12)
    with pytest.raises(tokui.InputError, match="decode_cf"):
        tokui.loo(xr.load_dataset(path, group="log_likelihood", mask_and_scale=False))


def test_a_filter_that_libnetcdf_lacks_is_named(tmp_path):
    assert "filter lzf" in refusal("loo", saved(grid(FIRST), tmp_path / "a.nc", compression="lzf"))


def test_trees_of_different_data_are_warned_of():
    def tree(y):
        groups = {"log_likelihood": grid(FIRST), "observed_data": xr.DataArray(y, name="y")}
        return xr.DataTree.from_dict({name: v.to_dataset() for name, v in groups.items()})

    y = np.arange(1, 10).reshape(3, 3)
    models = tokui.loo(tree(y), tree(y.T), tree(np.log(y))).models
    assert ["different_data" in warning_codes(model) for model in models] == [False, False, True]


def test_replicates_and_data_line_up_by_their_coordinates():
    sites, y = COORDINATES["text"], SECOND[0, 0] + 0.01
    replicates = grid(SECOND, sites).isel(site=[2, 0, 1]).transpose("visit", "draw", "site", ...)
    data = xr.DataArray(y.reshape(3, 3), {"site": sites}, ("site", "visit")).T.isel(site=[1, 2, 0])
    found = tokui.loo_pit(grid(FIRST, sites), replicates, data)
    np.testing.assert_array_equal(found.value, tokui.loo_pit(FIRST, SECOND, y).value)
    with pytest.raises(tokui.InputError, match="coordinates of 'site'"):
        tokui.loo_expect(grid(FIRST, list("abz")), replicates)
