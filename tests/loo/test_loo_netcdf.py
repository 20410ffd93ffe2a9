"""Reading ArviZ's NetCDF, and pairing observations by their labels."""

import gzip

import netCDF4
import numpy as np
import pytest
from support.draws import assert_criteria_of, assert_same, log_lik, loo, rows, save, stan_files
from support.program import refusal, run_json, warning_codes

FIRST, SECOND = log_lik(seed=1), log_lik(seed=2)
GRID = ("chain", "draw", "site", "visit")


def netcdf(path, variables, coordinates=None, group="log_likelihood", **options):
    """`variables` maps each name to its dimensions and values."""
    with netCDF4.Dataset(path, "w") as file:
        inside = file.createGroup(group)
        for name, (dimensions, values) in variables.items():
            for dimension, size in zip(dimensions, values.shape, strict=True):
                if dimension not in inside.dimensions:
                    inside.createDimension(dimension, size)
            inside.createVariable(name, values.dtype, dimensions, **options)[:] = values
        for name, given in (coordinates or {}).items():
            values = np.array(given)
            inside.createVariable(name, values.dtype, [name])[:] = values
    return path


def vector(array):
    return {"y": (("chain", "draw", "id"), array)}


@pytest.mark.parametrize("axes", [(0, 1, 2, 3), (1, 0, 2, 3), (2, 1, 3, 0)])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_dimensions_in_any_order(tmp_path, axes, dtype):
    array = FIRST.astype(dtype)
    variable = [GRID[a] for a in axes], array.reshape(4, 100, 2, 3).transpose(axes)
    coordinates = {"site": ["Kyōto", "Nara"], "visit": [0.5, 1, 2]}
    path = netcdf(tmp_path / "a.nc", {"y": variable}, coordinates, zlib=True)
    model = loo(path)
    assert_criteria_of(model, array)
    assert model["pointwise"]["label"][2:4] == ["y[Kyōto,2]", "y[Nara,0.5]"]
    path.write_bytes(gzip.compress(path.read_bytes()))
    assert loo(path) == loo(path, env={"TOKUI_MEMORY_MB": "0"}) == model


def test_several_variables_are_chosen_or_joined(tmp_path):
    path = netcdf(tmp_path / "a.nc", vector(FIRST) | {"z": (GRID[:2], SECOND[..., 0])})
    assert "--var y,z" in refusal("loo", path)
    assert "the choices are y, z" in refusal("loo", path, "--var", "log_lik")
    assert_criteria_of(loo(path, "--var", "y"), FIRST)
    assert_criteria_of(loo(path, "--var", "z,y"), np.dstack([SECOND[..., :1], FIRST]))


def test_faults_are_named(tmp_path):
    path = netcdf(tmp_path / "a.nc", vector(FIRST), group="posterior")
    assert "compute_log_likelihood" in refusal("loo", path)
    unwritten = np.ma.masked_array(FIRST)
    unwritten[1, 7, 2] = np.ma.masked
    netcdf(path, vector(unwritten))
    assert "a.nc: chain 2: draw 8, observation 3 (y[2])" in refusal("loo", path)
    path.write_bytes(path.read_bytes()[:9000])
    assert "a.nc: the file is cut short" in refusal("loo", path)


def test_a_url_is_only_a_missing_file(tmp_path):
    path = netcdf(tmp_path / "a.nc", vector(FIRST))
    assert "No such file" in refusal("loo", f"file://{path}")


@pytest.fixture
def assert_paired(tmp_path):
    """Checks that files of FIRST and SECOND, in whatever order, compare as the arrays do."""
    arrays = save(tmp_path / "1.npy", FIRST), save(tmp_path / "2.npy", SECOND)
    want = run_json("loo", *arrays)
    assert warning_codes(want) == {"paired_by_position"}

    def check(*arguments, warns=False):
        got = run_json("loo", *arguments)
        assert bool(got["warnings"]) == warns
        for key in ["elpd_diff", "se_diff", "stacking_weight"]:
            assert_same([m[key] for m in got["models"]], [m[key] for m in want["models"]])

    return check


def test_stan_pairs_with_netcdf_by_index(tmp_path, assert_paired):
    names = [f"log_lik.{site}.{visit}" for visit in (1, 2, 3) for site in (1, 2)]
    stan = stan_files(tmp_path, FIRST[..., [0, 3, 1, 4, 2, 5]], names=names)
    grid = {"y": (GRID, SECOND.reshape(4, 100, 2, 3))}
    assert_paired(*stan, netcdf(tmp_path / "a.nc", grid, {"site": [0, 1], "visit": [0, 1, 2]}))
    assert_paired(*stan, "--var", "log_lik", "--vs", tmp_path / "a.nc", "--var=y")
    assert_paired(*stan, netcdf(tmp_path / "b.nc", grid, {"site": ["x", "y"]}), warns=True)
    turned = netcdf(tmp_path / "c.nc", {"y": (GRID, SECOND.reshape(4, 100, 3, 2))})
    assert "only the second has y[2," in refusal("loo", *stan, turned)


@pytest.mark.parametrize("ids", [list("abcdef"), range(6), range(1, 7), range(100, 106)])
def test_netcdf_pairs_by_coordinates(tmp_path, assert_paired, ids):
    order = [4, 2, 0, 5, 1, 3]
    first = netcdf(tmp_path / "a.nc", vector(FIRST), {"id": list(ids)})
    second = netcdf(tmp_path / "b.nc", vector(SECOND[..., order]), {"id": [ids[i] for i in order]})
    assert_paired(first, second)
    own = run_json("loo", first, second, "--pointwise")["models"][1]
    assert_criteria_of(own, SECOND[..., order])


def test_netcdf_pairs_by_the_names_of_dimensions(tmp_path, assert_paired):
    first = {"y": (GRID, FIRST.reshape(4, 100, 2, 3))}
    second = {
        "z": (("chain", "draw", "visit", "site"), SECOND.reshape(4, 100, 2, 3).swapaxes(2, 3))
    }
    assert_paired(netcdf(tmp_path / "a.nc", first), netcdf(tmp_path / "b.nc", second))


def test_csv_pairs_by_its_header(tmp_path, assert_paired):
    def csv(name, array, labels):
        body = "".join(f"{c},{line}\n" for c in range(4) for line in rows(array[c]).splitlines())
        (tmp_path / name).write_text(f"chain,{','.join(labels)}\n{body}")
        return tmp_path / name

    first = csv("a.csv", FIRST, "abcdef")
    assert_paired(first, csv("b.csv", SECOND[..., ::-1], "fedcba"))
    assert_paired(first, csv("b.csv", SECOND, "uvwxyz"), warns=True)
    assert "only the second has g" in refusal("loo", first, csv("b.csv", SECOND, "bcdefg"))


def annotate(path, name, **attributes):
    with netCDF4.Dataset(path, "a") as file:
        file["log_likelihood"][name].setncatts(attributes)
    return path


@pytest.mark.parametrize(
    ("stored", "attributes", "value_of"),
    [
        ((FIRST + 1) * 2, {"scale_factor": 0.5, "add_offset": -1.0}, lambda x: x / 2 - 1),
        (FIRST + 3, {"add_offset": -3.0}, lambda x: x - 3),
        ((FIRST * 1000).astype("i2"), {"scale_factor": 0.001}, lambda x: x * 0.001),
        (
            (FIRST * -15000).astype("u2").view("i2"),
            {"scale_factor": -1 / 15000, "_Unsigned": "true"},
            lambda x: x.view("u2") * (-1 / 15000),
        ),
    ],
)
def test_packed_values_are_decoded(tmp_path, stored, attributes, value_of):
    path = annotate(netcdf(tmp_path / "a.nc", vector(stored)), "y", **attributes)
    assert_criteria_of(loo(path), value_of(stored))


def test_marks_of_missing_values_are_refused(tmp_path):
    path, stored = tmp_path / "a.nc", (FIRST * 1000).astype("i2")
    stored[1, 7, 2] = 0
    place = "a.nc: chain 2: draw 8, observation 3 (y[2])"
    annotate(netcdf(path, vector(stored), fill_value=0), "y", scale_factor=0.001)
    assert place in refusal("loo", path)
    annotate(netcdf(path, vector(stored.astype("f4"))), "y", missing_value=np.float32([-99, 0]))
    assert place in refusal("loo", path)
    annotate(netcdf(path, vector(FIRST)), "y", scale_factor="half")
    assert "a.nc: the attribute scale_factor of y is not one number" in refusal("loo", path)


def test_log_lik_is_the_default_and_coordinates_are_not_offered(tmp_path):
    path = netcdf(tmp_path / "a.nc", vector(SECOND) | {"log_lik": vector(FIRST)["y"]})
    assert_criteria_of(loo(path), FIRST)
    netcdf(path, {"seconds": (["draw"], np.arange(100.0))} | vector(FIRST))
    assert_criteria_of(loo(annotate(path, "y", coordinates="other seconds")), FIRST)


CALENDARS = ["standard", "proleptic_gregorian", "julian", "noleap", "all_leap", "360_day"]


@pytest.mark.parametrize("calendar", CALENDARS)
def test_dates_are_labelled_as_cftime_reads_them(tmp_path, calendar):
    hours = np.array([-3_700_000, -3_662_329, -876_000, 24, 1416, 5_000_000])
    units = "hours since 2000-01-01 00:00:00"
    path = netcdf(tmp_path / "a.nc", vector(FIRST), {"id": hours})
    labels = loo(annotate(path, "id", units=units, calendar=calendar))["pointwise"]["label"]
    dates = [d.isoformat(timespec="minutes") for d in netCDF4.num2date(hours, units, calendar)]
    assert labels == [f"y[{date.removesuffix('T00:00')}]" for date in dates]


@pytest.mark.parametrize(
    ("offsets", "units", "warns"),
    [
        (-np.arange(6), "days since 2020-03-03", False),
        (np.arange(5.5, 0, -1), "days since 2020-02-26T21:00:00+09:00", False),
        (
            np.arange(5, -1, -1) * 86_400 * 10**9 + 1,
            "nanoseconds since 2020-2-26 23:59:59.999999999",
            False,
        ),
        (np.arange(6), "days since 2021-06-01", True),
        (np.arange(6), "months since 2020-02-27", True),
    ],
)
def test_dates_pair_whatever_their_origin(tmp_path, assert_paired, offsets, units, warns):
    first = netcdf(tmp_path / "a.nc", vector(FIRST), {"id": range(6)})
    second = netcdf(tmp_path / "b.nc", vector(SECOND[..., :: 1 if warns else -1]), {"id": offsets})
    annotate(first, "id", units="days since 2020-02-27 00:00:00")
    assert_paired(first, annotate(second, "id", units=units), warns=bool(warns))


def test_large_unsigned_coordinates_keep_their_digits(tmp_path):
    ids = np.arange(6, dtype="u8") + np.uint64(2**64 - 7)
    labels = loo(netcdf(tmp_path / "a.nc", vector(FIRST), {"id": ids}))["pointwise"]["label"]
    assert labels == [f"y[{value}]" for value in ids]


def test_coordinates_are_inherited_and_partners_are_told(tmp_path, assert_paired):
    order = [4, 2, 0, 5, 1, 3]
    paths = [netcdf(tmp_path / "a.nc", vector(FIRST))]
    paths += [netcdf(tmp_path / "b.nc", vector(SECOND[..., order]))]
    for path, places in zip(paths, [range(6), order], strict=True):
        with netCDF4.Dataset(path, "a") as file:
            file.createDimension("id", 6)
            file.createVariable("id", str, ["id"])[:] = np.array(list("abcdef"))[list(places)]
    assert_paired(*paths)
    first, second = (m["pointwise"] for m in run_json("loo", *paths, "--pointwise")["models"])
    assert "partner" not in first and second["partner"] == [place + 1 for place in order]


def test_models_of_different_data_are_warned_of(tmp_path):
    def with_data(stem, name, values):
        path = netcdf(tmp_path / f"{stem}.nc", vector(FIRST))
        with netCDF4.Dataset(path, "a") as file:
            group = file.createGroup("observed_data")
            group.createDimension("id", 6)
            group.createVariable(name, values.dtype, ["id"])[:] = values
        return path

    y = np.array([3.1, 0.7, np.nan, 12.9, 5.3, 1.9])
    paths = [with_data("a", "y", y), with_data("b", "y", y[::-1].astype("f4"))]
    paths += [netcdf(tmp_path / "c.nc", vector(FIRST)), with_data("d", "log_y", np.log(y))]
    models = run_json("loo", *paths)["models"]
    assert ["different_data" in warning_codes(m) for m in models] == [False, False, False, True]
    assert any("a.nc" in w["message"] and "Jacobian" in w["message"] for w in models[3]["warnings"])
