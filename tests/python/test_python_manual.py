"""The examples of docs/python.md that need only NumPy and pandas. tests/peers runs them all."""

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
