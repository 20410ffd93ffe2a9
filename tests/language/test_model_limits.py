"""Model files at and past the limits, in 1 GB of memory and 512 KB of stack."""

import pytest
from scipy import stats
from support.cramped import cramped
from support.program import refusal, run_json


@pytest.fixture
def command(tmp_path):
    def write(text):
        (tmp_path / "d.csv").write_text("y,x\n1,0.5\n2,-1\n")
        (tmp_path / "m.model").write_text(text)
        return "compare", tmp_path / "d.csv", tmp_path / "m.model", "--threads", 1

    return write


def mean(text):
    return f"y ~ normal({text}, 1)\n"


def chain(line):
    return mean("a0") + "".join(line.format(i, i + 1) + "\n" for i in range(5000))


# In each, y is normal about x.
WITHIN = {
    "brackets": mean("(" * 197 + "x" + ")" * 197),
    "calls": mean("fmin(9, " * 197 + "x" + ")" * 197),
    "indices": "v = [1, 2]\n" + mean("x * " + "v[" * 196 + "1" + "]" * 196),
    "mixtures": "y ~ " + "mixture(0.5, normal(x, 1), " * 190 + "normal(x, 1)" + ")" * 190,
    "lines in reverse": chain("a{} = fmin(a{}, 9)") + "a5000 = x",
    "a chain of checks": mean("x" + " / 2 / 0.5" * 20000),
}

PAST = {
    "brackets": (mean("(" * 100000), "nested more than 200 deep"),
    "operators in brackets": (mean("(x || x && x < x + x * " * 50 + "x" + ")" * 50), "200 deep"),
    "text": (mean("x" + " + x" * 300000), "larger than 1 MB"),
    "a vector": ("param a[1e9] ~ flat()\n" + mean("x"), "from 1 to 100000"),
    "a matrix": ("param a[1e5, 1e5] ~ flat()\n" + mean("x"), "the limit is 100000"),
    "a range": (mean("sum([1, 2][1:1e18])"), "from 1 to 2"),
    "a diagonal": (mean("sum(diag_matrix(rep_vector(1, 1e5)))"), "elements, the limit"),
    "doubling": (chain("a{0} = append_row(a{1}, a{1})") + "a5000 = x", "elements, the limit"),
    "a long circle": (chain("a{} = a{}") + "a5000 = a0", "in terms of itself"),
}


@pytest.mark.parametrize("name", WITHIN)
def test_within_the_limits(command, name):
    (model,) = run_json(*command(WITHIN[name]), **cramped())["models"]
    assert model["free_energy"] == pytest.approx(-stats.norm.logpdf([1, 2], [0.5, -1]).sum())


@pytest.mark.parametrize("name", PAST)
def test_past_the_limits(command, name):
    text, cause = PAST[name]
    assert cause in refusal(*command(text), **cramped())
