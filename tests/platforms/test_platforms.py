"""The builds of packaging/platforms. Those that can run here pass tests/installed."""

import os
import re
import subprocess
import sys

from support.program import BUILD, ROOT

PLATFORMS = BUILD / "platforms"
TOOLS = PLATFORMS / "tools"
INSTALLED = ["-m", "unittest", "discover", "-s", ROOT / "tests/installed"]


def shell(*command, **variables):
    """The output of a command that must succeed."""
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(
        list(map(str, command)),
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def build(target):
    shell(ROOT / "packaging/platforms/build", target, PLATFORMS, PYTHON=sys.executable)
    return PLATFORMS / target


def assert_ran(output, most_skipped):
    skipped = re.search(r"^OK(?: \(skipped=(\d+)\))?\s*$", output, re.M)[1]
    assert int(re.search(r"Ran (\d+) tests", output)[1]) >= 12 and int(skipped or 0) <= most_skipped


def test_the_windows_wheel_installs_and_works_under_wine(tmp_path):
    (wheel,) = (build("windows") / "dist").glob("tokui-*-py3-none-win_amd64.whl")
    python = ["wine", TOOLS / "windows/python/python.exe"]
    wine = {
        "WINEPREFIX": tmp_path,
        "WINEDEBUG": "-all",
        # No downloads and no debugger; and for NumPy, the C runtime that came with Python.
        "WINEDLLOVERRIDES": "mscoree,mshtml,winedbg.exe=;ucrtbase=n,b",
        "LC_ALL": "C.UTF-8",
    }
    try:
        shell(*python, "-m", "ensurepip", **wine)
        shell(*python, "-m", "pip", "install", "--no-index", "--no-deps", "-I", wheel, **wine)
        assert_ran(shell(*python, *INSTALLED, TOKUI_WITHOUT_FLINT=1, **wine), most_skipped=0)
    finally:
        subprocess.run(["wineserver", "-k"], env=os.environ | {"WINEPREFIX": wine["WINEPREFIX"]})


def test_the_library_and_the_command_link_for_macos():
    folder = build("macos")
    assert "Mach-O 64-bit arm64 executable" in shell("file", folder / "tokui")
    library = shell("file", "-L", folder / "libtokui.dylib")
    assert "Mach-O 64-bit arm64 dynamically linked shared library" in library


def test_a_recent_gcc_builds_what_works():
    folder = build("gcc")
    places = {"TOKUI_COMMAND": folder / "tokui", "TOKUI_LIBRARY": folder / "libtokui.so"}
    assert_ran(shell(sys.executable, *INSTALLED, PYTHONPATH=ROOT / "python", **places), 1)


def test_the_workflows_pass_actionlint():
    shell(ROOT / "packaging/platforms/prepare", "gcc", TOOLS)
    workflows = list(ROOT.glob(".github/workflows/*.yml"))
    assert workflows and shell(TOOLS / "gcc/bin/actionlint", *workflows) == ""
