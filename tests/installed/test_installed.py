"""What any installation must do, on any system. It goes through each part of src/platform.

It needs only the installed package: python -m unittest discover -s tests/installed
TOKUI_COMMAND names the program, if it is not beside this Python.
"""

import datetime
import json
import locale
import os
import shutil
import subprocess
import sysconfig
import tempfile
import unittest
import warnings
from pathlib import Path

import numpy as np
import tokui

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples"
COMMAND = os.environ.get("TOKUI_COMMAND") or Path(sysconfig.get_path("scripts"), "tokui")
BRIEF = ["--iterations", 50, "--warmup", 50, "--budget", 50]


def run(*arguments, status=0, given=b"", **variables):
    command = [str(word) for word in (COMMAND, *arguments)]
    done = subprocess.run(command, capture_output=True, input=given, env=os.environ | variables)
    assert done.returncode == status, done.stderr.decode(errors="replace")
    return (done.stderr if status else done.stdout).decode()


def run_json(*arguments, **options):
    return json.loads(run(*arguments, "--json", **options))


def line_free_energy(x, y):
    """Of linear(y ~ x, prior_sd=2, noise_sd=0.5), whose responses are jointly normal."""
    design = np.column_stack([np.ones(len(x)), x])
    covariance = 4 * design @ design.T + np.eye(len(x)) / 4
    return (np.linalg.slogdet(2 * np.pi * covariance)[1] + y @ np.linalg.solve(covariance, y)) / 2


class Installed(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(suffix=" größe 特異"))
        self.addCleanup(shutil.rmtree, self.folder)
        warnings.simplefilter("ignore", tokui.TokuiWarning)

    def assert_free_energy(self, model, truth, truth_error=0.0):
        self.assertLess(model["mcse_free_energy"], 0.1)
        error = np.hypot(model["mcse_free_energy"], truth_error)
        self.assertAlmostEqual(model["free_energy"], truth, delta=4 * error)

    def test_the_galaxies_have_the_free_energies_of_a_particle_filter(self):
        spec = "mixture(velocity, k=1:3, mean=20, kappa=0.1, shape=3, scale=20)"
        models = run_json("compare", EXAMPLES / "galaxies.csv", spec)["models"]
        for model, truth in zip(models, [246.3681, 233.1296, 226.8605], strict=True):
            self.assert_free_energy(model, truth, 0.002)

    def test_the_bytes_do_not_depend_on_the_threads(self):
        command = ["compare", EXAMPLES / "reactions.csv", "reaction ~ days + (1 | subject)", *BRIEF]
        texts = {run(*command, "--json", "--threads", threads) for threads in (1, 3)}
        self.assertEqual(len(texts), 1)

    def test_encodings_dates_and_standard_input(self):
        days = [datetime.date(1969, 12, 26) + datetime.timedelta(3 * i) for i in range(5)]
        y = np.array([0.5, -0.25, 1.5, 0.75, 2])
        rows = [f"{d.year}年{d.month}月{d.day}日,{v}\r\n" for d, v in zip(days, y, strict=True)]
        text = ("日付,値\r\n" + "".join(rows)).encode("cp932")
        path = self.folder / "データ.csv"
        path.write_bytes(text)
        x = [(day - datetime.date(1970, 1, 1)).days for day in days]
        plain = "日付,値\n" + "".join(f"{a},{b}\n" for a, b in zip(x, y, strict=True))
        spec = "linear(値 ~ 日付, prior_sd=2, noise_sd=0.5)"
        (want,) = run_json("compare", "-", spec, given=plain.encode())["models"]
        self.assert_free_energy(want, line_free_energy(x, y))
        for name in path, "-":
            (model,) = run_json("compare", name, spec, "--encoding", "cp932", given=text)["models"]
            self.assertEqual(model["free_energy"], want["free_energy"])

    def test_wide_characters_keep_a_table_in_line(self):
        path = self.folder / "d.csv"
        path.write_text("y,身長,abcd\n1,2,1\n2,1,5\n4,5,2\n3,3,3\n7,4,9\n", encoding="utf-8")
        lines = run("fit", path, "y ~ 身長 + abcd").splitlines()
        wide, plain = (next(s for s in lines if s.startswith(name)) for name in ("身長", "abcd"))
        self.assertEqual(wide.index(".") + 2, plain.index("."))

    def test_outputs_replace_old_ones_and_leave_nothing_else(self):
        saved, page, plots = (self.folder / name for name in ("é.fit", "é.html", "図"))
        cars = EXAMPLES / "cars.csv"
        outputs = ["--save", saved, "--report", page, "--plots", plots]
        for spec in "dist ~ 1", "dist ~ speed":
            direct = run("fit", cars, spec, *outputs, "--predict", cars, "--format", "csv")
        self.assertEqual(run("predict", saved, cars, "--format", "csv"), direct)
        self.assertEqual(set(self.folder.iterdir()), {saved, page, plots})
        self.assertTrue(list(plots.glob("*.svg")))
        self.assertNotIn(b"\r", page.read_bytes())

    def test_an_input_is_not_overwritten_and_a_missing_one_is_named(self):
        path = shutil.copy(EXAMPLES / "cars.csv", self.folder)
        alias = self.folder / ".." / self.folder.name / "cars.csv"
        self.assertIn("cars.csv", run("fit", path, "dist ~ speed", "--draws", alias, status=2))
        self.assertEqual(Path(path).read_bytes(), (EXAMPLES / "cars.csv").read_bytes())
        self.assertIn("無.csv: No such file", run("fit", self.folder / "無.csv", "y ~ x", status=1))

    def test_a_stopped_experiment_goes_on(self):
        path, partial = self.folder / "r.csv", self.folder / "r.csv.partial"
        command = ["simulate", "--truth", "linear(y ~ x)", "--n", 20, "--repeats", 3, "--csv", path]
        run(*command)
        whole = path.read_bytes()
        path.unlink()
        partial.write_bytes(whole[:-40])
        run(*command)
        self.assertEqual(path.read_bytes(), whole)
        self.assertFalse(partial.exists())

    def test_draws_are_the_same_mapped_and_on_disk(self):
        draws = -np.random.default_rng(1).gamma(2, 0.1, size=(400, 30))
        np.save(self.folder / "d.npy", draws)
        header = ",".join(f"log_lik.{i + 1}" for i in range(30))
        np.savetxt(self.folder / "d.csv", draws, delimiter=",", header=header, comments="")
        want = np.log(np.exp(draws).mean(0)).sum()
        for name in "d.npy", "d.csv":
            for megabytes in "0", "100":
                variables = {"TOKUI_MEMORY_MB": megabytes, "TMPDIR": str(self.folder)}
                (model,) = run_json("loo", self.folder / name, **variables)["models"]
                self.assertAlmostEqual(model["lppd"], want, places=9)
        self.assertEqual(len(list(self.folder.iterdir())), 2)

    def test_a_fit_that_was_saved_on_linux_predicts_alike(self):
        fits = ROOT / "tests/release/0.2.0/stored/fits"
        for name in "groups", "clusters", "survival":
            want = json.loads((fits / f"{name}.json").read_text(encoding="utf-8"))["predictions"]
            got = run_json("predict", fits / f"{name}.fit", fits / f"{name}.csv")["predictions"]
            for old, new in zip(want, got, strict=True):
                self.assertAlmostEqual(new["log_density"], old["log_density"], places=6)

    def test_python_gives_the_closed_form_in_a_locale_with_decimal_commas(self):
        self.addCleanup(locale.setlocale, locale.LC_ALL, locale.setlocale(locale.LC_ALL))
        try:
            locale.setlocale(locale.LC_ALL, "German_Germany" if os.name == "nt" else "de_DE.UTF-8")
        except locale.Error:
            self.skipTest("there is no German locale")
        x, y = np.random.default_rng(2).normal(size=(2, 12))
        result = tokui.compare({"x": x, "y": y}, "linear(y ~ x, prior_sd=2, noise_sd=0.5)")
        (model,) = result.to_dict()["models"]
        self.assert_free_energy(model, line_free_energy(x, y))
        self.assertIn(f"{model['free_energy']:.2f}", str(result))
        self.assertEqual(locale.localeconv()["decimal_point"], ",")

    def test_python_finds_the_evidence_of_a_function(self):
        draws = np.random.default_rng(3).normal(size=(2, 500, 3))
        result = tokui.evidence(draws, lambda w: -(w @ w) / 2, progress=lambda done: None)
        (model,) = result.to_dict()["models"]
        self.assert_free_energy(model, -1.5 * np.log(2 * np.pi))

    def test_the_cusp_has_its_threshold(self):
        if os.environ.get("TOKUI_WITHOUT_FLINT"):
            self.assertIn("FLINT", run("rlct", "(x^2 - y^3)^2", status=1))
        else:
            self.assertEqual(str(tokui.rlct("(x^2 - y^3)^2").lambda_), "5/12")
