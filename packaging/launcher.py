#!/usr/bin/env python
"""The wheel's `tokui` command. It finds the package without importing it, and so NumPy."""

import os
import sys
from importlib.util import find_spec

package = find_spec("tokui")
for folder in (package and package.submodule_search_locations) or []:
    program = os.path.join(folder, "lib", "tokui")
    if os.path.exists(program):
        os.execv(program, [program, *sys.argv[1:]])
sys.exit("tokui: the program is missing from the Python package; install it again")
