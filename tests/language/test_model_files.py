"""Model files as people save and call them."""

import re

import numpy as np
import pytest
from support.program import EXAMPLES, ROOT, refusal, run_json
from support.tables import read_draws

SCHOOLS = EXAMPLES / "eight_schools.csv"
QUICK = ("--chains", 2, "--warmup", 100, "--iterations", 100, "--budget", 100, "--quiet")


def fit(folder, content, spec="m.model", data=SCHOOLS):
    (folder / "m.model").write_bytes(content)
    return run_json("fit", data, spec, *QUICK, cwd=folder)["models"][0]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b"\n", b"\r").rstrip(),
        lambda text: text.replace(b" ", "\u00a0".encode()),
        lambda text: b"\t\n\n".join(reversed(text.splitlines())),
    ],
)
def test_the_way_of_saving_does_not_matter(tmp_path, save):
    text = b"const s = 5  # scale\nparam mu ~ normal(0, s)\ny ~ normal(mu, sigma)\n"
    assert fit(tmp_path, save(text)) == fit(tmp_path, text)


def test_every_element_is_written_under_its_own_index(tmp_path):
    (tmp_path / "m.model").write_text(
        "param b[2] ~ normal([10, 20], 0.01)\na = append_row(0, b)\n"
        "param L[3, 3] ~ lkj_corr_cholesky(2)\ny ~ normal(a[1], 10)"
    )
    (model,) = run_json("fit", SCHOOLS, "m.model", *QUICK, "--draws", "o.csv", cwd=tmp_path)[
        "models"
    ]
    draws = read_draws(tmp_path / "o.csv")
    assert [draws[f"a.{i}"].mean() for i in (1, 2, 3)] == pytest.approx([0, 10, 20], abs=0.01)
    factor = np.array([[draws[f"L.{i}.{j}"] for j in (1, 2, 3)] for i in (1, 2, 3)])
    assert np.all(factor[np.triu_indices(3, 1)] == 0)
    np.testing.assert_allclose((factor**2).sum(1), 1)
    first = next(each for each in model["parameters"] if each["name"] == "a[1]")
    assert (first["mean"], first["sd"], first["rhat"]) == (0, 0, None)


@pytest.mark.parametrize("given", ["R=0.3", "R=[0.3, 0.3]", "R=[[1, 0.3], [0.3, 1]]"])
def test_a_truth_is_given_with_or_without_its_constant_elements(tmp_path, given):
    (tmp_path / "m.model").write_text("param R[2, 2] ~ lkj_corr(2)\ny ~ normal(R[2, 1], 1)")
    small = ["--n", 5, "--repeats", 2, "--no-ladder", "--iterations", 50]
    found = run_json("simulate", "--truth", "m.model", "--at", given, *small, cwd=tmp_path)
    values = [each["value"] for each in found["truth"]["parameters"]]
    assert values == pytest.approx([1, 0.3, 0.3, 1])


def test_a_written_density_may_leave_out_its_column(tmp_path):
    model = fit(tmp_path, b"param b ~ normal(0, 1)\ny ~ log_density(-b^2)")
    (b,) = model["parameters"]
    assert abs(b["sd"] - 17**-0.5) < 4 * b["mcse_sd"]


def test_options_override_const_lines(tmp_path):
    text = b"const scale = 5\nparam mu ~ normal(0, scale)\ny ~ normal(mu, sigma)\n"
    assert fit(tmp_path, text, "m.model(scale=0.01)")["parameters"][0]["sd"] < 0.02
    assert "did you mean 'scale'?" in refusal("fit", SCHOOLS, "m.model(sclae=1)", cwd=tmp_path)
    assert "takes a number" in refusal("fit", SCHOOLS, "m.model(scale=wide)", cwd=tmp_path)


def test_a_model_without_parameters_has_an_exact_free_energy(tmp_path):
    (tmp_path / "data.csv").write_text("y\n1\n0\n1\n")
    (tmp_path / "m.model").write_text("y ~ bernoulli(0.5)")
    (result,) = run_json("compare", "data.csv", "m.model", cwd=tmp_path)["models"]
    assert result["free_energy"] == pytest.approx(3 * 0.6931471805599453, abs=1e-9)


def test_errors_name_the_file_and_the_line(tmp_path):
    (tmp_path / "m.model").write_text("param mu ~ normal(0, 5)\ny ~ normal(mu, sigam)\n")
    message = refusal("fit", SCHOOLS, "m.model", cwd=tmp_path)
    assert "m.model, line 2, column 16" in message
    assert "did you mean 'sigma'?\n    y ~ normal(mu, sigam)\n                   ^" in message
    (tmp_path / "m.model").write_text("param mu ~ normal(0, 5)\ny ~ poisson_log(mu)\n")
    assert "line 4, column 'y': poisson_log needs" in refusal(
        "fit", SCHOOLS, "m.model", cwd=tmp_path
    )
    (tmp_path / "m.model").write_bytes(b"# caf\xe9")
    assert "save it as UTF-8" in refusal("fit", SCHOOLS, "m.model", cwd=tmp_path)
    assert "cannot open" in refusal("fit", SCHOOLS, "absent.model", cwd=tmp_path)


def test_missing_cells_are_dropped_only_where_the_model_reads_them(tmp_path):
    (tmp_path / "data.csv").write_text("y,g,note\n1,a,\n2,,x\n,b,x\n4,b,\n5,a,x\n")
    (tmp_path / "m.model").write_text("param m[g] ~ normal(0, 9)\ny ~ normal(m[g], 1)")
    assert "--drop-missing" in refusal("fit", "data.csv", "m.model", cwd=tmp_path)
    assert run_json("fit", "data.csv", "m.model", "--drop-missing", *QUICK, cwd=tmp_path)["n"] == 3


MANUAL = re.findall(r"```stan\n(.*?)```", (ROOT / "docs" / "language.md").read_text(), re.DOTALL)


@pytest.mark.parametrize("text", MANUAL, ids=range(len(MANUAL)))
def test_the_manuals_models_run(tmp_path, text):
    rows = ["y,y2,x,x1,x2,x3,group,count,trials,rating,school,sigma"]
    rows += [
        f"{1 + i % 7 / 3},{i % 5},{i % 11 / 5},{i % 2},{i % 3},{i % 13},{'abc'[i % 3]},{i % 4},9,"
        f"{1 + i % 4},{i % 8},2"
        for i in range(30)
    ]
    (tmp_path / "data.csv").write_text("\n".join(rows))
    assert fit(tmp_path, text.encode(), data="data.csv")["elpd_loo"] < 0


def test_a_model_file_gives_the_same_numbers_from_any_folder():
    arguments = ["fit", EXAMPLES / "eight_schools.csv", "--budget", 50, "--iterations", 50]
    (near,) = run_json(*arguments, "schools.model", cwd=EXAMPLES)["models"]
    (far,) = run_json(*arguments, EXAMPLES / "schools.model")["models"]
    assert near["parameters"] == far["parameters"]
