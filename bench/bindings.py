"""The CPU time of tokui.loo from Python and from R, against the C call on the same array.

Run it after `make`, with NumPy and R at hand. Each language runs in turn on one thread, and the
least of its times counts. It fails if a binding adds more than 20%.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("TOKUI_BUILD", ROOT / "build"))
CHAINS, DRAWS, LIMIT = 4, 1000, 1.2

IN_PYTHON = """
import sys, time, numpy, tokui
draws = numpy.fromfile(sys.argv[1]).reshape([int(word) for word in sys.argv[2:5]])
tokui.loo(draws, threads=1)
start = time.process_time()
tokui.loo(draws, threads=1)
print(time.process_time() - start)
"""
IN_R = """
words <- commandArgs(TRUE); shape <- as.integer(words[c(3, 2, 4)])
draws <- array(readBin(words[1], 0, prod(shape)), shape)
invisible(tokui::loo(draws, threads = 1))
cat(sum(system.time(tokui::loo(draws, threads = 1))[1:2]))
"""


def run(folder: Path, *command: object) -> str:
    environment = {
        **os.environ,
        **{"PYTHONPATH": ROOT / "python", "TOKUI_LIBRARY": BUILD / "libtokui.so"},
        **{"R_LIBS": folder, "TOKUI_BUILD": BUILD, "LD_LIBRARY_PATH": BUILD},
        "OPENBLAS_NUM_THREADS": "1",
    }
    text_environment = {key: str(value) for key, value in environment.items()}
    done = subprocess.run(
        list(map(str, command)), env=text_environment, capture_output=True, text=True
    )
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{done.stderr}")
    return done.stdout


def measure(folder: Path, n: int, repeats: int) -> bool:
    random = np.random.default_rng(1)
    draws = -0.5 * (random.normal(size=n) - random.normal(0, 0.1, (CHAINS, DRAWS, 1))) ** 2
    draws.tofile(folder / "c")
    draws.transpose(2, 0, 1).copy().tofile(folder / "r")
    met = True
    for language, order, program in (
        ("Python", "c", [sys.executable, "-c", IN_PYTHON]),
        ("R", "r", ["Rscript", "-e", IN_R.strip().replace("\n", "; ")]),
    ):
        arguments = (folder / order, CHAINS, DRAWS, n, order)
        times = [
            [float(run(folder, *each, *arguments)) for each in ([folder / "bindings"], program)]
            for _ in range(repeats)
        ]
        in_c, bound = np.min(times, axis=0)
        print(f"{n:>6}  {language:<8}{in_c:>8.3f}{bound:>10.3f}{bound / in_c:>8.2f}", flush=True)
        met &= bool(bound <= LIMIT * in_c)
    return met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--n", type=int, nargs="+", default=[1000, 10000], help="observations")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        flags = ("-O2", "-I", ROOT / "include", "-L", BUILD, "-ltokui", "-o", folder / "bindings")
        run(folder, "cc", ROOT / "bench/bindings.c", *flags)
        run(folder, "cmake", "--build", BUILD, "--target", "tokui_static")
        run(folder, "R", "CMD", "INSTALL", "--preclean", "--clean", "-l", folder, ROOT / "r")
        print(f"{CHAINS} chains of {DRAWS} draws\n     n  from       C (s)  from (s)   ratio")
        met = [measure(folder, n, options.repeats) for n in options.n]
    sys.exit(0 if all(met) else f"a binding took more than {LIMIT} times the C call")


if __name__ == "__main__":
    main()
