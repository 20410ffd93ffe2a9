"""The brief report, and tables and text for a paper."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from support.program import EXAMPLES, FIXTURES, refusal, run, run_json
from support.tables import write

CARS = ["compare", EXAMPLES / "cars.csv", "polynomial(dist ~ speed, degree=0:5)"]
ODD = r"=a|b_c & 5% \\ <i>{x}^#"


def test_the_verdict_comes_first_and_one_table_after_it():
    lines = run(*CARS).stdout.splitlines()
    assert lines[0].startswith("degree=2 predicts best") and len(lines) <= 24
    (header,) = [line for line in lines if "WBIC" in line]
    assert header.split() == ["elpd", "diff", "se", "F", "probability", "WBIC", "lambda"]
    assert sum("±" in line for line in lines) == 1
    details = run(*CARS, "--details").stdout
    assert all(word in details for word in ["p_loo", "sBIC", "Checks of fit", "R²", "Prior"])


def test_long_names_leave_the_table_whole():
    specs = [f"regression(dist ~ speed{more}, family=student)" for more in ("", " + I(speed^2)")]
    lines = run(*CARS[:2], *specs, "dist ~ speed", "--precision", 1).stdout.splitlines()
    assert max(map(len, lines)) <= 100
    assert sum("WBIC" in line and "elpd" in line for line in lines) == 1


@pytest.mark.parametrize(
    "spec",
    [
        "y ~ x + (1 | g)",
        "param z[g] ~ normal(0, 1)\nparam x_slope, m ~ normal(0, 5)\n"
        "param sigma, s ~ half_normal(1)\nu = s * z\ny ~ normal(m + x_slope * x + u[g], sigma)",
    ],
    ids=["formula", "file"],
)
def test_population_parameters_come_before_group_effects(tmp_path, spec):
    random = np.random.default_rng(1)
    data = write(
        tmp_path / "d.csv",
        g=np.arange(500) // 2,
        x=random.normal(size=500),
        y=random.normal(size=500),
    )
    text = run("fit", data, spec, "--iterations", 20, "--budget", 20).stdout
    population, effects = text.split("Group effects")
    assert "\nsigma" in population and "[" not in population.split("Posterior")[1]
    assert re.search(r"and \d+ more", effects) and len(text.splitlines()) < 35


def test_no_population_parameter_is_hidden(tmp_path):
    data = write(tmp_path / "d.csv", y=[0.5, 1.0])
    model = "param b[260] ~ normal(0, 1)\ny ~ normal(b[1], 1)"
    assert "b[260]" in run("fit", data, model, "--prior-only", "--iterations", 20).stdout


def test_csv_has_the_digits_of_the_json():
    table = pd.read_csv(
        io.StringIO(run(*CARS, "--format", "csv").stdout), float_precision="round_trip"
    )
    for (_, row), model in zip(table.iterrows(), run_json(*CARS)["models"], strict=True):
        assert all(row[key] == model[key] for key in ["name", "elpd_diff", "se_elpd_loo", "wbic"])
    fit = ["fit", EXAMPLES / "cars.csv", "dist ~ speed", "--iterations", 50]
    table = pd.read_csv(
        io.StringIO(run(*fit, "--format", "csv").stdout), float_precision="round_trip"
    )
    for key in ["name", "mean", "upper", "role"]:
        assert list(table[key]) == [each[key] for each in run_json(*fit)["models"][0]["parameters"]]


def exported(form):
    return run(*CARS[:2], f"`{ODD}` = dist ~ speed", "dist ~ 1", "--format", form).stdout


def test_names_stay_text_in_every_format():
    assert pd.read_csv(io.StringIO(exported("csv"))).name[0] == "'" + ODD
    rows = [line for line in exported("markdown").splitlines() if line.startswith("|")]
    cells = [re.findall(r"((?:\\.|[^|\\])*)\|", row[1:]) for row in rows]
    assert len(rows) == 4 and {len(row) for row in cells} == {7}
    assert re.sub(r"\\(.)", r"\1", cells[2][0]).strip() == ODD and "<i>" not in rows[2]
    (row,) = [line for line in exported("latex").splitlines() if line.startswith("=a")]
    assert len(re.findall(r"(?<!\\)&", row)) == 6 and not re.search(r"(?<!\\)[%#_^]", row)


def test_the_methods_cite_what_was_used_and_nothing_else(tmp_path):
    paragraph, references = run(*CARS, "--future", 20, "--format", "methods").stdout.split("\n\n")
    cited = set(re.findall(r"([A-Z]\w+)(?: et al.| and \w+)? (\d{4})[);]", paragraph))
    listed = set(re.findall(r"^(\w+),.*?\((\d{4})\)", references, re.M))
    assert cited == listed and ("Bürkner", "2020") in cited and "closed form" in paragraph
    assert "Pareto" not in paragraph and "No-U-Turn" not in paragraph
    run(*CARS, "--future", 20, "--report", tmp_path / "page.html")
    assert "Methods, for a paper" in (tmp_path / "page.html").read_text()
    assert (
        "free energy"
        not in run("loo", FIXTURES / "loo" / "npy_ties.npy", "--format", "methods").stdout
    )


def test_an_unknown_format_is_refused_before_any_work():
    assert "markdown" in refusal(*CARS, "--format", "word", status=2)
    assert "not both" in refusal(*CARS, "--format", "csv", "--json", status=2)
