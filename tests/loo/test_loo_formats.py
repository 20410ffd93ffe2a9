"""Reading .npy, Stan CSV and plain CSV."""

import gzip
import io
import json
import subprocess

import numpy as np
import pytest
from support.draws import (
    assert_criteria_of,
    generated_csv,
    log_lik,
    loo,
    rows,
    save,
    stan_csv,
    stan_files,
)
from support.program import TOKUI, refusal, run, run_json, warning_codes

ON_DISK = {"TOKUI_MEMORY_MB": "0"}


def piped(data, *arguments, env=None):
    command = [TOKUI, "loo", "-", "--json", "--pointwise", *arguments]
    return json.loads(subprocess.check_output(command, input=data, env=env))["models"][0]


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("dtype", ["<f8", "<f4", ">f8", ">f4"])
@pytest.mark.parametrize("shape", [(3, 53, 75), (159, 75)])
def test_npy_in_every_layout(tmp_path, shape, dtype, order):
    array = np.array(log_lik(3, 53, 75).reshape(shape), dtype, order=order)
    path = save(tmp_path / "a.npy", array)
    model = loo(path)
    assert_criteria_of(model, array)
    assert loo(path, env=ON_DISK) == model
    assert piped(gzip.compress(path.read_bytes()), env=ON_DISK)["pointwise"] == model["pointwise"]


def test_npy_with_observations_on_two_axes_and_a_long_header():
    array, file = log_lik(), io.BytesIO()
    np.lib.format.write_array(file, array.reshape(4, 100, 2, 3), version=(2, 0))
    assert_criteria_of(piped(file.getvalue()), array)


def test_threads_and_memory_do_not_change_a_byte(tmp_path):
    array = log_lik(2, 200, 1500)
    files = [save(tmp_path / "a.npy", array), *stan_files(tmp_path, np.round(array * 1.01, 5))]
    results = [
        run_json("loo", *files, "--pointwise", "--threads", threads, env=env)
        for threads, env in [(1, {}), (2, ON_DISK), (5, {"TOKUI_MEMORY_MB": "2"})]
    ]
    assert results[0] == results[1] == results[2]


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros(9), "1 dimension"),
        (np.zeros((9, 2), int), "'<i8'"),
        (np.zeros((9, 2), "f8,f8"), "record"),
        (np.zeros((0, 2)), "no draws"),
        (np.zeros((1, 2)), "only one draw"),
    ],
)
def test_unusable_arrays_are_refused(tmp_path, array, cause):
    message = refusal("loo", save(tmp_path / "a.npy", array))
    assert "a.npy" in message and cause in message


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda data: data[:1000], "ends at byte 1000"),
        (lambda data: data[:50], "header is cut short"),
        (lambda data: data + data, "goes on after"),
        (lambda data: gzip.compress(data)[:-9], "gzip data is cut short"),
        (lambda data: data.replace(b"6), }" + b" " * 10, b"60000000000), }"), "limit"),
        (lambda data: b"PK\3\4" + data, "numpy.save"),
    ],
)
def test_damaged_npy_is_refused(tmp_path, change, cause):
    path = save(tmp_path / "a.npy", log_lik())
    path.write_bytes(change(path.read_bytes()))
    message = refusal("loo", path)
    assert "a.npy" in message and cause in message


def test_r_order_of_axes_is_warned_of(tmp_path):
    assert "axis_order" in warning_codes(loo(save(tmp_path / "a.npy", log_lik().swapaxes(0, 1))))


def test_a_temporary_folder_that_is_missing_is_named(tmp_path):
    (path,) = stan_files(tmp_path, log_lik(1))
    assert "set TMPDIR" in refusal("loo", path, env=ON_DISK | {"TMPDIR": str(tmp_path / "no")})


@pytest.mark.parametrize(("warmup", "thin"), [(0, 1), (30, 1), (31, 3)])
def test_stan_chains_without_their_warmup(tmp_path, warmup, thin):
    array = log_lik()
    files = stan_files(tmp_path, array, warmup=warmup, thin=thin)
    model = loo(*files)
    assert (model["name"], model["chains"], model["draws"]) == ("fit", 4, 100)
    assert_criteria_of(model, array)
    assert piped(b"".join(path.read_bytes() for path in files))["pointwise"] == model["pointwise"]


def test_stan_warmup_is_found_by_its_count_or_by_its_mark_alone():
    array = log_lik(1)
    text = stan_csv(array[0], warmup=10)
    assert_criteria_of(piped(text.replace("# Adaptation terminated\n", "").encode()), array)
    assert_criteria_of(piped(text[text.index("lp__") :].replace("nan", "-9").encode()), array)
    rstan = text.replace("num_warmup = ", "warmup=").replace("num_samples = 100", "iter=110")
    assert piped(rstan.encode())["warnings"] == []


@pytest.mark.parametrize("lost", [0, 1, 60])
def test_an_interrupted_chain_is_used_up_to_its_last_whole_row(tmp_path, lost):
    array = log_lik(2)
    files = stan_files(tmp_path, array)
    lines = files[1].read_text().splitlines(keepends=True)[:-12]
    files[1].write_text("".join(lines)[: -lost or None])
    kept = 90 - (lost > 0)
    assert_criteria_of(loo(files[1]), array[1:, :kept])
    model = loo(*files)
    assert {"interrupted_run", "unequal_chains"} <= warning_codes(model)
    assert_criteria_of(model, array.reshape(1, 200, 6)[:, : 100 + kept])


def test_stan_variables_are_chosen_or_joined(tmp_path):
    array = log_lik()
    files = stan_files(tmp_path, array, names=["b.1", "b.2", "ab.1", "a.1", "a.2", "B"])
    assert "--var" in refusal("loo", *files) and "are b, ab, a\n" in refusal("loo", *files)
    assert "did you mean 'ab'" in refusal("loo", *files, "--var", "abb")
    assert_criteria_of(loo(*files, "--var", "b"), array[..., :2])
    assert_criteria_of(loo(*files, "--var", "a,b"), array[..., [3, 4, 0, 1]])


def test_chains_of_different_models_are_refused(tmp_path):
    first = stan_files(tmp_path, log_lik(1), "first")
    wider = stan_files(tmp_path, log_lik(1, n=7), "wider")
    other = stan_files(tmp_path, log_lik(1), "other", model="robust")
    assert "with 7 and 6 observations. Put --vs" in refusal("loo", *first, *wider)
    assert "model robust" in refusal("loo", *first, *other)


def test_variational_draws_lose_their_mean_row_and_are_warned_of():
    array = log_lik(1)[0]
    text = stan_csv(array).replace("= sample", "= variational").replace("# Adaptation", "#")
    model = piped(text.replace("num_samples", "output_samples").encode())
    assert "approximate_draws" in warning_codes(model)
    assert_criteria_of(model, array[1:])


def test_rstan_tells_its_method_by_its_algorithm():
    array = log_lik(1, n=2)[0]
    text = "# stan_version_major=2\n# iter=10000\n# algorithm={}\nlp__,log_lik.1,log_lik.2\n"
    text += rows(np.hstack([np.zeros((100, 1)), array]))
    model = piped(text.format("fullrank").encode())
    assert "approximate_draws" in warning_codes(model)
    assert_criteria_of(model, array[1:])


def test_an_approximation_shows_in_its_columns():
    array = log_lik(1, n=2)[0]
    text = "lp_approx__,lp__,log_lik.1,log_lik.2\n" + rows(np.hstack([array, array]))
    model = piped(text.encode())
    assert "approximate_draws" in warning_codes(model)
    assert_criteria_of(model, array)


@pytest.mark.parametrize("setting", ["method = optimize", "algorithm=LBFGS"])
def test_an_optimisers_steps_are_refused(tmp_path, setting):
    path = tmp_path / "steps.csv"
    path.write_text(f"# stan_version_major=2\n# {setting}\nlp__,log_lik.1\n-3,-2.5\n-2,-1.5\n")
    assert "steps.csv comes from Stan's optimize method" in refusal("loo", path)


def test_generated_quantities_take_after_the_run_they_are_of(tmp_path):
    array = log_lik(1)
    (origin,) = stan_files(tmp_path, array[:, 8:], "the fit", warmup=15, thin=2)
    path = tmp_path / "generated.csv"
    for named, chains in [(origin, 1), ("/moved/the fit_1.csv", 1), ("the fit.csv", 2)]:
        path.write_text(generated_csv(array[0], named, chains))
        model = loo(path)
        assert_criteria_of(model, array[:, 8:])
        assert not {"unknown_origin", "interrupted_run"} & warning_codes(model)
    text = origin.read_text()
    origin.write_text(text.replace("num_samples = 184", "num_samples = 100"))
    assert "unknown_origin" in warning_codes(loo(path))
    origin.write_text(text.replace("= sample", "= variational"))
    assert_criteria_of(loo(path), array[0, 1:])
    assert "approximate_draws" in warning_codes(loo(path))
    origin.write_text(text.replace("= sample", "= optimize"))
    assert "optimize method" in refusal("loo", path)
    origin.unlink()
    assert_criteria_of(loo(path), array)
    assert "unknown_origin" in warning_codes(loo(path))


DRAWS = log_lik(1, 40, 3)[0]
PLAIN, NAMED = rows(DRAWS), "a,b,c\n" + rows(DRAWS)


def numbered(text, first=0, form="{},"):
    return "".join(form.format(i + first) + line for i, line in enumerate(text.splitlines(True)))


def quoted(text):
    return "".join('"' + line.replace(",", '","') + '"\n' for line in text.splitlines())


SAVED_AS = {
    "no header": PLAIN,
    "no last newline": NAMED[:-1],
    "windows": "\ufeff" + NAMED.replace("\n", "\r\n"),
    "old mac": NAMED.replace("\n", "\r"),
    "tabs": NAMED.replace(",", "\t"),
    "aligned": "  " + NAMED.replace(",", "   ").replace("\n", " \n "),
    "blanks": NAMED.replace(",", " , "),
    "decimal commas": NAMED.replace(",", ";").replace(".", ","),
    "quoted": quoted(NAMED),
    "quoted decimal commas": quoted(PLAIN).replace(".", ","),
    "minus signs": NAMED.replace("-", "\u2212"),
    "titles": "Draws of 3 points, run 2\nsep=,\n,,\n" + NAMED,
    "title without header": "My draws,,\n\n" + PLAIN,
    "empty rows and columns": NAMED.replace("\n", ",,\n\n,,,,\n"),
    "numpy comment": "# a b c\n" + PLAIN.replace(",", " "),
    "pandas": ",0,1,2\n" + numbered(PLAIN),
    "row names with bars": ",a,b,c\n" + numbered(PLAIN, form="c1|d{},"),
    "row names with semicolons": ",a,b,c\n" + numbered(PLAIN, form="c1;d{},"),
    "bars": NAMED.replace(",", "|"),
    "pandas without index": "0,1,2\n" + PLAIN,
    "write.csv": '"","V1","V2","V3"\n' + numbered(PLAIN, 1, '"{}",'),
    "write.table": '"V1" "V2" "V3"\n' + numbered(PLAIN.replace(",", " "), 1, '"{}" '),
    "indexed names": "mu,LOG_LIK[1,1],LOG_LIK[2,1],LOG_LIK[3,1]\n" + numbered(PLAIN, 0, "0.{},"),
    "unnamed row numbers": numbered(PLAIN, 1),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_csv_as_people_save_it(form):
    assert_criteria_of(piped(SAVED_AS[form].encode()), DRAWS)


def test_other_encodings_need_their_flag(tmp_path):
    path = tmp_path / "a.csv"
    for encoding in ["utf-16", "cp932"]:
        path.write_text("甲,乙,丙\n" + PLAIN, encoding)
        assert "--encoding" in refusal("loo", path)
        assert loo(path, "--encoding", encoding)["pointwise"]["label"] == ["甲", "乙", "丙"]


def test_an_encoding_leaves_binary_files_alone(tmp_path):
    assert_criteria_of(loo(save(tmp_path / "a.npy", DRAWS), "--encoding", "utf-16"), DRAWS)


def test_labels_cannot_steer_the_terminal():
    done = run("loo", "-", input="a\x1b[2J\n" + rows(-100 * DRAWS[:, :1] ** 2))
    assert "a?[2J" in done.stdout and "a?[2J" in done.stderr
    assert "\x1b" not in done.stdout + done.stderr


def test_a_column_of_chains_is_used():
    array = log_lik(2, 50, 3)
    body = [numbered(rows(chain), 1, f"{c + 1},{{}},") for c, chain in enumerate(array)]
    assert_criteria_of(piped((".chain,.draw,a,b,c\n" + "".join(body)).encode()), array)
    mixed = ".chain,.draw,a,b,c\n" + body[0] + body[1] + body[0]
    assert "line 102: an earlier chain" in refusal("loo", "-", input=mixed)


def test_one_column_with_decimal_commas_is_not_guessed():
    text = rows(DRAWS[:, :1]).replace(".", ",")
    assert "--decimal" in refusal("loo", "-", input=text)
    assert_criteria_of(piped(text.encode(), "--decimal", ","), DRAWS[:, :1])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no draws"),
        ("a,b,c\n", "no draws"),
        ("1,2,3\n4,5\n", "line 2: there are 2 values where 3"),
        (NAMED + "-1.5,-2.5\n" + PLAIN, "line 42: there are 2 values where 3"),
        (NAMED + "-1.5,-2,-3,-4\n", "line 42: there are 4 values where 3"),
        (NAMED + "-1.5,-2", "cut short"),
        ("a,b\n" + PLAIN, "line 2: there are 3 values where 2"),
        ("-1.5,-2.5\n" + PLAIN, "line 2: there are 3 values where 2"),
        (NAMED + "-1.5,,-3\n", "line 42: draw 41, observation 2 (b): the value is missing"),
        ("NA,-2.5,-3\n" + PLAIN, "line 1: draw 1, observation 1: the value is missing"),
        ("-1.5,x,y\n" + PLAIN, "line 1"),
        (NAMED + "-1.5,-2.5x,-3\n", "'-2.5x' is not a number"),
        (NAMED + "Mean,,\n", "line 42"),
        (NAMED + "#DIV/0!,-2,-3\n", "'#DIV/0!' is not a number"),
        ("a,b,c\n" + "(1.5),(2),(3)\n" * 30, "line 2: draw 1, observation 1 (a)"),
        ("a,b,c,note\n" + PLAIN.replace("\n", ",ok\n"), "remove the columns"),
    ],
    ids=range(16),
)
def test_bad_csv_is_refused_with_its_place(text, cause):
    message = refusal("loo", "-", input=text)
    assert "standard input" in message and cause in message


def test_rows_longer_than_a_read_are_joined():
    array = np.round(log_lik(1, 3, 130000)[0], 6)
    model = piped(rows(array).encode())
    np.testing.assert_allclose(model["pointwise"]["p_waic"], array.var(axis=0, ddof=1), atol=1e-12)
