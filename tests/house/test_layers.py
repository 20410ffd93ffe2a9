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
    assert Path("tokui") in order.static_order()


def test_the_command_uses_only_public_headers():
    """Suggestions of a nearest name are inline, and the command has its own platform layer."""
    for path, name in includes(ROOT / "cli"):
        inside = name.split("/")[0] in LAYERS
        assert not inside or name == "base/suggest.h" or name.startswith("platform/"), path


def test_only_the_platform_layer_knows_the_system():
    particular = re.compile(
        r"#include <(sys/|unistd|fcntl|dlfcn|pthread|sched|signal|time|x?locale|wchar|windows)"
        r"|_WIN32|__APPLE__|__linux__|\b(fopen|rename|remove|tmpfile)\("
    )
    for path in [*(ROOT / "src").rglob("*.[ch]*"), *(ROOT / "cli").glob("*.[ch]")]:
        assert "platform" in path.parts or not particular.search(path.read_text()), path


def test_no_two_types_or_functions_share_a_name():
    headers = "".join(path.read_text() for path in (ROOT / "src").rglob("*.h"))
    types = re.findall(r"^typedef (?:struct|enum|union) (tk_\w+) {", headers, re.MULTILINE)
    functions = re.findall(r"^(?!typedef)\w[\w *]*[ *](tk_\w+)\(", headers, re.MULTILINE)
    for names in types, functions:
        assert [name for name, count in Counter(names).items() if count > 1] == []
