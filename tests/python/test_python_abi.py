"""The bindings' mirrors of the C API, against the headers and the compiler."""

import ctypes
import inspect
import re
import subprocess

import pytest
from support.program import ROOT, run
from support.python import import_tokui

tokui = import_tokui()
abi = tokui._abi
HEADERS = sorted((ROOT / "include" / "tokui").glob("*.h"))
DECLARATIONS = re.sub(r"/\*.*?\*/", "", "".join(h.read_text("utf-8") for h in HEADERS), flags=re.S)
# Options that the bindings set themselves, or that serve one program alone.
NOT_FOR_USERS = {
    "reserved",
    "reserved_too",
    "size",
    "user",
    "progress",
    "figures",
    "cluster",
    "model_count",
    "n_count",
}
NOT_FOR_USERS |= {"monitor", "partial_results"}
OPTION_STRUCTS = {
    "tokui_options": None,
    "tokui_table_options": None,
    "tokui_rlct_options": tokui.rlct,
    "tokui_experiment": tokui.simulate,
}


def fields_in_header(struct):
    body = re.search(rf"struct {struct} {{(.*?)}}", DECLARATIONS, re.S)[1]
    body = re.sub(r"\(\*(\w+)\)\s*\(.*?\)|\[\d+\]", r"\1", body, flags=re.S)
    return re.findall(r"(\w+)\s*[,;]", body)


def kind_of(ctype):
    return {ctypes.c_double: 1, ctypes.c_int: 2, ctypes.c_char_p: 3}.get(ctype, 0)


def test_structs_and_constants_are_as_the_compiler_has_them(tmp_path):
    claims = []
    for name, struct in abi.STRUCTS.items():
        assert [field for field, _ in struct._fields_] == fields_in_header(name)
        claims.append(f"sizeof({name}) == {ctypes.sizeof(struct)}")
        for field, ctype in struct._fields_:
            member = f"(({name} *)0)->{field}"
            claims.append(f"offsetof({name}, {field}) == {getattr(struct, field).offset}")
            claims.append(f"sizeof {member} == {ctypes.sizeof(ctype)}")
            kinds = "double: 1, int: 2, unsigned: 2, const char *: 3, default: 0"
            claims.append(f"_Generic({member}, {kinds}) == {kind_of(ctype)}")
    claims += [
        f"TOKUI_{name} == {value}" for name, value in vars(abi).items() if type(value) is int
    ]
    source = tmp_path / "claims.c"
    source.write_text(
        "".join(f'#include "{header}"\n' for header in HEADERS)
        + "".join(f'_Static_assert({claim}, "{claim}");\n' for claim in claims)
    )
    command = ["cc", "-std=c11", "-fsyntax-only", "-I", ROOT / "include", source]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def passing_of(declared):
    if "*" in declared or "tokui_writer" in declared:
        return "pointer"
    words = {"double": "d", "size_t": "L", "uint64_t": "L", "unsigned": "I", "void": None}
    return words.get(declared.split()[0], "i")


def passing_of_ctype(ctype):
    code = getattr(ctype, "_type_", None)
    return code if ctype is None or code in ("d", "L", "I", "i") else "pointer"


def test_functions_are_as_the_headers_declare_them():
    for name, signature in abi.FUNCTIONS.items():
        found = re.search(rf"TOKUI_API ([\w *]+?)\s*tokui_{name}\((.*?)\);", DECLARATIONS, re.S)
        declared = [found[1], *(part for part in found[2].split(",") if part != "void")]
        assert list(map(passing_of_ctype, signature)) == list(map(passing_of, declared)), name


def options_in(struct):
    return set(fields_in_header(struct)) - NOT_FOR_USERS


@pytest.mark.parametrize("struct", OPTION_STRUCTS)
def test_python_offers_every_option_of_the_library(struct):
    offered = {
        *inspect.signature(tokui.fit).parameters,
        *inspect.signature(tokui.compare).parameters,
    }
    verb = OPTION_STRUCTS[struct]
    if verb:
        offered = {name.rstrip("_") for name in inspect.signature(verb).parameters}
    assert options_in(struct) <= offered


@pytest.mark.parametrize("struct", OPTION_STRUCTS)
def test_r_offers_every_option_of_the_library(struct):
    stored = re.findall(r"FIELD\((\w+)\)", (ROOT / "r/src/options.c").read_text("utf-8"))
    assert options_in(struct) - {"models", "n"} <= set(stored)
    verbs = "".join(
        (ROOT / f"r/R/{name}.R").read_text("utf-8") for name in ("study", "rlct", "simulate")
    )
    assert options_in(struct) <= set(re.findall(r"\w+", verbs))


def test_bindings_know_every_pointwise_series():
    header = (ROOT / "src/result/result.h").read_text("utf-8")
    keys = set(re.findall(r'X\(POINTWISE_\w+, "(\w+)"', header))
    in_r = re.search(
        r"series_keys <- c\((.*?)\)", (ROOT / "r/R/result.R").read_text("utf-8"), re.S
    )[1]
    assert keys == set(tokui._result._SERIES) == set(re.findall(r"\w+", in_r))


def test_r_knows_every_family():
    listed = set(re.findall(r"^  (\w+)\(", run("compare", "--help").stdout, re.M))
    in_r = re.search(r"families <- c\((.*?)\)", (ROOT / "r/R/spec.R").read_text("utf-8"), re.S)[1]
    assert listed and listed <= set(re.findall(r"\w+", in_r))


def test_versions_agree():
    assert f"\nVersion: {tokui.__version__}\n" in (ROOT / "r" / "DESCRIPTION").read_text("utf-8")
