"""Python gives the command's numbers for a formula. tests/packages does the same for R."""

import pandas as pd
import pytest
from support import formulas
from support.program import run, run_json
from support.python import import_tokui

tokui = import_tokui()
pytestmark = pytest.mark.filterwarnings("ignore::tokui.TokuiWarning")


def test_a_data_frame_gives_the_numbers_of_its_file(tmp_path):
    path = formulas.table(tmp_path / "d.csv")
    frame = pd.read_csv(path, float_precision="round_trip")
    assert frame["flag"].dtype == bool
    specs = {"plain": "w ~ x * flag", "mixed": "log(w) ~ poly(x, 2) + a + (1 | g)"}
    theirs = run_json("compare", path, *(f"{name} = {spec}" for name, spec in specs.items()))
    ours = tokui.compare(frame, specs)
    for model in theirs["models"]:
        for key in ("free_energy", "elpd_loo", "prior"):
            assert ours[model["name"]][key] == model[key]
    shown = run("fit", path, specs["mixed"], "--show-model").stdout
    assert tokui.show_model(path, specs["mixed"]) == shown


def test_subsets_come_as_data_frames(tmp_path):
    path = formulas.table(tmp_path / "d.csv")
    theirs = run_json("compare", path, "y ~ x * a + z", "--subsets")["subsets"]
    ours = tokui.compare(path, "y ~ x * a + z", subsets=True)
    assert list(ours.to_pandas("inclusion")["probability"]) == [
        term["probability"] for term in theirs["inclusion"]
    ]
    assert list(ours.to_pandas("coefficients").index) == [c["name"] for c in theirs["coefficients"]]
