"""What `tokui rlct` prints, writes and refuses."""

import math
import os
import re
import shutil
import subprocess
from fractions import Fraction
from xml.etree import ElementTree

import numpy as np
import pytest
from problems import answer_of
from scipy import integrate
from support.program import BUILD, EXAMPLES, TOKUI, refusal, run, run_json, warning_codes

CUSP = "(x^2 - y^3)^2"


def test_the_answer_comes_with_what_follows_from_it():
    text = run("rlct", "(x^2 - y^2*z)^2").stdout
    assert "λ = 1/2, m = 2" in text
    assert "z = -1/2, of order 2" in text
    assert "(1/2)*log n - log log n" in text
    assert "not checked" not in text
    assert "threshold of |K|" in run("rlct", "x^2 - y^2").stdout


def test_the_explanation_has_the_charts_and_the_normal_form():
    text = run("rlct", CUSP, "--explain").stdout
    assert "blow-up" in text and "x -> x^3" in text
    assert re.search(r"K +u\^12\n.*\|u\|\^4\n.*\$K = u\^\{12\}\$", text)
    assert max(map(len, text.splitlines())) <= 100


def test_latex_keeps_names_as_text():
    latex = run("rlct", "(θ_1**2 - w[2]^3 + my_long_name^9 + 1e-3*b1[2]^4)^2", "--latex").stdout
    assert latex.isascii() and latex.count("{") == latex.count("}") and latex.count("$") % 2 == 0
    for name in (r"\theta_{1}^{2}", "w_{2}^{3}", r"\mathit{my}_{long\_name}^{9}"):
        assert name in latex
    assert r"1\mathrm{e}{-3}\,b_{1,2}^{4}" in latex


def test_latex_ends_an_exponent_at_a_minus_sign():
    latex = run("rlct", "(x^2-2*y^3)^2", "--prior", "x^-0.5", "--latex").stdout
    assert r"(x^{2}-2\,y^{3})^{2}" in latex and "x^{-0.5}" in latex


def test_a_point_moves_the_origin_and_makes_the_prior_a_unit():
    def at(point):
        return answer_of(run_json("rlct", "(2*x - 1)^4 * y^2", "--prior", "x^3*y", "--at", point))

    assert at("x=0.5, y=-3") == at("x=1/2") == (Fraction(1, 4), 1)
    assert at("x=0") == (1, 1)


@pytest.mark.parametrize(
    ("text", "prior", "answer"),
    [
        ("x**2 · y^{4}", "|y|^(1/2)", ("3/8", 1)),
        ("0.5*x^2/3 + 1e-30*y^2", "2*x^-0.5", ("3/4", 1)),
        ("x^2/(1 + y)\n + y^2", "1", ("1", 1)),
        ("x^10000 + y^9999", "1", ("19999/99990000", 1)),
        ("(x + y)^10000", "1", ("1/10000", 1)),
    ],
)
def test_ways_of_writing(text, prior, answer):
    assert answer_of(run_json("rlct", text, "--prior", prior)) == (Fraction(answer[0]), answer[1])


def test_every_pole_of_a_monomial_gives_its_partition_function():
    poles = run_json("rlct", "x^2*y^4*z^2", "--prior", "y*z^2")["poles"]

    def density(t):
        return sum(
            float(Fraction(pole["coefficient"]))
            * t ** (float(Fraction(pole["lambda"])) - 1)
            * (-math.log(t)) ** (pole["order"] - 1)
            / math.factorial(pole["order"] - 1)
            for pole in poles
        )

    nodes, weights = np.polynomial.legendre.leggauss(40)
    x, y, z = np.meshgrid(*[(nodes + 1) / 2] * 3, indexing="ij")
    cube = np.einsum("ijk,i,j,k", np.exp(-30 * x**2 * y**4 * z**2) * y * z**2, *[weights / 2] * 3)
    laplace = integrate.quad(lambda s: 2 * s * density(s * s) * math.exp(-30 * s * s), 0, 1)[0]
    assert laplace == pytest.approx(cube, rel=1e-8)


def test_the_newton_polygon_shows_its_terms_and_owns_up_to_its_bound(tmp_path):
    run("rlct", "(y - x^2)^2 + x^6", "--svg", tmp_path / "n.svg", "--report", tmp_path / "r.html")
    picture = ElementTree.parse(tmp_path / "n.svg").getroot()
    points = {title.text for title in picture.findall("{*}circle/{*}title")}
    assert points == {"2, 0", "1, 2", "0, 4", "0, 6"}
    assert "λ ≤ 3/4; the true λ is 2/3" in "".join(picture.itertext())
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "<svg" in page and "=&#62;" in page


def test_a_refused_picture_leaves_no_file(tmp_path):
    assert "two variables" in refusal("rlct", "x*y*z", "--svg", tmp_path / "n.svg")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["0"], "zero polynomial"),
        (["(x + y)^2 - x^2 - 2*x*y - y^2"], "zero polynomial"),
        (["--ideal", "0, x - x"], "zero polynomial"),
        (["x^2 + 1/3"], "K is 1/3, not zero"),
        (["--ideal", "x - 1, y - x", "--at", "x=1"], "generator 2 is -1, not zero"),
        (["x^2 + * y"], "column 7: expected a number, a variable or '(', not '*'"),
        (["(x + y"], "expected ')', but the text ends"),
        ([""], "the text ends"),
        (["2x"], "an operator such as *"),
        (["x²"], "write powers as x^2"),
        (["sin(x)^2"], "--model"),
        (["x, y"], "--ideal"),
        (["x^-2"], "a whole exponent"),
        (["x^1.5"], "a whole exponent"),
        (["x^99999999999999999999999"], "the limit is 10000"),
        (["((x^10000)^10000)^10000"], "too large"),
        (["(x + y + z + w)^5000 - x"], "too large"),
        (["(" * 5000 + "x" + ")" * 5000], "100 deep"),
        (["x^2/y"], "division by zero"),
        (["x^2", "--prior", "x^-1"], "above -1"),
        (["x^2", "--prior", "x + y"], "monomial"),
        (["alpha^2", "--at", "alpah=0"], "did you mean 'alpha'"),
        (["x^2", "--at", "x=y"], "a rational number"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_names_its_cause(arguments, cause):
    assert cause in refusal("rlct", *arguments)


@pytest.mark.parametrize("arguments", [[], ["x^2", "+", "y^2"], ["x^2", "--ideal", "x"]])
def test_one_subject_is_needed(arguments):
    assert "give one polynomial" in refusal("rlct", *arguments, status=2)


def test_the_module_is_found_once_installed_and_missed_politely(tmp_path):
    program = tmp_path / "bin" / "tokui"
    program.parent.mkdir()
    shutil.copy(TOKUI, program)
    environment = {key: value for key, value in os.environ.items() if key != "TOKUI_MODULES"}

    def start(*arguments):
        command = [program, "rlct", *arguments]
        return subprocess.run(command, capture_output=True, text=True, env=environment)

    assert "Install FLINT" in start(CUSP).stderr
    assert start("--family", "network(hidden=2)").returncode == 0
    (tmp_path / "lib" / "tokui").mkdir(parents=True)
    shutil.copy(BUILD / "tokui-exact.so", tmp_path / "lib" / "tokui")
    assert "5/12" in start(CUSP).stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "answer"),
    [
        (["(x - y)^2 + z^4", "--prior", "z^(-1/2)"], 5 / 8),
        (["--model", EXAMPLES / "tanh.model"], 1 / 2),
    ],
)
def test_sampling_agrees_with_the_algebra(arguments, answer):
    result = run_json("rlct", *arguments, "--numeric")
    estimate, error = result["numeric"]["lambda_hat"], result["numeric"]["error"]
    assert abs(estimate - answer) < 4 * error < 0.2
    assert not warning_codes(result)


def test_sampling_warns_when_the_cube_holds_a_worse_zero():
    result = run_json("rlct", "x^2 * (2*x - 1)^8", "--numeric")
    assert result["lambda"] == "1/2" and warning_codes(result) == {"disagreement"}
    assert not warning_codes(run_json("rlct", "x^2 * (2*x - 1)^8", "--radius", 0.1))
