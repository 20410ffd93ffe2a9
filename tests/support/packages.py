"""Installing tokui outside the checkout, and the main job that every installation must run."""

import functools
import os
import shutil
import subprocess

from support.program import EXAMPLES, ROOT, run_json
from support.python import build_setting

SPEC, SEED = "mixture(velocity, k=1:2)", 7
# Nothing may lead back to the checkout. With the build's own flags, ccache compiles nothing again.
CLEAN = {
    **{k: v for k, v in os.environ.items() if not k.startswith(("TOKUI_", "PYTHONPATH", "MAKE"))},
    "CMAKE_ARGS": f"-DTOKUI_WERROR={build_setting('TOKUI_WERROR')}",
    "CC": build_setting("CMAKE_C_COMPILER"),
    "CXX": build_setting("CMAKE_CXX_COMPILER"),
    "SKBUILD_BUILD_DIR": "build",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
}


def shell(*command, cwd, **environment):
    """The output of a command that must succeed."""
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env={**CLEAN, **{key: str(value) for key, value in environment.items()}},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def with_examples(folder):
    shutil.copytree(EXAMPLES, folder / "examples")
    return folder


@functools.cache
def main_job():
    """What the checkout's program finds."""
    return run_json("compare", "examples/galaxies.csv", SPEC, "--seed", SEED, cwd=ROOT)
