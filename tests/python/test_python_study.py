"""compare and fit from Python: data in, results out, and what goes wrong."""

import base64
import pickle
import re
import subprocess
import sys
import threading

import numpy as np
import pytest
from support.program import EXAMPLES, run, run_json
from support.python import ENVIRONMENT, import_tokui, without

tokui = import_tokui()
pytestmark = pytest.mark.filterwarnings("ignore::tokui.TokuiWarning")
CARS, SCHOOLS = EXAMPLES / "cars.csv", EXAMPLES / "eight_schools.csv"
CURVES, LINE = "polynomial(dist ~ speed, degree=0:2)", "polynomial(dist ~ speed, degree=1)"


@pytest.fixture
def cars():
    rows = np.genfromtxt(CARS, delimiter=",", names=True)
    return {name: rows[name].copy() for name in rows.dtype.names}


@pytest.fixture(scope="module")
def schools():
    return tokui.fit(SCHOOLS, EXAMPLES / "schools.model", iterations=200, chains=2, seed=5)


def test_compare_gives_what_the_command_does():
    arguments = (EXAMPLES / "galaxies.csv", "mixture(velocity, k=1:2)")
    options = ("--seed", 7, "--precision", 0.5, "--chains", 2)
    result = tokui.compare(*arguments, seed=7, precision=0.5, chains=2)
    assert result.to_dict() == run_json("compare", *arguments, *options)
    printed = run("compare", *arguments, *options).stdout.rstrip("\n")
    assert str(result) == printed.replace("--details", "summary()")


def test_fit_gives_what_the_command_does(schools, tmp_path):
    options = ("--iterations", 200, "--chains", 2, "--seed", 5, "--draws", tmp_path / "d.csv")
    assert schools.to_dict() == run_json("fit", SCHOOLS, EXAMPLES / "schools.model", *options)
    lines = [line for line in (tmp_path / "d.csv").read_text().splitlines() if line[0] != "#"]
    saved = dict(zip(lines[0].split(","), np.loadtxt(lines[1:], delimiter=",").T, strict=True))
    assert schools.posterior["theta"].shape == (2, 200, 8)
    np.testing.assert_allclose(schools.posterior["tau"].ravel(), saved["tau"], 1e-5)
    np.testing.assert_allclose(schools.posterior["z"][..., 2].ravel(), saved["z.3"], 1e-5)
    np.testing.assert_allclose(schools.log_lik()[..., 6].ravel(), saved["log_lik.7"], 1e-5)


def test_matrix_parameters_keep_their_shape(tmp_path, cars):
    model = tmp_path / "m.model"
    model.write_text("param b[2, 3] ~ normal(0, 1)\ndist ~ normal(b[1, 3], 5)\n")
    b = tokui.fit(cars, model, iterations=100).posterior["b"].mean((0, 1))
    assert b.shape == (2, 3)
    assert np.argwhere(b > 10).tolist() == [[0, 2]]


def test_every_kind_of_table_gives_the_same(cars):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(cars)
    tables = [
        cars,
        {name: column.astype(int).tolist() for name, column in cars.items()},
        np.genfromtxt(CARS, delimiter=",", names=True),
        frame.astype("Int64").assign(day=pandas.Timestamp(0), note=[[1]] * 50),
        frame.astype("float32").set_axis(range(50, 0, -1)),
    ]
    want = without(run_json("compare", CARS, CURVES), "data")
    for table in tables:
        assert without(tokui.compare(table, CURVES).to_dict(), "data") == want


@pytest.mark.parametrize("kind", ["nan", "none", "masked", "nullable"])
def test_a_missing_cell_is_refused_or_dropped_on_request(cars, kind):
    gap = np.arange(50) == 3
    listed = [None if missing else x for missing, x in zip(gap, cars["dist"], strict=True)]
    cars["dist"] = {
        "nan": lambda: np.where(gap, np.nan, cars["dist"]),
        "none": lambda: listed,
        "masked": lambda: np.ma.array(cars["dist"], mask=gap),
        "nullable": lambda: pytest.importorskip("pandas").Series(listed, dtype="Int64"),
    }[kind]()
    with pytest.raises(tokui.InputError, match="data, row 4, column 'dist'"):
        tokui.compare(cars, LINE)
    result = tokui.compare(cars, LINE, drop_missing=True)
    assert (result.n, result.dropped_rows) == (49, 1)


def test_levels_may_be_any_text():
    names = ["東京", "a,b", "<b>x</b>"]
    data = {"school": names, "y": [1, 2, 3], "sigma": [1, 1, 1]}
    fit = tokui.fit(data, EXAMPLES / "schools.model", iterations=50)
    assert fit.coords["theta"] == [names]
    assert "<b>" not in fit._repr_html_() and "&lt;b&gt;x" in fit._repr_html_()


def test_categories_stay_levels():
    pandas = pytest.importorskip("pandas")
    y, cylinders = [1.0, 2, 4, 3, 7, 9], [4, 6, 8] * 2
    factor = pandas.Categorical(cylinders, categories=[8, 6, 4])
    by_level = tokui.compare({"y": y, "g": factor}, "linear(y ~ g)")
    assert by_level.dim == tokui.compare({"y": y, "g": cylinders}, "linear(y ~ g)").dim + 1


def test_typed_columns_keep_their_types():
    pandas = pytest.importorskip("pandas")
    days = np.arange(30) ** 2 % 31
    start = pandas.Timestamp("2023-01-02")
    frame = pandas.DataFrame(
        {
            "y": np.sin(np.arange(30)) + days / 10,
            "days": days,
            "waited": pandas.to_timedelta(days, "D"),
            "date": start + pandas.to_timedelta(days, "D"),
            "zoned": start.tz_localize("Asia/Tokyo") + pandas.to_timedelta(days, "D"),
            "digits": ["1", "2", "10"] * 10,
            "words": ["NA", "None", "EU"] * 10,
        }
    )
    result = tokui.compare(frame, *(f"linear(y ~ {name})" for name in frame.columns[1:]))
    energies = [model.free_energy for model in result.models]
    assert energies[:4] == pytest.approx([energies[0]] * 4)
    assert energies[4] == pytest.approx(energies[5]) and result[4].dim == 4
    assert [warning.code for warning in result.warnings] == ["digits_as_labels"]


def test_text_is_never_a_date_or_an_amount_and_dates_are_never_text():
    pandas = pytest.importorskip("pandas")
    steps = np.tile([0, 1, 5], 10)
    y = np.sin(np.arange(30)) + (steps == 1)
    texts = {"stamp": [f"2023-0{1 + s}-01" for s in steps], "share": [f"{s}%" for s in steps]}
    for name, cells in texts.items():
        fit = tokui.fit(pandas.DataFrame({"y": y, name: cells}), f"linear(y ~ {name})")
        assert fit.dim == 4 and "digits_as_labels" in [each.code for each in fit.warnings]
    residuals = y - np.polyval(np.polyfit(steps, y, 1), steps)
    line = -15 * np.log(2 * np.pi * np.e * residuals.var())
    for start in ("0900-01-01", "9999-01-01", "2023-01-02T05"):
        result = tokui.compare({"y": y, "t": np.datetime64(start) + steps}, "linear(y ~ t)")
        assert result.max_log_lik == pytest.approx(line)


def test_a_constant_element_keeps_its_place():
    model = "param b[2] ~ normal([10, 20], 0.01)\na = append_row(0, b)\ny ~ normal(a[1], 1)"
    fit = tokui.fit({"y": [0, 1]}, model + "\nparam R[3, 3] ~ lkj_corr(2)", iterations=100)
    a, correlations = fit.posterior["a"], fit.posterior["R"]
    assert np.all(a[..., 0] == 0) and np.array_equal(a[..., 1:], fit.posterior["b"])
    assert np.all(np.diagonal(correlations, axis1=2, axis2=3) == 1)
    np.testing.assert_allclose(correlations, np.swapaxes(correlations, 2, 3))


def test_results_are_read_by_name_and_position(cars):
    result = tokui.compare(cars, CURVES, test=cars)
    assert result[1] is result[LINE] is result.models[1]
    assert result[1].test_loss == pytest.approx(result[1].training_loss)
    assert result[1].pointwise.elpd_loo.sum() == pytest.approx(result[1].elpd_loo)
    with pytest.raises(AttributeError, match="no 'elpd_loo' here, only .*models"):
        _ = result.elpd_loo


def test_results_convert_to_pandas(cars, schools):
    pytest.importorskip("pandas")
    result = tokui.compare(cars, CURVES)
    assert result.to_pandas().free_energy.idxmin() == result.best.evidence
    by_model = result.to_pandas("pointwise").elpd_loo.groupby("model").sum()
    assert by_model[LINE] == pytest.approx(result[LINE].elpd_loo)
    assert schools.to_pandas().loc["mu", "mean"] == pytest.approx(schools.posterior["mu"].mean())
    assert len(tokui.fit(cars, LINE, predict={"speed": [5, 10]}).to_pandas("predictions")) == 2
    with pytest.raises(tokui.InputError, match="no table 'parameters'"):
        result.to_pandas("parameters")


def test_figures_are_the_command_s_and_a_notebook_shows_them(tmp_path):
    result = tokui.compare(CARS, CURVES)
    run("compare", CARS, CURVES, "--plots", tmp_path)
    saved = {path.stem: path.read_text(encoding="utf-8") for path in tmp_path.glob("*.svg")}
    assert len(saved) > 1 and result.figures == saved
    shown = re.findall(r'base64,(.*?)"', result._repr_html_())
    assert {base64.b64decode(image).decode() for image in shown} == set(saved.values())
    result.to_html(tmp_path / "page.html")
    assert "predicts best" in (tmp_path / "page.html").read_text(encoding="utf-8")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on a file's size")
def test_a_page_that_does_not_fit_leaves_the_old_one(tmp_path):
    page = tmp_path / "page.html"
    page.write_text("old")
    script = f"""
import resource, tokui
result = tokui.compare({str(CARS)!r}, {LINE!r})
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
result.to_html({str(page)!r})
"""
    done = subprocess.run([sys.executable, "-c", script], env=ENVIRONMENT, capture_output=True)
    assert b"File too large" in done.stderr
    assert list(tmp_path.iterdir()) == [page] and page.read_text() == "old"


def test_results_survive_pickling(schools):
    copy = pickle.loads(pickle.dumps(schools))
    assert (copy.to_dict(), copy.figures) == (schools.to_dict(), schools.figures)
    np.testing.assert_array_equal(copy.log_lik(), schools.log_lik())


def test_warnings_point_at_the_caller():
    with pytest.warns(tokui.TokuiWarning) as caught:
        fit = tokui.fit(SCHOOLS, EXAMPLES / "schools.model", iterations=20)
    assert [(w.message.code, str(w.message)) for w in caught] == [
        (item.code, item.message) for item in fit.warnings
    ]
    assert {w.filename for w in caught} == {__file__}


@pytest.mark.parametrize(
    ("data", "options", "kind", "message"),
    [
        ("absent.csv", {}, OSError, "absent.csv"),
        ({"dist": [1, 2], "sped": [1, 2]}, {}, ValueError, "did you mean 'sped'"),
        ({"dist": [1, 2], "speed": [1]}, {}, ValueError, "'speed' has 1 rows, but 'dist' has 2"),
        ({"dist": np.ones((2, 2))}, {}, ValueError, "'dist' has shape .2, 2."),
        ({"dist": [1, 2j], "speed": [1, 2]}, {}, ValueError, "row 2, column 'dist'"),
        ({"dist": ["1\0", "2"]}, {}, ValueError, "'dist' holds a NUL"),
        (np.ones((3, 2)), {}, TypeError, "not ndarray"),
        (CARS, {"chain": 2}, TypeError, "no option 'chain'; did you mean 'chains'"),
        (CARS, {"temper": True}, TypeError, "no option 'temper'"),
        (CARS, {"chains": -1}, ValueError, "chains is -1"),
        (CARS, {"chains": 2.5}, TypeError, "chains must be a whole number"),
        (CARS, {"precision": 0}, ValueError, "precision is 0"),
        (CARS, {"refit": "no"}, TypeError, "refit must be True or False"),
        (CARS, {"sampler": "nut"}, ValueError, "did you mean 'nuts'"),
    ],
)
def test_bad_input_names_its_cause(data, options, kind, message):
    with pytest.raises(kind, match=message):
        tokui.compare(data, LINE, **options)


def test_the_gil_is_free_during_a_call():
    """With switching all but off, the other thread runs only if the GIL is given up."""
    go, ran, seen = threading.Event(), [], []
    other = threading.Thread(target=lambda: (go.wait(), ran.append(True)))

    def progress(done):
        go.set()
        seen.append(bool(ran))
        if ran:
            raise StopIteration

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        with pytest.raises(StopIteration):
            tokui.fit(CARS, "mixture(dist, k=3)", iterations=100000, progress=progress)
    finally:
        sys.setswitchinterval(interval)
        go.set()
    assert not seen[0] and seen[-1]


def test_criteria_route_and_time_limit_reach_the_library():
    result = tokui.compare(CARS, "poisson(dist ~ speed)", criteria="evidence", route="reference")
    assert result[0].method == "fitted reference"
    assert result.to_dict()["models"][0].get("wbic") is None
    endless = {"precision": 1e-6, "budget": 1000000}
    stopped = tokui.compare(CARS, "mixture(dist, k=2)", time_limit=0.5, **endless)
    assert "unfinished" in [warning.code for warning in stopped[0].warnings]


def test_a_failed_candidate_raises_with_the_other_results():
    with pytest.raises(tokui.Error, match="likelihood is zero") as caught:
        tokui.compare(CARS, "param s ~ uniform(0, 1)\ndist ~ uniform(0, s)\n", LINE)
    assert caught.value.result.best.evidence == LINE


def test_ctrl_c_stops_a_call_and_leaves_python_usable():
    script = f"""
import signal, threading, tokui
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
try:
    tokui.compare({str(CARS)!r}, "mixture(dist, k=2:9)", precision=1e-6, budget=1000000)
except KeyboardInterrupt:
    print(signal.getsignal(signal.SIGINT).__name__, tokui.compare({str(CARS)!r}, {LINE!r}).n)
"""
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.stderr) == ("default_int_handler 50\n", "")


def test_a_system_without_alarms_and_a_file_name_beyond_ascii(tmp_path):
    path = tmp_path / "速さ é.tokui"
    script = f"""
import signal
vars(signal).pop("SIGALRM", None)
import tokui
tokui.compare({ascii(str(CARS))}, {LINE!r}, save={ascii(str(path))})
print(tokui.load({ascii(str(path))}).n)
"""
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.stderr) == ("50\n", "")


def test_latent_variables_are_the_commands(tmp_path):
    data, spec, path = EXAMPLES / "faithful.csv", "mixture(., k=2)", tmp_path / "latent.csv"
    run("fit", data, spec, "--latent", path)
    written, fitted = np.genfromtxt(path, delimiter=",", names=True), tokui.fit(data, spec)
    for own in (fitted.latent(), pickle.loads(pickle.dumps(tokui.fit(data, spec))).latent()):
        assert tuple(own) == written.dtype.names
        assert own["p1"] == pytest.approx(written["p1"], 1e-7)
    tokui.fit(data, spec, latent=tmp_path / "own.csv", latent_for=data)
    assert (tmp_path / "own.csv").read_text() == path.read_text()
    new = fitted.latent({"eruptions": [2, np.nan], "waiting": [50, 85]})
    assert new["class"].tolist() == [1, 2]
    assert fitted.to_pandas("classes").rows.tolist() == [97, 175]
    with pytest.raises(tokui.InputError, match="no hidden classes"):
        tokui.fit(CARS, LINE).latent()
