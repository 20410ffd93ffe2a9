"""A full disk, a closed pipe and Ctrl-C leave each output whole, or as it was."""

import os
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest
from support.cramped import with_room_for
from support.program import EXAMPLES, TOKUI, refusal, run

CARS = EXAMPLES / "cars.csv"
LINE = "linear(dist ~ speed)"
COMMANDS = {
    "compare": ["compare", CARS, LINE, "linear(dist ~ 1)"],
    "fit": ["fit", CARS, LINE, "--iterations", "50", "--warmup", "50", "--quiet"],
    "loo": ["loo", "draws.npy", "--quiet"],
    "rlct": ["rlct", "x^2*y^2 + y^6"],
    "simulate": ["simulate", "--preset", "polynomial", "--repeats", "3", "--n", "30", "--quiet"],
    "kl": ["kl", "normal(0, 1)", "normal(1, 2)"],
    "help": ["compare", "--help"],
    "version": ["--version"],
}
OUTPUTS = [
    ("compare", "--report", "out/page.html", "page.html"),
    ("compare", "--plots", "out", "criteria.svg"),
    ("fit", "--report", "out/page.html", "page.html"),
    ("fit", "--draws", "out/draws.csv", "draws.csv"),
    ("fit", "--draws", "out/draws_{}.csv", "draws_1.csv"),
    ("loo", "--report", "out/page.html", "page.html"),
    ("rlct", "--report", "out/page.html", "page.html"),
    ("rlct", "--svg", "out/polygon.svg", "polygon.svg"),
    ("simulate", "--report", "out/page.html", "page.html"),
    ("simulate", "--data", "out/data.csv", "data.csv"),
]


@pytest.fixture(autouse=True)
def out(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("draws.npy", np.random.default_rng(1).normal(-1, 0.1, size=(200, 5)))
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.is_file()}


def run_into(stream, command):
    return subprocess.run([TOKUI, *command], stdout=stream, stderr=subprocess.PIPE, text=True)


@pytest.mark.parametrize("command", COMMANDS)
def test_standard_output_is_full_or_closed(command):
    with open("/dev/full", "w") as full:
        done = run_into(full, COMMANDS[command])
    assert done.returncode == 1
    assert "No space left" in done.stderr

    reader, writer = os.pipe()
    os.close(reader)
    done = run_into(writer, COMMANDS[command])
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, "")


@pytest.mark.parametrize("command, option, path, name", OUTPUTS)
def test_a_disk_that_fills_leaves_the_earlier_file(out, command, option, path, name):
    (out / name).write_text("earlier")
    done = run(*COMMANDS[command], option, path, status=1, **with_room_for(200))
    assert "cannot write out/" in done.stderr
    assert contents(out) == {name: "earlier"}
    run(*COMMANDS[command], option, path)
    assert len(contents(out)[name]) > 200


def test_chains_appear_together_or_not_at_all(out):
    (out / "run_1.csv").write_text("earlier")
    (out / "run_3.csv").mkdir()
    done = run(*COMMANDS["fit"], "--draws", "out/run_{}.csv", status=1)
    assert "cannot write out/run_3.csv" in done.stderr
    assert contents(out) == {"run_1.csv": "earlier"}


@pytest.mark.parametrize("signals", [[signal.SIGINT], [signal.SIGINT, signal.SIGTERM]])
def test_ctrl_c_while_writing(out, signals):
    """The second chain goes to a pipe that nobody drains, so the run waits there."""
    os.mkfifo(out / "run_2.csv")
    reader = os.open(out / "run_2.csv", os.O_RDONLY | os.O_NONBLOCK)
    with subprocess.Popen([TOKUI, "fit", CARS, LINE, "--draws", "out/run_{}.csv"]) as process:
        while not list(out.glob("run_1_config*")) and process.poll() is None:
            time.sleep(0.01)
        for number in signals:
            process.send_signal(number)
        os.set_blocking(reader, True)
        while process.poll() is None:
            os.read(reader, 1 << 16)
    os.close(reader)
    assert process.returncode in (130, -signal.SIGINT, -signal.SIGTERM)
    assert contents(out) == {}


def test_an_output_never_replaces_an_input(out):
    shutil.copy(CARS, "mine.txt")
    os.symlink("mine.txt", "link")
    for arguments in (
        ["fit", "mine.txt", LINE, "--draws", "./mine.txt"],
        ["fit", "mine.txt", LINE, "--report", "link"],
        ["compare", CARS, LINE, "--test", "mine.txt", "--report", "mine.txt"],
        ["fit", CARS, LINE, "--draws", "out/both", "--report", "out/both"],
    ):
        assert "would overwrite" in refusal(*arguments, status=2)
    assert "named like an input" in refusal("loo", "--report", "draws.npy", CARS)
    assert "takes a path" in refusal("compare", CARS, LINE, "--report", "--json", status=2)
    assert (out.parent / "mine.txt").read_bytes() == CARS.read_bytes()


def test_a_replaced_file_keeps_its_links_and_permissions(out):
    (out / "page.html").touch(0o600)
    os.symlink("out/page.html", "link.html")
    run(*COMMANDS["compare"], "--report", "link.html")
    assert "<html" in contents(out)["page.html"]
    assert (out / "page.html").stat().st_mode & 0o777 == 0o600


def test_a_page_can_follow_the_text_on_standard_output(out):
    with open(out / "all", "w") as stream:
        run_into(stream, [*COMMANDS["compare"], "--report", "/proc/self/fd/1"])
    text, page = contents(out)["all"].split("<html")
    assert "free energy" in text
    assert "</html>" in page
