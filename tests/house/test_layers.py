"""The folders depend one way, in the order of docs/architecture.md."""

import graphlib
import re
from collections import Counter
from pathlib import Path

from support.program import ROOT

LAYERS = re.findall(r"^\| `src/(\w+)/`", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)


def includes(folder):
    for path in folder.rglob("*.[ch]"):
        for name in re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE):
            yield path, name


def test_each_folder_uses_only_those_above_it():
    assert sorted(LAYERS) == sorted(path.name for path in (ROOT / "src").iterdir())
    for place, layer in enumerate(LAYERS):
        for path, name in includes(ROOT / "src" / layer):
            assert name.split("/")[0] in ["tokui", *LAYERS[: place + 1]], (path, name)


def test_no_folders_use_each_other():
    order = graphlib.TopologicalSorter()
    for path, name in includes(ROOT / "src"):
        user, used = path.parent.relative_to(ROOT / "src"), Path(name).parent
        if user != used:
            order.add(user, used)
    assert next(order.static_order()) == Path("tokui")


def test_the_command_uses_only_public_headers():
    """Suggestions of a nearest name are inline, and so no part of the library."""
    for path, name in includes(ROOT / "cli"):
        assert "src/" not in name or name.endswith("/suggest.h"), path


def test_no_two_types_or_functions_share_a_name():
    headers = "".join(path.read_text() for path in (ROOT / "src").rglob("*.h"))
    types = re.findall(r"^typedef (?:struct|enum|union) (tk_\w+) {", headers, re.MULTILINE)
    functions = re.findall(r"^(?!typedef)\w[\w *]*[ *](tk_\w+)\(", headers, re.MULTILINE)
    for names in types, functions:
        assert [name for name, count in Counter(names).items() if count > 1] == []
