"""Tables as people save them give the clean file's result, or a message that names the cause."""

import gzip

import pytest
from support.program import refusal, run, run_json

ROWS = [("1.5", "1200.25"), ("2.25", "3400.5"), ("4", "2100"), ("5.5", "5900.75"), ("7", "6100.5")]
SPEC = "linear(y ~ .)"


def table(separator=",", header=("x", "y"), cell=str, before=lambda i: (), end="\n"):
    rows = [header, *((*before(i), *map(cell, row)) for i, row in enumerate(ROWS))]
    return "".join(separator.join(row) + end for row in rows)


def comma(cell):
    return cell.replace(".", ",")


SAVED = {
    "byte-order mark": "\ufeff" + table(),
    "windows line ends": table(end="\r\n"),
    "old mac line ends": table(end="\r"),
    "no last line end": table().rstrip(),
    "tabs": table("\t"),
    "bars": table("|"),
    "aligned spaces": table("   ", cell=lambda cell: cell.rjust(9)),
    "spaces after commas": table(", "),
    "semicolons and decimal commas": table(";", cell=comma),
    "quoted decimal commas": table(cell=lambda cell: f'"{comma(cell)}"'),
    "thousands": table(cell=lambda cell: f'"{float(cell):,}"'),
    "upper case": table(header=("X", "Y")),
    "title": 'The "new" data, 1986\n\n' + table(),
    "two titles": "Results\nOctober, 1986\n" + table(),
    "padded title": "Results;\n;\n" + table(";"),
    "comments": "# made by hand\n# x, then y\n" + table(),
    "numpy.savetxt": "# " + table(" "),
    "numpy.savetxt with commas": "# two columns\n# " + table(),
    "numbered rows": table(header=("#", "x", "y"), before=lambda i: (str(i + 1),)),
    "r read back": table(header=("X", "x", "y"), before=lambda i: (str(i + 1),)),
    "empty rows": table(end="\n\n,\n"),
    "trailing empty columns": table(end=",,\n"),
    "pandas index": table(header=("", "x", "y"), before=lambda i: (str(i),)),
    "pandas index read back": table(header=("Unnamed: 0", "x", "y"), before=lambda i: (str(i),)),
    "r write.csv": table(header=('""', '"x"', '"y"'), before=lambda i: (f'"{i + 1}"',)),
    "r write.table": table(" ", header=('"x"', '"y"'), before=lambda i: (f'"{i + 1}"',)),
}


@pytest.fixture(scope="module")
def clean():
    return run_json("compare", "-", SPEC, input=table())["models"]


def read(tmp_path, content, *options, spec=SPEC, how=run_json):
    path = tmp_path / "data.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return how("compare", path, spec, *options)


@pytest.mark.parametrize("form", SAVED)
def test_saved_forms_give_the_clean_result(tmp_path, clean, form):
    assert read(tmp_path, SAVED[form])["models"] == clean


def test_gzip_and_other_encodings(tmp_path, clean):
    assert read(tmp_path, gzip.compress(table().encode()))["models"] == clean
    for encoding in ("cp932", "utf-16"):
        content = table(header=("速さ", "y")).encode(encoding)
        assert "--encoding" in read(tmp_path, content, how=refusal)
        assert read(tmp_path, content, "--encoding", encoding)["models"] == clean


def test_one_column_with_decimal_commas(tmp_path):
    values, spec, quick = ["9.5", "10.25", "12", "19.125"], "mixture(v, k=1)", ("--budget", 20)
    want = read(tmp_path, "v\n" + "\n".join(values), *quick, spec=spec)["models"]
    content = "Velocities\nv\n" + "\n".join(map(comma, values))
    assert read(tmp_path, content, *quick, spec=spec)["models"] == want


def test_an_ambiguous_comma_names_the_flag(tmp_path):
    content = 'x,y\n1,"1,200"\n2,"3,400"\n3,"2,150"\n'
    assert "--decimal" in read(tmp_path, content, how=refusal)
    point, thousands = (read(tmp_path, content, "--decimal", mark)["models"][0] for mark in ",.")
    assert thousands["free_energy"] - point["free_energy"] == pytest.approx(3 * 6.907755279)


def test_an_ambiguous_point_among_semicolons_names_the_flag(tmp_path):
    content = "x;y\n1;1.200\n2;950\n3;2.150\n"
    assert "point in '1.200' could" in read(tmp_path, content, how=refusal)
    want = read(tmp_path, content.replace(".", ""))["models"]
    assert read(tmp_path, content, "--decimal", ",")["models"] == want


def test_a_predictor_named_x_that_counts_is_no_index(tmp_path):
    rows = "1,2\n2,5\n3,4\n4,9\n"
    assert read(tmp_path, "X,y\n" + rows)["models"] == read(tmp_path, "x,y\n" + rows)["models"]


def test_a_name_that_starts_like_a_comment_is_found(tmp_path):
    assert read(tmp_path, table(header=("# seen", "y")), spec="linear(y ~ `# seen`)")["n"] == 5


def test_a_bad_first_cell_can_be_dropped(tmp_path):
    assert read(tmp_path, "y\n<5\n7\n6\n9\n", "--drop-missing")["n"] == 3


def test_characters_and_line_ends_may_straddle_a_read(tmp_path):
    rows = "".join(f"{i % 7},{'赤青'[i % 2]}\r\n" for i in range(40000))
    content = f"y,c\r\n{rows}bad,赤\r\n"
    for encoding in ("utf-8", "cp932"):
        message = read(tmp_path, content.encode(encoding), "--encoding", encoding, how=refusal)
        assert "line 40002, column 'y': 'bad'" in message


def test_yes_and_no_are_one_and_zero(tmp_path):
    results = [
        read(tmp_path, f"y,on\n1,{no}\n2,{no}\n5,{yes}\n7,{yes}\n4,{no}\n")["models"]
        for no, yes in [(0, 1), ("no", "Yes"), ("FALSE", "TRUE")]
    ]
    assert results[0] == results[1] == results[2]


def test_wide_characters_keep_the_table_aligned(tmp_path):
    (tmp_path / "d.csv").write_text("y,速さ,b\n1,2,3\n2,3,1\n4,4,4\n3,7,2\n6,8,9\n", "utf-8")
    text = run(
        "compare", tmp_path / "d.csv", "linear(y ~ 速さ)", "linear(y ~ b)", "--details"
    ).stdout
    text = text[text.index("Prediction") :]
    wide, narrow = [line for line in text.splitlines() if line.startswith("y ~")][:2]
    assert wide.startswith("y ~ 速さ")
    assert wide.index("±") + 2 == narrow.index("±")


@pytest.mark.parametrize(
    "content, message",
    [
        ("", "is empty"),
        ("x,y\n", "no rows"),
        ("1,2\n3,4\n5,6\n", "names the columns"),
        ("1,2,a\n3,4,b\n5,6,a\n", "names the columns"),
        ("yes,no\nno,no\nyes,yes\n", "names the columns"),
        ("y\nten\n1\n2\n3\n", "line 2, column 'y': 'ten'"),
        ("y\n#DIV/0!\n1\n2\n3\n", "line 2, column 'y': '#DIV/0!'"),
        ("x,y\nmph,ft\n1,2\n3,4\n5,7\n", "line 2, column 'y': 'ft'"),
        ("site,y\na,1\nb,2.5\nTotal,3.5\n", "line 4: this row holds the totals"),
        (table().encode() + "あ".encode()[:2], "line 7: this is not UTF-8"),
        (table() + "8\n", "line 7: 1 cell under a header of 2"),
        (table() + "8,9,10\n", "line 7: 3 cells"),
        (table() + '8,"9\n10,11\n', "line 7: a quote"),
        (table() + "8,nine\n", "line 7, column 'y': 'nine'"),
        (table() + "8,NA\n", "--drop-missing"),
        (table() + "8,#REF!\n", "'#REF!' is a formula that failed"),
        (table() + "8,1e999\n", "not a finite number"),
        ("y,y\n1,2\n3,4\n", "2 columns named 'y'"),
        (b"PK\x03\x04 and so on", "Save As"),
        (gzip.compress(table().encode())[:-9], "cut short"),
        ("y" + ",x" * 10001 + "\n", "10000 columns"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_faults_are_named(tmp_path, content, message):
    assert message in read(tmp_path, content, how=refusal)


@pytest.mark.parametrize("odd, message", [("Clay", "'clay' and 'Clay'"), ("clay.", "only one row")])
def test_a_misspelt_level_is_reported(tmp_path, odd, message):
    soils = ["clay", "sand"] * 10 + [odd]
    content = "y,soil\n" + "".join(f"{i * i % 7},{soil}\n" for i, soil in enumerate(soils))
    assert message in read(tmp_path, content)["warnings"][0]["message"]


def test_a_failed_formula_is_not_a_level():
    rows = "y,site\n1,a\n2,b\n4,#VALUE!\n3,a\n7,b\n"
    arguments = ["compare", "-", "linear(y ~ site)"]
    assert "line 4, column 'site': '#VALUE!'" in refusal(*arguments, input=rows)
    assert run_json(*arguments, "--drop-missing", input=rows)["dropped_rows"] == 1
