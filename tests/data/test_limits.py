"""Input past a limit is refused in little memory; damaged input gives no silent partial result."""

import gzip
import io
import subprocess

import netCDF4
import numpy as np
import pytest
from support.cramped import CAN_CRAMP, with_memory, with_room_for
from support.draws import log_lik, save, stan_csv, stan_files
from support.program import refusal, run_json, warning_codes

COMPARE, LOO = ("compare", "-", "linear(y ~ .)"), ("loo", "-", "--threads", 1)


def endless(command, arguments):
    with subprocess.Popen(command, shell=True, stdout=subprocess.PIPE) as source:
        return refusal(*arguments, stdin=source.stdout, **with_memory(400))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "arguments", "cause"),
    [
        ("yes", COMPARE, "more than 50000000 lines"),
        ("yes 1 | gzip -1", COMPARE, "more than 50000000 lines"),
        ("cat /dev/zero", COMPARE, "line 1: this is not UTF-8"),
        (r"tr '\0' 1 </dev/zero", COMPARE, "line 1 is longer than 128 MB"),
        ("yes", LOO, "no rows of numbers"),
        ("yes ''", LOO, "more than 50000000 lines"),
        ("yes -- -1.5", LOO, "more than 10000000 draws"),
        ("cat /dev/zero", LOO, "line 1 is longer than 128 MB"),
    ],
)
def test_endless_input_is_refused(source, arguments, cause):
    assert cause in endless(source, arguments)


@pytest.mark.skipif(not CAN_CRAMP, reason="the sanitizers need all of the address space")
def test_a_table_too_large_for_memory_is_named():
    assert "out of memory for standard input" in endless("yes $(seq -s, 100)", COMPARE)


def test_a_file_past_the_limit_is_not_read(tmp_path):
    with (tmp_path / "a.csv").open("w") as file:
        file.truncate(2**31 + 1)
    assert "larger than 2048 MB" in refusal("compare", tmp_path / "a.csv", "linear(y ~ .)")


@pytest.mark.parametrize(
    ("shape", "pack", "cause"),
    [
        ((10**7, 5 * 10**7), bytes, "is cut short"),
        ((10**7, 5 * 10**7), gzip.compress, "needs a temporary file of 4e+06 GB"),
        ((2**32, 2**32, 2), bytes, "draws, the limit"),
        ((2, 2, 2**32, 2**32), bytes, "observations; the limit"),
    ],
)
def test_an_array_that_claims_a_huge_shape_is_refused(tmp_path, shape, pack, cause):
    header = io.BytesIO()
    fields = {"descr": "<f8", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(header, fields)
    (tmp_path / "a.npy").write_bytes(pack(header.getvalue() + bytes(800)))
    assert cause in refusal("loo", tmp_path / "a.npy", "--threads", 1, **with_memory(400))


def test_netcdf_that_claims_a_huge_shape_is_refused(tmp_path):
    with netCDF4.Dataset(tmp_path / "a.nc", "w") as file:
        file.createDimension("draw", 10**7)
        file.createDimension("id", 5 * 10**7)
        file.createVariable("y", "f8", ("draw", "id"), chunksizes=(100, 100))
    assert "needs a temporary file" in refusal("loo", tmp_path / "a.nc")


def test_gzip_that_is_cut_anywhere_is_refused(tmp_path):
    array, path = log_lik(1), tmp_path / "cut.gz"
    contents = [stan_csv(array[0]).encode(), save(tmp_path / "a.npy", array).read_bytes()]
    for packed in map(gzip.compress, contents):
        for kept in (5, 100, len(packed) // 2, -9, -8, -4, -1):
            path.write_bytes(packed[:kept])
            assert "gzip data is cut short" in refusal("loo", path)


def test_stan_output_that_is_cut_anywhere_in_a_row_is_warned_of():
    text = stan_csv(np.round(log_lik(1, 30, 2)[0], 2))
    end = text.index("# \n")
    for kept in range(text.rindex("\n", 0, end - 1), end):
        (model,) = run_json("loo", "-", input=text[:kept])["models"]
        assert "interrupted_run" in warning_codes(model) and model["draws"] < 30


def test_a_temporary_folder_that_fills_is_named_and_left_empty(tmp_path):
    files, folder = stan_files(tmp_path, log_lik()), tmp_path / "temporary"
    folder.mkdir()
    environment = {"TOKUI_MEMORY_MB": "0", "TMPDIR": str(folder)}
    message = refusal("loo", *files, env=environment, **with_room_for(1000))
    assert str(folder) in message and "set TMPDIR" in message
    assert not any(folder.iterdir())
