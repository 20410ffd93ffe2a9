"""polars frames and CmdStanPy's fits."""

import datetime

import cmdstanpy
import polars as pl
import pytest
from support.draws import assert_criteria_of
from support.program import EXAMPLES, run, run_json
from support.python import import_tokui, without

tokui = import_tokui()
pytestmark = pytest.mark.filterwarnings("ignore")
CARS, LINE = EXAMPLES / "cars.csv", "polynomial(dist ~ speed, degree=1)"


def test_a_polars_frame_gives_what_the_file_does():
    frame = pl.read_csv(CARS).with_columns(day=datetime.date(2020, 1, 1), note=pl.lit(None))
    want = without(run_json("compare", CARS, LINE), "data")
    assert without(tokui.compare(frame, LINE).to_dict(), "data") == want
    frame[3, "dist"] = None
    with pytest.raises(tokui.InputError, match="row 4, column 'dist'"):
        tokui.compare(frame, LINE)


def test_a_cmdstanpy_fit_gives_the_textbook_numbers(tmp_path):
    files = (EXAMPLES / "eight_schools.csv", EXAMPLES / "schools.model")
    run("fit", *files, "--draws", tmp_path / "fit_{}.csv")
    read = getattr(cmdstanpy, "from_output_files", None) or cmdstanpy.from_csv
    fit = read(tmp_path)
    assert_criteria_of(tokui.loo(fit)[0], fit.stan_variable("log_lik").reshape(4, -1, 8))


def test_polars_categories_stay_levels():
    frame = pl.DataFrame({"y": [1.0, 2, 4, 3, 7, 9], "g": ["8", "4", "6"] * 2})
    for kind, names in ((pl.Categorical, "46"), (pl.Enum(["6", "4", "8"]), "48")):
        fit = tokui.fit(frame.cast({"g": kind}), "linear(y ~ g)", iterations=20)
        shown = [p.name for p in fit.parameters if "g" in p.name.replace("sigma", "")]
        assert [name.strip("]")[-1] for name in shown] == list(names)
