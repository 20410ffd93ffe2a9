"""tokui's evidence() beside bridgesampling, in R on one thread, on the same draws of known F.

It needs bench/install-peers and a finished build of tokui_static. "value" has the R function that
bridgesampling has, and "gradient" has its gradient too. The ratio is of squared error times CPU.

python3 bench/evidence.py [MODEL:DIM ...]
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from running import ROOT, TOKUI

PEERS = os.environ.get("TOKUI_PEERS", str(Path.home() / ".cache" / "tokui-peers"))
# By dimension: the runs with a gradient, and of those the runs of the other two. A dense posterior
# without a gradient takes minutes a run from 400 dimensions, and a third of an hour at 800.
RUNS = {10: (100, 100), 50: (100, 60), 100: (100, 60), 200: (60, 30), 400: (40, 12), 800: (30, 6)}
FEWER_BY_VALUE = {("regression", 200): 10, ("regression", 400): 1, ("regression", 800): 0}
HEADER = "model       dim  tool           runs nulls     bias    rmse  covered  CPU (s)     ratio"
TOOLS = ("bridgesampling", "value", "gradient")


def in_peers(*command: object, library: str) -> str:
    settings = {"R_LIBS": library, "TOKUI_BUILD": str(TOKUI.parent), "OPENBLAS_NUM_THREADS": "1"}
    words = ["micromamba", "run", "-p", PEERS, *map(str, command)]
    done = subprocess.run(words, env={**os.environ, **settings}, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(done.stderr)
    return done.stdout


def report(model: str, dim: int, library: str) -> None:
    script = ROOT / "bench" / "evidence.R"
    by_value = FEWER_BY_VALUE.get((model, dim), RUNS[dim][1])
    output = in_peers("Rscript", script, model, dim, *RUNS[dim], by_value, library=library)
    lines = [line.replace("NA", "nan").split(",") for line in output.splitlines()]
    costs = []
    for tool in (tool for tool in TOOLS if tool != "value" or by_value):
        error, stated, seconds = np.array([line[1:] for line in lines if line[0] == tool], float).T
        squares = np.nanmean(error**2)
        costs.append(squares * seconds.mean())
        print(
            f"{model:<11}{dim:4}  {tool:<15}{len(error):4}{np.isnan(error).sum():6}"
            f"{np.nanmean(error):+9.3f}{np.sqrt(squares):8.3f}"
            f"{np.mean(abs(error) < 1.96 * stated):9.0%}{seconds.mean():9.2f}"
            f"{costs[0] / costs[-1]:10.3g}",
            flush=True,
        )


def main() -> None:
    cases = sys.argv[1:] or [f"{m}:{dim}" for m in ("hierarchy", "regression") for dim in RUNS]
    with tempfile.TemporaryDirectory() as library:
        in_peers(
            "R",
            "CMD",
            "INSTALL",
            "--preclean",
            "--clean",
            "-l",
            library,
            ROOT / "r",
            library=library,
        )
        print(HEADER)
        for case in cases:
            model, dim = case.split(":")
            report(model, int(dim), library)


if __name__ == "__main__":
    main()
