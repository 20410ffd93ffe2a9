"""Every example of docs/python.md, with the JAX network's learning coefficient."""

import pytest
from support.program import ROOT
from support.python import examples_in, import_tokui

import_tokui()


@pytest.mark.filterwarnings("ignore")
def test_the_examples_run_and_the_network_has_the_theory_s_coefficient(monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {}
    exec("\n".join(examples_in("python.md", "python")), names)
    # Matrices of 3 by 3 with rank 2 have 8 dimensions. 15% is what the method promises.
    assert names["local"].local_lambda == pytest.approx(4, rel=0.15)
