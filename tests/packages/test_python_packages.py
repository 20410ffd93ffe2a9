"""pip installs the wheel and the git URL into new environments."""

import ctypes
import json
import random
import re
import shutil
import sys
import zipfile

import netCDF4
import pytest
from support.draws import assert_criteria_of, log_lik
from support.packages import SEED, SPEC, main_job, shell, with_examples
from support.program import BUILD, ROOT

# What every Linux has, by the manylinux standard, and Python's own modules.
SYSTEM = re.compile(
    r"(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|z|gcc_s|stdc\+\+))\.so|gconv|lib-dynload"
)


def install(folder, requirement):
    shell(sys.executable, "-m", "venv", "--without-pip", "env", cwd=folder)
    pip = (BUILD / "wheel-tools/bin/python", "-m", "pip", "--python", "env/bin/python")
    shell(*pip, "install", "--no-compile", requirement, cwd=folder)
    return with_examples(folder)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    script = ROOT / "packaging/build-wheel"
    shell(script, BUILD / "wheel-tools", folder, cwd=folder, PYTHON=sys.executable)
    return next(folder.glob("tokui-*-py3-none-manylinux*.whl"))


@pytest.fixture(scope="module")
def from_wheel(tmp_path_factory, wheel):
    return install(tmp_path_factory.mktemp("wheel"), wheel)


@pytest.fixture(scope="module")
def from_git(tmp_path_factory, wheel):
    """A repository of the files as they stand, committed or not."""
    clone = tmp_path_factory.mktemp("repository")
    for name in shell("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, clone / name, follow_symlinks=False)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.org")
    for step in (["init"], ["add", "."], [*author, "commit", "-m", "Test"]):
        shell("git", *step, cwd=clone)
    return install(tmp_path_factory.mktemp("git"), f"git+{clone.as_uri()}")


@pytest.mark.parametrize("source", ["from_wheel", "from_git"])
def test_the_module_and_the_command_run_the_main_job(source, request):
    folder = request.getfixturevalue(source)
    command = ("env/bin/tokui", "compare", "examples/galaxies.csv", SPEC, "--seed", SEED, "--json")
    assert json.loads(shell(*command, cwd=folder)) == main_job()
    script = (
        "import json, tokui; print(tokui.rlct('(x^2 - y^3)^2').lambda_); "
        f"result = tokui.compare('examples/galaxies.csv', {SPEC!r}, seed={SEED}); "
        "print(json.dumps(result.to_dict()))"
    )
    threshold, result = shell("env/bin/python", "-c", script, cwd=folder).splitlines()
    assert (threshold, json.loads(result)) == ("5/12", main_job())


def test_the_wheel_passes_what_every_installation_must(from_wheel):
    tests = ("-m", "unittest", "discover", "-s", ROOT / "tests/installed")
    shell(from_wheel / "env/bin/python", *tests, cwd=from_wheel)


def test_the_wheel_loads_no_library_of_the_system_but_the_standard_ones(from_wheel):
    with netCDF4.Dataset(from_wheel / "fit.nc", "w") as file:
        group = file.createGroup("log_likelihood")
        for name, length in zip(("chain", "draw", "y_dim_0"), log_lik().shape, strict=True):
            group.createDimension(name, length)
        group.createVariable("y", "f8", ("chain", "draw", "y_dim_0"))[:] = log_lik()
    script = (
        "import numpy; maps = lambda: {line.split()[-1] for line in open('/proc/self/maps')}; "
        "before = maps(); "
        "import tokui; tokui.loo('fit.nc'); tokui.rlct('x^2*y^2'); print(*maps() - before)"
    )
    loaded = [
        f for f in shell("env/bin/python", "-c", script, cwd=from_wheel).split() if ".so" in f
    ]
    assert all(any(part in file for file in loaded) for part in ("netcdf", "flint", "sleef"))
    outside = [file for file in loaded if not file.startswith(str(from_wheel))]
    assert [file for file in outside if not SYSTEM.search(file)] == []
    output = shell("env/bin/tokui", "loo", "fit.nc", "--json", "--pointwise", cwd=from_wheel)
    assert_criteria_of(json.loads(output)["models"][0], log_lik())


def test_the_wheel_is_typed_and_has_its_licences(wheel):
    names = "\n".join(zipfile.ZipFile(wheel).namelist())
    for part in ("tokui/py.typed", "licenses/LICENSE", "licenses/libflint", "licenses/libcsv"):
        assert part in names


def test_the_wheel_has_our_own_gf2x_in_place_of_the_gpl_one(from_wheel):
    for path in from_wheel.glob("env/lib/*/site-packages/tokui.libs/libgf2x*"):
        library = ctypes.CDLL(path)
        assert not hasattr(library, "gf2x_mul_r")
        a, b = (random.Random(seed).getrandbits(128) for seed in (1, 2))
        product, two = ctypes.create_string_buffer(32), ctypes.c_ulong(2)
        library.gf2x_mul(product, a.to_bytes(16, "little"), two, b.to_bytes(16, "little"), two)
        # Spread out to a byte a bit, the ordinary product has no carries.
        wide_a, wide_b = (int.from_bytes(bytes(map(int, f"{x:b}")), "big") for x in (a, b))
        digits = (wide_a * wide_b).to_bytes(256, "big")
        assert int.from_bytes(product.raw, "little") == int("".join(str(d % 2) for d in digits), 2)
        return
    pytest.skip("this FLINT does not need gf2x")
