"""What a user sees: help, refusals, progress and interruption."""

import contextlib
import os
import pty
import signal
import subprocess

import pytest
from support.program import EXAMPLES, TOKUI, refusal, run, run_json
from support.tables import write

CARS = EXAMPLES / "cars.csv"
LINE = "polynomial(dist ~ speed, degree=1)"


def test_the_version_names_the_kernels():
    assert "portable" in run("--version", env={**os.environ, "TOKUI_SIMD": "portable"}).stdout


@pytest.mark.parametrize("command", ["compare", "fit"])
def test_help_fits_the_screen_and_has_examples(command):
    text = run(command, "--help").stdout
    assert f"tokui {command} examples/" in text
    assert max(map(len, text.splitlines())) <= 100


@pytest.mark.parametrize(
    "arguments, message",
    [
        ([], "Commands:"),
        (["compar"], "did you mean 'compare'"),
        (["compare", CARS], "a model is missing"),
        (["compare", CARS, LINE, "--presicion", 1], "did you mean --precision"),
        (["compare", CARS, LINE, "--seed"], "needs a value"),
        (["compare", CARS, LINE, "--threads", "two"], "not 'two'"),
        (["compare", CARS, LINE, "--precision", "-1"], "above 0"),
        (["fit", CARS, LINE, LINE], "one model"),
    ],
)
def test_bad_usage(arguments, message):
    assert message in refusal(*arguments, status=2)


@pytest.mark.parametrize(
    "spec, message",
    [
        ("polynomial(dist ~ sped, degree=1)", "did you mean 'speed'"),
        ("polynomal(dist ~ speed, degree=1)", "did you mean 'polynomial'"),
        ("polynomial(dist ~ speed, degre=1)", "did you mean 'degree'"),
        ("polynomial(dist ~ speed, degree=1, prior=watanbe)", "did you mean 'watanabe'"),
        ("polynomial(dist ~ speed)", "degree is missing"),
        ("polynomial(dist ~ speed, degree=1.5)", "whole number"),
        ("polynomial(dist ~ speed, degree=1", "')' is missing"),
        ("polynomial(dist ~ log(speed), degree=1)", "takes columns as they stand"),
        ("polynomial(dist, degree=1)", "formula with '~'"),
        ("polynomial(dist ~ dist, degree=1)", "twice"),
        ("mixture(dist, k=0)", "from 1 to 100"),
        ("mixture(dist, k=1:100000)", "1000 candidates"),
        ("mixture(dist, k=2, k=3)", "given twice"),
        ("mixture(dist, k=2, alpha=0)", "above 0"),
        ("mixture(speed, k=2)", "not comparable"),
        ("mixture(dist, k=2, family=binomial)", "trials"),
        ("mixture(dist, k=2, family=binomial, trials=100)", "line 50, column 'dist'"),
        ("logistic(dist ~ speed)", "from 0 to 1"),
        ("missing.model", "cannot open missing.model"),
    ],
)
def test_bad_specs(spec, message):
    assert message in refusal("compare", CARS, LINE, spec)


def test_ranges_and_lists_expand_in_order():
    spec = "polynomial( `dist`~speed,degree=2:1 , prior=watanabe, tau=[0.1, 1e-3])"
    names = [model["name"] for model in run_json("compare", CARS, spec)["models"]]
    assert names == [
        f"polynomial(`dist` ~ speed, degree={degree}, prior=watanabe, tau={tau})"
        for degree in (2, 1)
        for tau in ("0.1", "1e-3")
    ]


def test_missing_cells_are_refused_or_dropped_for_all(tmp_path):
    y, a = [1, 3, 2, 5, 4, 7, 6], [1, 2, 3, 4, 5, 6, 7]
    data = write(tmp_path / "d.csv", y=y, a=a, b=[2, "NA", 1, 5, "?!", 3, 9], unused=[""] * 7)
    specs = ["linear(y ~ a)", "linear(y ~ b)"]
    assert "d.csv, line 3, column 'b'" in refusal("compare", data, *specs)
    done = run("compare", data, *specs, "--drop-missing")
    assert "2 of the 7 rows" in done.stderr
    kept = write(tmp_path / "kept.csv", y=[1, 2, 5, 7, 6], a=[1, 3, 4, 6, 7], b=[2, 1, 5, 3, 9])
    dropped = run_json("compare", data, *specs, "--drop-missing")
    assert dropped["models"] == run_json("compare", kept, *specs)["models"]
    assert (dropped["n"], dropped["dropped_rows"]) == (5, 2)


def test_long_names_and_large_numbers_fit_the_screen(tmp_path):
    name = "a_rather_long_name_for_the_one_predictor_that_this_table_has"
    data = write(tmp_path / "d.csv", **{"y": [1e12, 3e12, 2e12, 9e12, 4e12], name: [1, 2, 3, 4, 6]})
    text = run("compare", data, f"linear(y ~ {name})", "polynomial(y ~ ., degree=0:1)").stdout
    assert "model 1: linear" in text
    assert max(map(len, text.splitlines())) <= 100


def test_a_terminal_shows_progress_and_ctrl_c_stops_cleanly():
    ours, theirs = pty.openpty()
    command = [
        TOKUI,
        "compare",
        EXAMPLES / "galaxies.csv",
        "mixture(velocity, k=6)",
        "--iterations",
        "1000000",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=theirs) as process:
        os.close(theirs)
        seen = os.read(ours, 1000)
        process.send_signal(signal.SIGINT)
        try:
            assert process.wait(30) == 130
        finally:
            process.kill()
    with contextlib.suppress(OSError):
        while chunk := os.read(ours, 1000):
            seen += chunk
    assert b"%" in seen
    assert b"interrupted" in seen
