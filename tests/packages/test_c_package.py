"""cmake --install and the Debian package, with the C example of docs/install.md."""

import json
import re

import pytest
from support.packages import SEED, SPEC, main_job, shell, with_examples
from support.program import BUILD, ROOT, run
from support.python import examples_in

COMMANDS = re.findall(r"^  ([a-z]+)  ", run("--help").stdout, re.M)


def options_of(command):
    return re.findall(r"^  (--[a-z-]+) ", run(command, "--help").stdout, re.M)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = with_examples(tmp_path_factory.mktemp("c"))
    shell("cmake", "--install", BUILD, "--prefix", folder / "first", cwd=folder)
    (folder / "first").rename(folder / "usr")  # an installation can be moved
    (folder / "rank.c").write_text(examples_in("install.md", "c")[0])
    (folder / "CMakeLists.txt").write_text(examples_in("install.md", "cmake")[0])
    return folder


def check_example(program, folder, **environment):
    output = shell(program, "examples/galaxies.csv", SPEC, cwd=folder, **environment)
    found = [float(line.split()[-1]) for line in output.splitlines()]
    assert found == [model["free_energy"] for model in main_job()["models"]]


@pytest.mark.parametrize("static", [False, True])
def test_a_program_builds_with_pkg_config(folder, static):
    query = ("pkg-config", "--cflags", "--libs", *["--static"] * static, "tokui")
    files = next(folder.glob("usr/lib*/**/pkgconfig"))
    flags = shell(*query, cwd=folder, PKG_CONFIG_PATH=files).split()
    flags = ["-l:libtokui.a" if static and flag == "-ltokui" else flag for flag in flags]
    shell("cc", "-std=c11", "-Wall", "-Werror", "rank.c", *flags, "-o", "rank", cwd=folder)
    assert ("[libtokui.so.0]" in shell("readelf", "-d", "rank", cwd=folder)) != static
    check_example("./rank", folder, LD_LIBRARY_PATH=files.parent)


def test_a_program_builds_with_cmake(folder):
    shell("cmake", "-S", ".", "-B", "build", f"-DCMAKE_PREFIX_PATH={folder}/usr", cwd=folder)
    shell("cmake", "--build", "build", cwd=folder)
    check_example("build/rank", folder)


def test_each_header_stands_alone_in_c_plus_plus(folder):
    headers = sorted(folder.glob("usr/include/tokui/*.h"))
    assert [h.name for h in headers] == sorted(h.name for h in ROOT.glob("include/tokui/*.h"))
    shell("c++", "-fsyntax-only", "-Iusr/include", "-xc++", *headers, cwd=folder)


def test_the_manual_has_every_option_and_no_fault(folder):
    page = ("groff", "-man", "-ww", "-Tutf8", "-P-cbou", "usr/share/man/man1/tokui.1")
    text = shell("sh", "-c", '"$@" 2>&1', "-", *page, cwd=folder)
    assert "troff:" not in text
    sections = dict(re.findall(r"^TOKUI ([A-Z]+)\n(.*?)(?=^\S)", text, re.M | re.S))
    assert list(sections) == [command.upper() for command in COMMANDS]
    for command in COMMANDS:
        listed = re.findall(r"^ {7}(--[a-z-]+)", sections[command.upper()], re.M)
        assert set(options_of(command)) <= set(listed)


def test_bash_completes_commands_and_options(folder):
    def complete(*words):
        script = (
            'source usr/share/bash-completion/completions/tokui; COMP_WORDS=("$@"); '
            'COMP_CWORD=$(($# - 1)); _tokui "$1" "${@: -1}"; echo "${COMPREPLY[@]}"'
        )
        return shell("bash", "-c", script, "-", "usr/bin/tokui", *words, cwd=folder).split()

    assert complete("") == [*COMMANDS, "--help", "--version"]
    assert complete("fit", "data.csv", "--") == options_of("fit")
    assert complete("loo", "--r-") == ["--r-eff"]
    assert complete("loo", "fi") == []


def test_the_debian_package_runs_the_main_job(tmp_path):
    shell("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", ".", cwd=with_examples(tmp_path))
    (package,) = tmp_path.glob("tokui_*.deb")
    needs = shell("dpkg-deb", "--field", package, "Depends", "Recommends", cwd=tmp_path)
    assert all(name in needs for name in ("libsleef", "libflint", "libnetcdf"))
    assert "-dev" not in needs
    shell("dpkg-deb", "--extract", package, ".", cwd=tmp_path)
    command = ("usr/bin/tokui", "compare", "examples/galaxies.csv", SPEC, "--seed", SEED, "--json")
    assert json.loads(shell(*command, cwd=tmp_path)) == main_job()
    assert "5/12" in shell("usr/bin/tokui", "rlct", "(x^2 - y^3)^2", cwd=tmp_path)
