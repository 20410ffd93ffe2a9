"""The readers of tables and of draws agree on what a spreadsheet's error is."""

import pytest
from support.draws import assert_criteria_of, log_lik, loo, rows
from support.program import refusal, run_json

FAILED = ["#DIV/0!", "#NAME?", "#value!", "#WERT!", "#¡VALOR!", "#¿NOMBRE?", "#NÚM!", "#ДЕЛ/0!"]
NOT_AVAILABLE = ["#N/A", "#NV", "#N/D", "#Н/Д"]
COMMENTS = ["#", "# WERT!", "#NVIDIA", "#Done!", "#!", "#0!", "#注意!", "#really?"]
DRAWS = log_lik(1, 40, 3)[0]
TABLE = ["1,2", "2,5", "4,4", "5,9", "7,8"]


def saved(folder, *lines):
    (folder / "a.csv").write_text("\n".join(lines) + "\n", "utf-8")
    return folder / "a.csv"


def cause_of(error):
    return "a formula that failed" if error in FAILED else "the value is missing"


@pytest.mark.parametrize("error", FAILED + NOT_AVAILABLE)
def test_an_error_is_a_missing_cell_of_a_table(tmp_path, error):
    arguments = ("compare", saved(tmp_path, "x,y", f"{error},3", *TABLE), "linear(y ~ x)")
    message = " ".join(refusal(*arguments).split())
    assert "line 2, column 'x'" in message and cause_of(error) in message
    result = run_json(*arguments, "--drop-missing")
    assert (result["n"], result["dropped_rows"]) == (5, 1)


@pytest.mark.parametrize("separator", [",", " "])
@pytest.mark.parametrize("error", FAILED + NOT_AVAILABLE)
def test_a_draw_that_starts_with_an_error_is_no_comment(tmp_path, error, separator):
    text = f"a,b,c\n{rows(DRAWS)}{error},-2,-3".replace(",", separator)
    message = " ".join(refusal("loo", saved(tmp_path, text)).split())
    assert "line 42: draw 41, observation 1" in message and cause_of(error) in message


@pytest.mark.parametrize("comment", COMMENTS)
def test_a_comment_stays_one(tmp_path, comment):
    assert run_json("compare", saved(tmp_path, comment, "x,y", *TABLE), "linear(y ~ x)")["n"] == 5
    assert_criteria_of(loo(saved(tmp_path, comment, "a,b,c", rows(DRAWS) + comment)), DRAWS)


def test_a_level_may_start_with_a_hash(tmp_path):
    levels = ["#1", "#Go!", "#FF0000"] * 4
    path = saved(tmp_path, "y,tag", *(f"{i * i % 7},{tag}" for i, tag in enumerate(levels)))
    result = run_json("compare", path, "linear(y ~ tag)", "--drop-missing")
    assert (result["n"], result["models"][0]["dim"]) == (12, 4)
