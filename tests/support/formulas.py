"""Random formulas on a table of every kind of column, and R's reading of them."""

import csv
import subprocess

import numpy as np
from scipy import stats
from support.tables import write

ROWS = 40
VARIABLES = [
    *"x z w a b flag".split() * 3,
    *("log(w)", "sqrt(w)", "exp(-x)", "abs(z)", "I(x^2)", "I(x * z - 1/w)", "I(z > 0)"),
    *("factor(k)", "scale(w)", "poly(x, 2)", "poly(z, 3, raw = TRUE)", "log1p(w)", "sin(2 * x)"),
    *('relevel(factor(a), ref = "q")', "pmax(x, 0)", "ifelse(x > 0, z, 1)", "ordered(k)"),
]


def table(path):
    random = np.random.default_rng(1)
    rows = np.arange(ROWS)
    return write(
        path,
        **{name: random.normal(size=ROWS).round(3) for name in "yxz"},
        w=random.gamma(3, size=ROWS).round(3),
        a=random.choice(list("pqr"), ROWS),
        b=random.choice(["no", "yes"], ROWS),
        flag=random.choice(["TRUE", "FALSE"], ROWS),
        k=random.choice([2, 10, 1], ROWS),
        g=[f"g{row % 5}" for row in rows],
        h=rows % 4,
    )


def random_terms(random, depth):
    if depth == 0 or random.random() < 0.2:
        return random.choice(VARIABLES)
    left, right = random_terms(random, depth - 1), random_terms(random, depth - 1)
    operator = random.choice(["+", "+", "+", "*", ":", "/", "-", "%in%", "^"])
    if operator == "^":
        return f"({left} + {right})^2"
    return random.choice(["({} {} {})", "{} {} {}"]).format(left, operator, right)


def random_formula(random):
    frame = random.choice(["{}", "{}", "0 + {}", "{} - 1", "{} + offset(z / 2)", "1 + {}"])
    return "y ~ " + frame.format(random_terms(random, random.integers(1, 4)))


def from_r(folder, formulas, expression, setup=""):
    """The named columns that an R expression in `f` and `d` gives, for each formula."""
    (folder / "formulas").write_text("\n".join(formulas) + "\n")
    code = f"""{setup}
        d <- read.csv("d.csv")
        texts <- readLines("formulas")
        for (k in seq_along(texts)) {{
          f <- as.formula(texts[k])
          write.csv({expression}, paste0(k, ".csv"), row.names = FALSE)
        }}"""
    subprocess.run(["Rscript", "-e", code], cwd=folder, check=True)
    for k in range(len(formulas)):
        names, *rows = csv.reader((folder / f"{k + 1}.csv").read_text().splitlines())
        yield dict(zip(names, np.array(rows, dtype=float).T, strict=True))


def draws_by_name(fitted):
    draws = {}
    for name, values in fitted.posterior.items():
        axes = fitted.coords[name]
        for place in np.ndindex(*map(len, axes)):
            index = ",".join(axis[at] for axis, at in zip(axes, place, strict=True))
            draws[f"{name}[{index}]" if axes else name] = values[(0, slice(None), *place)]
    return draws


def assert_same_design(tokui, folder, formula, columns):
    """Each draw's likelihood must be that of its coefficients, taken by name, on R's columns."""
    response = columns.pop("y")
    spec = f"regression({formula}, prior_sd=0.01, noise_sd=1)"
    fitted = tokui.fit(folder / "d.csv", spec, chains=1, warmup=20, iterations=20, max_depth=2)
    draws = draws_by_name(fitted)
    names = [name for name in draws if not name.startswith(("sd_", "cor_"))]
    assert [n for n in names if "[" not in n] == [n for n in columns if "[" not in n], formula
    assert sorted(names) == sorted(columns), formula
    mean = sum(np.outer(draws[name], column) for name, column in columns.items())
    want = stats.norm.logpdf(response - mean)
    np.testing.assert_allclose(fitted.log_lik()[0], want, rtol=1e-9, err_msg=formula)


def count_agreements(tokui, folder, texts, columns, setup=""):
    """R takes a product with no terms for none, where tokui refuses it."""
    count = 0
    left = "d$y - c(model.offset(model.frame(nobars(f), d)), 0 * d$y)[seq_along(d$y)]"
    setup = f"nobars <- identity; {setup}"
    for text, own in zip(
        texts, from_r(folder, texts, f"cbind(y = {left}, {columns})", setup), strict=True
    ):
        if not 1 < len(own) <= 60:
            continue
        try:
            assert_same_design(tokui, folder, text, own)
            count += 1
        except tokui.InputError as error:
            assert "needs a term on each side" in str(error)
    return count
