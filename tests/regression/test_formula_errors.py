"""What a formula cannot say gets a caret under the place, and the nearest thing that works."""

import pytest
from support import formulas
from support.program import refusal


@pytest.mark.parametrize(
    ("formula", "place", "advice"),
    [
        ("y ~ x + (1|g", "(1|g", "is not closed"),
        ("y ~ xx", "xx", "did you mean 'x'?"),
        ("y ~ x^2", "^2", "I(x^2)"),
        ("y ~ x + 2", "2", "I("),
        ("y ~ ns(x, 3)", "ns(", "s(x)"),
        ("y ~ te(x, z)", "te(", "s(x) + s(z)"),
        ("y ~ s(x, by=a)", "a)", "s(x) + x:g"),
        ("y ~ C(a)", "C(", "factor(g)"),
        ("y ~ np.log(w)", "np.", "did you mean 'log'?"),
        ("y ~ x + 1|g", "|g", "(1 | g)"),
        ("y ~ (1|g) * x", "(1|g)", "added"),
        ("y ~ x + Error(g)", "Error", "(1 | g)"),
        ("y ~ d$x", "$x", "name alone"),
        ("y ~ poly(k, 3)", "k, 3", "distinct values, 3"),
        ("y ~ log(a)", "a)", "holds labels"),
        ("a ~ x", "a ~", "family=bernoulli, ordinal or categorical"),
        ("y ~ x + y:z", "y:z", "cannot predict itself"),
    ],
)
def test_carets(tmp_path, formula, place, advice):
    message, line, caret = refusal(
        "compare", formulas.table(tmp_path / "d.csv"), formula
    ).splitlines()
    assert advice in message
    assert line[caret.index("^") :].startswith(place)


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ("family=poison", "did you mean 'poisson'?"),
        ("family=poisson", "line 2, column 'y': 0.346 is not a whole number"),
        ("family=gamma", "line 5, column 'y': gamma needs a value above 0"),
        ('priors="xx ~ normal(0, 1)"', "did you mean 'x'?"),
        ("weights=w", "how often its row occurs"),
        ("trials=k", "family=binomial"),
        ("zero=~x", "zero_inflated_poisson"),
        ("event=k", "write a condition"),
    ],
)
def test_options(tmp_path, options, advice):
    data = formulas.table(tmp_path / "d.csv")
    assert advice in refusal("compare", data, f"regression(y ~ x, {options})")
