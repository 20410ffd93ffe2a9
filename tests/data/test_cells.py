"""Cells that are not what they seem: dates, amounts with units, and words that may be levels."""

import csv
import datetime

import numpy as np
import pytest
from support.program import refusal, run_json, warning_codes

DAYS = np.array([0, 3, 4, 9, 17, 17, 30, 45, 46, 70, 200, 400])
Y = 0.02 * DAYS + np.random.default_rng(1).normal(size=12)
DATES = [datetime.datetime(2023, 1, 2) + datetime.timedelta(int(days)) for days in DAYS]


def table(folder, cells):
    with (folder / "d.csv").open("w", encoding="utf-8") as file:
        csv.writer(file).writerows([("y", "x"), *zip(Y, cells, strict=True)])
    return folder / "d.csv"


def slope_and_energy(folder, cells, *options):
    result = run_json("fit", table(folder, cells), "linear(y ~ x)", "--iterations", 50, *options)
    (model,) = result["models"]
    return (model["parameters"][1]["mean"], model["free_energy"]), result


FORMS = ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%m/%d/%y", "%d %b %Y"]
FORMS += ["%B %d, %Y", "%d-%b-%y", "%Y-%m-%d 08:30", "%Y-%m-%dT%H:%M:%S.250Z", "%F %T+09:00"]


@pytest.mark.parametrize("form", FORMS)
def test_dates_are_days(tmp_path, form):
    found, result = slope_and_energy(tmp_path, [date.strftime(form) for date in DATES])
    assert found == pytest.approx(slope_and_energy(tmp_path, DAYS)[0])
    assert result["warnings"] == []


@pytest.mark.parametrize(
    "form",
    ["{} mph", "{}%", "{} %", "${}", "-€{}", "{}kg", "{} °C", "USD {}", "{}\u00a0€", "{} m/s2"],
)
def test_amounts_are_numbers_and_the_unit_is_named(tmp_path, form):
    found, result = slope_and_energy(tmp_path, [form.format(days + 0.5) for days in DAYS])
    sign = -1 if form.startswith("-") else 1
    assert found == pytest.approx(slope_and_energy(tmp_path, sign * DAYS)[0])
    assert warning_codes(result) == {"unit_dropped"}


@pytest.mark.parametrize(
    "cells, cause",
    [
        (["4 mph"] * 6 + ["7 km/h"] * 6, "line 8, column 'x': '7 km/h' has the unit 'km/h'"),
        ([f"{day}/2/2023" for day in range(1, 13)], "its day or its month first"),
        (["2023-02-28"] * 11 + ["2023-02-30"], "line 13, column 'x': '2023-02-30' is not a date"),
        (["EU", "AS", "NA"] * 4, "'NA' marks a missing value"),
    ],
)
def test_what_is_in_doubt_is_refused_with_its_cause(tmp_path, cells, cause):
    assert cause in " ".join(refusal("compare", table(tmp_path, cells), "linear(y ~ x)").split())


@pytest.mark.parametrize(
    "levels",
    [
        ("g1", "g2", "g3"),
        ("1st", "2nd", "3rd"),
        ("1a", "1b", "2a"),
        ("0-9", "10-19", "20 to 29"),
        ("None", "Low", "High"),
    ],
)
def test_labels_stay_labels(tmp_path, levels):
    result = run_json("compare", table(tmp_path, levels * 4), "linear(y ~ x)", "--drop-missing")
    assert (result["n"], result["models"][0]["dim"], result["warnings"]) == (12, 4, [])


def test_a_dropped_word_is_named_with_the_flag_that_keeps_it(tmp_path):
    arguments = ("compare", table(tmp_path, ["EU", "AS", "NA"] * 4), "linear(y ~ x)")
    dropped = run_json(*arguments, "--drop-missing")
    assert any("'NA'" in w["message"] and "--missing" in w["message"] for w in dropped["warnings"])
    assert (dropped["n"], run_json(*arguments, "--missing", "none")["n"]) == (8, 12)


def test_a_number_can_mark_missing_cells(tmp_path):
    arguments = (
        "compare",
        table(tmp_path, [*DAYS[:-1], -99]),
        "linear(y ~ x)",
        "--missing",
        "NA,-99",
    )
    assert "line 13" in refusal(*arguments)
    assert run_json(*arguments, "--drop-missing")["n"] == 11


def test_dates_can_still_be_groups(tmp_path):
    data = table(tmp_path, ["2023-01-02", "2023-01-09"] * 6)
    (model,) = run_json("fit", data, "param a[x] ~ normal(0, 9)\ny ~ normal(a[x], 3)\n")["models"]
    assert [parameter["name"] for parameter in model["parameters"]] == [
        "a[2023-01-02]",
        "a[2023-01-09]",
    ]
