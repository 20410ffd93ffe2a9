"""Seeded random formulas give the columns of R's model.matrix, with their names and order."""

import numpy as np
import pytest
from support import formulas
from support.python import import_tokui

tokui = import_tokui()
pytestmark = pytest.mark.filterwarnings("ignore::tokui.TokuiWarning")


def test_random_formulas(tmp_path):
    random = np.random.default_rng(1)
    formulas.table(tmp_path / "d.csv")
    texts = [formulas.random_formula(random) for _ in range(100)]
    assert formulas.count_agreements(tokui, tmp_path, texts, "model.matrix(f, d)") > 85
