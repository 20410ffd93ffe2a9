"""What a run gives when criteria are left out, a candidate fails, or it is stopped."""

import json
import os
import pty
import re
import signal
import subprocess

import pytest
from support.hierarchies import CASES, files_of
from support.program import EXAMPLES, TOKUI, refusal, run, run_json, warning_codes
from support.tables import assert_within_error

GALAXIES = EXAMPLES / "galaxies.csv"
KEYS = {
    "prediction": {"elpd_loo", "waic_loss"},
    "evidence": {"free_energy"},
    "theory": {"wbic", "lambda_hat", "bic", "aic"},
}
ENDLESS = ["--precision", 1e-6, "--budget", 1000000]


@pytest.fixture
def candidates(tmp_path):
    return {
        "closed form": [EXAMPLES / "cars.csv", "polynomial(dist ~ speed, degree=1)"],
        "ladder": [GALAXIES, "mixture(velocity, k=2)"],
        "reference": [EXAMPLES / "cars.csv", "poisson(dist ~ speed)", "--route", "reference"],
        "integrated": files_of(CASES["normal crossed"](), tmp_path),
    }


@pytest.mark.parametrize("route", ["closed form", "ladder", "reference", "integrated"])
@pytest.mark.parametrize("wanted", KEYS)
def test_criteria_leave_out_the_rest(candidates, route, wanted):
    (model,) = run_json("compare", *candidates[route], "--criteria", wanted)["models"]
    given = {key for keys in KEYS.values() for key in keys if model.get(key) is not None}
    assert given == KEYS[wanted]


def test_unknown_criteria_are_refused():
    message = refusal("compare", GALAXIES, "mixture(velocity, k=1)", "--criteria", "evidense")
    assert "evidense" in message and "evidence" in message


def test_a_candidate_that_fails_leaves_the_others(tmp_path):
    (tmp_path / "bad.model").write_text("param s ~ uniform(0, 1)\nvelocity ~ uniform(0, s)\n")
    good = "mixture(velocity, k=1)"
    done = run("compare", GALAXIES, tmp_path / "bad.model", good, "--json", status=1)
    result = json.loads(done.stdout)
    failed, finished = result["models"]
    assert "likelihood is zero" in failed["error"] and "likelihood is zero" in done.stderr
    assert failed["free_energy"] is None
    assert "error" not in finished
    assert result["best"]["evidence"] == good
    assert (
        finished["free_energy"] == run_json("compare", GALAXIES, good)["models"][0]["free_energy"]
    )


@pytest.mark.slow
def test_a_time_limit_gives_each_candidate_its_estimates_so_far():
    arguments = ("compare", GALAXIES, "mixture(velocity, k=2:4)")
    stopped = run_json(*arguments, *ENDLESS, "--time-limit", 3, timeout=60)["models"]
    for model, whole in zip(stopped, run_json(*arguments)["models"], strict=True):
        assert "unfinished" in warning_codes(model)
        assert_within_error(model, "free_energy", whole["free_energy"], whole["mcse_free_energy"])


def watch_until(pattern, *arguments):
    """Runs tokui on a terminal, and presses Ctrl-C once its progress shows the pattern."""
    ours, theirs = pty.openpty()
    command = [TOKUI, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=theirs) as process:
        os.close(theirs)
        seen = ""
        try:
            while not re.search(pattern, seen):
                seen += os.read(ours, 1000).decode()
            process.send_signal(signal.SIGINT)
            output = process.communicate(timeout=60)[0]
        finally:
            process.kill()
            os.close(ours)
    assert process.returncode == 130
    return seen, output


def test_ctrl_c_gives_what_is_finished_and_what_is_not():
    specs = ("polynomial(dist ~ speed, degree=1)", "mixture(dist, k=2)")
    arguments = ("compare", EXAMPLES / "cars.csv", *specs, *ENDLESS, "--threads", 1, "--json")
    seen, output = watch_until(
        r"([2-9]|\d\d) s, about .* left +mixture\S+ k=2\): sampl", *arguments
    )
    assert not re.search(r" 0(\.0)?%", seen)
    finished, unfinished = json.loads(output)["models"]
    assert finished["mcse_free_energy"] == 0 and "unfinished" not in warning_codes(finished)
    assert unfinished["mcse_free_energy"] > 0 and "unfinished" in warning_codes(unfinished)
