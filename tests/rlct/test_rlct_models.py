"""Learning coefficients of model files, and of families."""

from fractions import Fraction

import pytest
from problems import answer_of
from support.program import EXAMPLES, refusal, run, run_json


@pytest.fixture
def model(tmp_path):
    def write(parameters, mean, sd="1", distribution="normal"):
        path = tmp_path / "m.model"
        lines = [f"param {name} ~ normal(0, 1)" for name in parameters.split()]
        path.write_text(
            "\n".join([*lines, f"y ~ {distribution}({mean}, {sd})", ""]), encoding="utf-8"
        )
        return path

    return write


def test_the_tanh_example_is_singular_only_where_its_function_is_zero():
    path = EXAMPLES / "tanh.model"
    assert answer_of(run_json("rlct", "--model", path, "--at", "a=0,b=0")) == (Fraction(1, 2), 2)
    assert answer_of(run_json("rlct", "--model", path, "--at", "b=1")) == (Fraction(1, 2), 1)
    assert answer_of(run_json("rlct", "--model", path, "--at", "a=1/2, b=-1")) == (1, 1)


@pytest.mark.parametrize(
    ("parameters", "mean", "sd", "at", "answer"),
    [
        ("a[3] b[3]", "sum(a * tanh(b * x))", "1", "a=0", ("5/6", 1)),
        # One true unit, and an idle one; then two units that share the true one.
        ("a[2] b[2]", "sum(a * tanh(b * x))", "1", "a[1]=1, b[1]=1", ("3/2", 2)),
        ("a[2] b[2]", "sum(a * tanh(b * x))", "1", "a=1/2, b=1", ("5/4", 1)),
        # Vandermonde singularities with Q = 1 (Aoyagi 2009).
        ("a[2] b[2]", "sum(a * (exp(b * x) - 1))", "1", "a=0", ("3/4", 1)),
        ("a[2] b[2]", "sum(a * log(1 + b * x))", "1", "a=0", ("3/4", 1)),
        ("a[2] b[2]", "sum(a * sin(b * x))", "1", "a=0", ("2/3", 1)),
        ("a[2] b[2]", "sum(a * (inv_logit(b * x) - 0.5))", "1", "a=0", ("2/3", 1)),
        ("a b", "a * (cos(b * x) - 1)", "1", "a=0", ("1/4", 1)),
        ("a b c", "c + a * b * x + 0.1 * a^2 * x^2", "1", "c=3", ("1", 2)),
        ("a b c", "a * (b * u + c * v)", "1", "a=0", ("1/2", 1)),
        ("a b s", "a * b * x", "exp(s)", "s=0", ("1", 2)),
        ("v k", "v * x / (k + x)", "1", "v=0, k=1", ("1/2", 1)),
        ("v k", "v * x / (k + x)", "1", "v=2, k=1", ("1", 1)),
        # No truncation is proved here, but the two bounds meet.
        ("a b c", "a * tanh(b * x + c)", "1", "a=0", ("1/2", 1)),
        ("a b c", "a * tanh(b * tanh(c * x))", "1", "a=0", ("1/2", 3)),
        ("a[2] b[2]", "sum(a * x * tanh(b * x))", "1", "a=0", ("2/3", 1)),
        ("a b c d", "a * tanh(b * x) + c * sin(d * x)", "1", "a=0", ("2/3", 1)),
        ("a b c", "a * tanh(b * x + c)", "1", "a=1, b=1, c=1/2", ("3/2", 1)),
    ],
)
def test_regressions(model, parameters, mean, sd, at, answer):
    result = run_json("rlct", "--model", model(parameters, mean, sd), "--at", at)
    assert answer_of(result) == (Fraction(answer[0]), answer[1])


def test_an_unproved_truncation_gives_bounds_and_says_so(model):
    """The factors x hide the recurrence, though they leave the two units their 5/4."""
    path = model("a[2] b[2]", "sum(a * x * tanh(b * x))")
    result = run_json("rlct", "--model", path, "--at", "a=1/2, b=1")
    assert not result["exact"]
    assert Fraction(result["lower"]) == Fraction(5, 4) < Fraction(result["upper"])
    assert "not proved" in result["series"]


def test_a_mean_without_a_series_gets_its_upper_bound(model):
    result = run_json("rlct", "--model", model("a b", "a * b * (x + log(x)) + a^3 * x"))
    assert (result["exact"], result["upper"]) == (False, "1/2")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("a", "floor(a) * x"), "may use only"),
        (("a", "x / a"), "division by zero"),
        (("a", "a * x", "a"), "sigma is not above 0"),
        (("a", "log(a * x)"), "logarithm or root of 0 or less"),
        (("a b", "sqrt(a^2 + b^2) * x"), "logarithm or root of 0 or less"),
        (("a x", "a * x * `x`"), "both a parameter and a column"),
        (("a", "x"), "no parameter changes"),
        (("a b", "a + (x > b)"), "the model jumps"),
        (("a", "a", "2", "uniform"), "its support moves"),
    ],
)
def test_models_that_are_refused(model, arguments, cause):
    assert cause in refusal("rlct", "--model", model(*arguments))


def test_names_may_be_in_any_script_and_the_inputs_are_listed(model):
    path = model("傾き b.c[2]", "傾き * b.c[2] * 身長 + bb")
    arguments = ["rlct", "--model", path, "--at", "傾き=1, b.c[2]=0"]
    assert answer_of(run_json(*arguments)) == (Fraction(1, 2), 1)
    assert "Its inputs: 身長, bb." in run(*arguments).stdout
    latex = run(*arguments, "--latex").stdout
    assert latex.isascii() and "[U+50BE]" in latex and "[U+8EAB]" in latex and "b.c_{2}" in latex


def test_a_point_must_be_within_the_prior():
    message = refusal("rlct", "--model", EXAMPLES / "tanh.model", "--at", "a=3")
    assert "a=3 is outside its prior's range (-2, 2)" in message


def test_only_a_global_result_has_the_laws_of_the_free_energy_and_the_error():
    arguments = ["rlct", "--model", EXAMPLES / "tanh.model", "--at", "b=1"]
    local, least = run(*arguments).stdout, run(*arguments, "--global").stdout
    assert "λ = 1/2, m = 1" in local and "F =" not in local and "E[G]" not in local
    assert "--global" in local
    assert "F = n*L_n + (1/2)*log n - log log n" in least and "reached at a=0, b=0." in least


def test_a_point_takes_vectors_and_matrices(model):
    path = model("A[2,2] c[12]", "(A[1,2] - 2) * (A[2,1] - 3) * x + (c[10] - 1/3) * c[2] * u")
    at = "A=[[1, 2], [3, 4]], c=[1, 0, 1, 1, 1, 1, 1, 1, 1, 1/3, 1, 1]"
    assert answer_of(run_json("rlct", "--model", path, "--at", at)) == (1, 3)
    assert "'A' has 4 elements, not 3" in refusal("rlct", "--model", path, "--at", "A=[1, 2, 3]")
    assert "a comma or ']'" in refusal("rlct", "--model", path, "--at", "A=[1, 2")


def test_a_range_lists_the_models_that_can_hold_the_truth():
    spec = "reduced_rank(inputs=6, outputs=6, rank=1:6, true_rank=3)"
    result = run_json("rlct", "--family", spec)
    assert [model["lambda"] for model in result["models"]] == ["27/2", "15", "16", "17"]
    assert "λ = 15, m = 2" in run("rlct", "--family", spec).stdout


def test_a_formula_counts_the_columns():
    spec = "reduced_rank(y1 + y2 ~ a + b, rank=2, intercept=true, extra=1)"
    assert answer_of(run_json("rlct", "--family", spec)) == (3, 1)


@pytest.mark.parametrize(
    ("spec", "upper"),
    [
        ("mixture(velocity, k=3, true_k=2)", "3"),
        ("mixture(k=3, true_k=3, family=binomial, trials=2, dimensions=2)", "4"),
        ("factor(variables=7, k=3, true_k=1)", "10"),
    ],
)
def test_a_bound_is_never_called_exact(spec, upper):
    result = run_json("rlct", "--family", spec)
    assert (result["exact"], result["lambda"], result["upper"]) == (False, None, upper)


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("netwrok(hidden=2)", "did you mean 'network'"),
        ("network(hidden=2, true_hiden=1)", "true_hidden"),
        ("network(hidden=2, true_hidden=3)", "truth is larger"),
        ("reduced_rank(y ~ ., rank=1)", "inputs"),
        ("deep_linear(widths=3)", "widths=4x3x4"),
        ("regular(parameters=99999999)", "10000"),
    ],
)
def test_specs_that_are_refused(spec, cause):
    assert cause in refusal("rlct", "--family", spec)
