"""The checkout's Python package, on the library of the build under test."""

import importlib
import os
import re
import sys

import pytest
from support.program import BUILD, ROOT


def build_setting(name):
    found = re.search(rf"^{name}:\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.M)
    return found[1] if found else ""


# For a child process.
ENVIRONMENT = {
    **os.environ,
    "PYTHONPATH": str(ROOT / "python"),
    "TOKUI_LIBRARY": str(BUILD / "libtokui.so"),
}


def import_tokui():
    if build_setting("TOKUI_SANITIZE"):
        pytest.skip("Python cannot load a sanitized library", allow_module_level=True)
    os.environ["TOKUI_LIBRARY"] = ENVIRONMENT["TOKUI_LIBRARY"]
    sys.path.insert(0, ENVIRONMENT["PYTHONPATH"])
    return importlib.import_module("tokui")


def examples_in(page, language):
    """The code blocks of a page under docs/."""
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.M | re.S)


def without(record, *keys):
    return {key: value for key, value in record.items() if key not in keys}
