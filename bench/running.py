"""Running tokui on a table, with the CPU time and the memory that it took."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[1]
TOKUI = Path(os.environ.get("TOKUI_BUILD", ROOT / "build")) / "tokui"
Array = NDArray[np.floating[Any]]


class Outcome(NamedTuple):
    models: list[dict[str, Any]]
    seconds: float
    megabytes: float


def tokui(command: str, data: Path | dict[str, Array], *arguments: object) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        if isinstance(data, dict):
            path, table = Path(folder) / "data.csv", np.column_stack(list(data.values()))
            np.savetxt(path, table, "%.10g", ",", header=",".join(data), comments="")
            data = path
        words = [str(word) for word in (TOKUI, command, data, *arguments, "--json", "--quiet")]
        with subprocess.Popen(words, stdout=subprocess.PIPE) as process:
            assert process.stdout is not None
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"failed: {' '.join(words)}")
    seconds = usage.ru_utime + usage.ru_stime
    return Outcome(json.loads(output)["models"], seconds, usage.ru_maxrss / 1024)


def columns(letter: str, matrix: Array) -> dict[str, Array]:
    return {f"{letter}{j + 1}": matrix[:, j] for j in range(matrix.shape[1])}
