"""What was written against a release, or stored by it, works with this build.

Each folder here is one release, as record.py found it. Additions pass, and removals fail.
"""

import csv
import gzip
import json
import pickle
import re
import shutil
import subprocess

import numpy as np
import pytest
import record
from scipy import special
from support.program import BUILD, ROOT, run_json
from support.python import import_tokui

RELEASES = sorted(path.parent for path in record.HERE.glob("*/names.txt"))
MODELS = sorted(record.HERE.glob("*/stored/*.model"))
FITS = sorted(record.HERE.glob("*/stored/fits/*.fit"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request):
    return request.param


def test_the_c_interface_holds(release, tmp_path):
    command = ["cc", "-std=c11", "-I", ROOT / "include", "-xc", release / "api.txt", "-xnone"]
    command += [BUILD / "libtokui.so", "-Wl,--allow-shlib-undefined", "-o", tmp_path / "program"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_no_struct_ends_in_padding():
    """An old program would leave rubbish in a field that was later put there."""
    last = {name: fields[-1][0] for name, fields in record.structs().items()}
    padding = record.evaluate(
        f"sizeof({name}) - offsetof({name}, {field}) - sizeof((({name} *)0)->{field})"
        for name, field in last.items()
    )
    assert dict(zip(last, padding, strict=True)) == dict.fromkeys(last, 0)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["flag", "json", "python", "r"])
def test_every_name_is_still_there(kind):
    find = {
        "flag": record.command_names,
        "json": record.json_keys,
        "python": record.python_names,
        "r": record.r_names,
    }
    names = "".join((release / "names.txt").read_text() for release in RELEASES).splitlines()
    recorded = {name for name in names if name.startswith(f"{kind} ")}
    assert recorded and recorded - find[kind]() == set()


def errors_in(path):
    with path.open() as file:
        rows = [row for row in csv.DictReader(file) if row["rhat"] is not None]
    return {(row["model"], int(row["n"]), int(row["repeat"])): row["cv_error"] for row in rows}


@pytest.mark.parametrize("name", record.JOURNALS)
def test_saved_repeats_are_read_and_extended(release, name, tmp_path):
    folder = shutil.copytree(release / "stored", tmp_path / "stored")
    saved, path = errors_in(folder / name), folder / name.removesuffix(".partial")
    arguments = ["simulate", *record.JOURNALS[name], "--csv", path, "--repeats"]
    for row in run_json(*arguments, 2, cwd=folder)["rows"]:
        pair = [float(saved[row["model"], row["n"], repeat]) for repeat in (1, 2)]
        assert row["cv_error"]["mean"] == pytest.approx(np.mean(pair), rel=1e-12)
    run_json(*arguments, 3, cwd=folder)
    assert saved.items() < errors_in(path).items()


def test_saved_draws_are_read(release):
    path = release / "stored/draws.csv"
    names, *lines = (line for line in path.read_text().splitlines() if line[0] != "#")
    draws = np.loadtxt(lines, delimiter=",")[:, np.char.startswith(names.split(","), "log_lik.")]
    (model,) = run_json("loo", path)["models"]
    assert model["lppd"] == pytest.approx(special.logsumexp(draws, 0, 1 / len(draws)).sum())
    assert model["p_waic"] == pytest.approx(draws.var(0, ddof=1).sum())


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parts[-3]}-{path.stem}")
def test_model_files_are_read(path):
    brief = ["--chains", 1, "--warmup", 20, "--iterations", 20, "--budget", 20, "--max-depth", 3]
    (model,) = run_json("fit", path.parent / "data.csv", path, *brief)["models"]
    assert model["dim"] == int(re.match(r"# (\d+) parameters", path.read_text())[1])


@pytest.mark.parametrize("path", FITS, ids=lambda path: f"{path.parts[-4]}-{path.stem}")
def test_saved_fits_predict_as_they_did(path):
    want = json.loads(path.with_suffix(".json").read_text())
    got = run_json("predict", path.name, path.with_suffix(".csv").name, cwd=path.parent)
    for old, new in zip(want["models"], got["models"], strict=True):
        for key in "name", "method", "prior", "dim":
            assert new[key] == old[key]
    assert want["predictions"]
    for old, new in zip(want["predictions"], got["predictions"], strict=True):
        for key in "mean", "log_density":
            if old.get(key) is not None:
                error = np.sqrt(2) * (old[f"mcse_{key}"] or 0)
                assert new[key] == pytest.approx(old[key], abs=4 * error + 1e-9), key


def test_pickled_results_load(release):
    import_tokui()
    kept = pickle.loads(gzip.decompress((release / "stored/results.pickle.gz").read_bytes()))
    for result, text in kept:
        assert result.to_dict() == json.loads(text)
        assert "<pre>" in result._repr_html_() and len(result.to_pandas()) > 0
    assert kept[0][0].log_lik().shape == (1, 20, 8)
