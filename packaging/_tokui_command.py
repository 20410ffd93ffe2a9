"""The wheel's `tokui` command. It finds the package without importing it, and so NumPy."""

import os
import sys
from importlib.util import find_spec


def run(program: str) -> None:
    command = [program, *sys.argv[1:]]
    if sys.platform == "win32":
        # No program can take another's place there. Ctrl-C reaches both, and is the child's.
        import signal
        import subprocess

        for number in (signal.SIGINT, signal.SIGBREAK):
            signal.signal(number, lambda *_: None)
        sys.exit(subprocess.call(command))
    os.execv(program, command)


def main() -> None:
    package = find_spec("tokui")
    for folder in (package and package.submodule_search_locations) or []:
        program = os.path.join(folder, "lib", "tokui.exe" if sys.platform == "win32" else "tokui")
        if os.path.exists(program):
            run(program)
    sys.exit("tokui: the program is missing from the Python package; install it again")
