"""The examples of docs/python.md that need only NumPy and pandas. tests/peers runs them all."""

import math

import pytest
from support.program import ROOT
from support.python import examples_in, import_tokui

import_tokui()


@pytest.mark.filterwarnings("ignore::tokui.TokuiWarning")
def test_the_examples_run(monkeypatch, capsys):
    pytest.importorskip("pandas")
    monkeypatch.chdir(ROOT)
    names = {}
    for example in examples_in("python.md", "python"):
        if "import pymc" not in example and "import jax" not in example:
            exec(example, names)
    output = capsys.readouterr().out
    assert "degree=2 predicts best" in output and "\n5/12 1\n" in output


def test_the_example_of_the_evidence_runs(capsys):
    (example,) = examples_in("evidence.md", "python")
    exec(example, {})
    output = capsys.readouterr().out
    value, error = map(float, output.split()[:2])
    assert abs(value - math.log(11)) < 3.5 * error and "uniform has the most evidence" in output
