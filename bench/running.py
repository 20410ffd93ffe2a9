"""Running tokui and other programs, with the time and the memory that they took."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("TOKUI_BUILD", ROOT / "build"))
TOKUI = BUILD / "tokui"
PEERS = Path(os.environ.get("TOKUI_PEERS", Path.home() / ".cache" / "tokui-peers"))
RSCRIPT = PEERS / "bin" / "Rscript"
SHARED = ROOT.parent / "shared"  # published tables that are not shipped
QUICK = "TOKUI_BENCH_QUICK"
MAX_REPEATED_SECONDS = 10

Array = NDArray[np.floating[Any]]
Columns = dict[str, Array]
Value = TypeVar("Value")

# A child's peak memory starts from its parent's, so a small process starts the program.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
cpu, wall = usage.ru_utime + usage.ru_stime, time.perf_counter() - start
print("", cpu, wall, usage.ru_maxrss * 1024 / 1e6, file=sys.stderr)
sys.exit(status != 0)
"""


class Usage(NamedTuple):
    seconds: float  # of CPU
    wall: float
    megabytes: float = 0
    output: str = ""

    @property
    def models(self) -> list[dict[str, Any]]:
        return list(json.loads(self.output)["models"])

    @property
    def warnings(self) -> set[str]:
        return {warning["code"] for model in self.models for warning in model["warnings"]}


def sized(full: Value, quick: Value) -> Value:
    return quick if QUICK in os.environ else full


def measure(*command: object, text: str = "") -> Usage:
    """What a program and its children used, with `text` as its standard input."""
    words = [str(word) for word in command]
    launch = [sys.executable, "-I", "-S", "-c", LAUNCHER, *words]
    done = subprocess.run(launch, input=text, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"failed: {' '.join(words)}\n{done.stdout}{done.stderr}")
    seconds, wall, megabytes = map(float, done.stderr.split()[-3:])
    return Usage(seconds, wall, megabytes, done.stdout)


def timed(work: Callable[[], Value]) -> tuple[Value, Usage]:
    """A call in this process."""
    wall, cpu = time.perf_counter(), time.process_time()
    value = work()
    return value, Usage(time.process_time() - cpu, time.perf_counter() - wall)


def write_csv(path: Path, table: Columns, digits: int = 10) -> Path:
    values = np.column_stack(list(table.values()))
    np.savetxt(path, values, f"%.{digits}g", ",", header=",".join(table), comments="")
    return path


def tokui(command: str, data: Path | Columns, *arguments: object) -> Usage:
    """On one thread."""
    with tempfile.TemporaryDirectory() as folder:
        path = data if isinstance(data, Path) else write_csv(Path(folder) / "data.csv", data)
        return measure(TOKUI, command, path, *arguments, "--threads", 1, "--json", "--quiet")


def median_run(run: Callable[[int], Usage]) -> Usage:
    """Of three seeds, or of the first alone if it is long."""
    runs = [run(1)]
    if runs[0].seconds < sized(MAX_REPEATED_SECONDS, 0):
        runs += [run(2), run(3)]
    return sorted(runs)[len(runs) // 2]


def typical(command: str, data: Path | Columns, *arguments: object) -> Usage:
    return median_run(lambda seed: tokui(command, data, *arguments, "--seed", seed))


def typical_in_r(*arguments: object) -> float:
    """The seconds that an R program prints first, which leave out its start."""

    def run(_: int) -> Usage:
        usage = measure(RSCRIPT, *arguments)
        return usage._replace(seconds=float(usage.output.split()[0]))

    return median_run(run).seconds


def table_from_r(expression: str, path: Path) -> Path:
    measure(RSCRIPT, "-e", f"write.csv({expression}, '{path}', row.names = FALSE, quote = FALSE)")
    return path


def columns(letter: str, matrix: Array) -> Columns:
    return {f"{letter}{j + 1}": matrix[:, j] for j in range(matrix.shape[1])}
