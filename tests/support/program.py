"""Running the built program, and finding the files that tests read."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TOKUI_BUILD", ROOT / "build"))
TOKUI = BUILD / "tokui"
EXAMPLES = ROOT / "examples"
FIXTURES = ROOT / "tests" / "fixtures"


def run(*arguments, status=0, **options):
    """Runs tokui and checks its exit status."""
    done = subprocess.run(
        [TOKUI, *map(str, arguments)], capture_output=True, encoding="utf-8", **options
    )
    assert done.returncode == status, done.stderr
    return done


def run_json(*arguments, **options):
    return json.loads(run(*arguments, "--json", **options).stdout)


def refusal(*arguments, status=1, **options):
    """The message of a run that must fail and print no result."""
    done = run(*arguments, status=status, **options)
    assert done.stdout == ""
    return done.stderr


def warning_codes(model):
    return {warning["code"] for warning in model["warnings"]}


def shared(relative):
    """A file that the project may not ship, from a folder `shared` beside the checkout."""
    path = ROOT.parent / "shared" / relative
    if not path.exists():
        pytest.skip(f"no ../shared/{relative}")
    return path
