"""Times `tokui loo` beside ArviZ, R's loo and pandas, in one run.

    bench/install-peers
    ~/.cache/tokui-peers/bin/python bench/loo.py [speed] [csv] [memory]

On a file, tokui is timed as a whole process; on an array, it and the peers are timed over their one
call. `memory` writes files of 8 GB into TMPDIR, one at a time.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple
from unittest import mock

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import numpy as np  # noqa: E402
from numpy.typing import NDArray  # noqa: E402

TOKUI = Path(os.environ.get("TOKUI_BUILD", Path(__file__).parents[1] / "build")) / "tokui"
CHAINS, DRAWS, N = 4, 1000, 10_000
Array = NDArray[np.float64]

R_LOO = """
x <- matrix(readBin(commandArgs(TRUE)[1], "double", 4e7), 4000)
took <- system.time(fit <- loo::loo(x, r_eff = 1, cores = 1))
cat(took[3], took[1] + took[2], format(fit$estimates[1, 1], digits = 17))
"""


class Timing(NamedTuple):
    wall: float
    cpu: float


def log_lik(n: int) -> Array:
    """A regression on 20 predictors under AR(1) draws: chain by draw by observation."""
    random = np.random.default_rng(0)
    slopes = random.normal(size=(CHAINS, DRAWS, 20))
    for draw in range(1, DRAWS):
        slopes[:, draw] = 0.5 * slopes[:, draw - 1] + np.sqrt(0.75) * slopes[:, draw]
    residuals = random.normal(size=n) - 0.03 * slopes @ random.normal(size=(20, n))
    return np.asarray(-0.5 * residuals**2 - 0.9189385332046727)


def best_of(repeats: int, work: Callable[[], object]) -> Timing:
    timings = []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        timings.append(Timing(time.perf_counter() - wall, time.process_time() - cpu))
    return min(timings)


def run_tokui(*arguments: object) -> tuple[Timing, float, float]:
    """The time, the peak resident memory in MB, and elpd_loo."""
    command = [str(word) for word in (TOKUI, "loo", "--json", "--quiet", *arguments)]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    timing = Timing(time.perf_counter() - start, usage.ru_utime + usage.ru_stime)
    return timing, usage.ru_maxrss * 1024 / 1e6, json.loads(output)["models"][0]["elpd_loo"]


def time_tokui(*arguments: object) -> Timing:
    return min(run_tokui(*arguments)[0] for _ in range(9))


def show(label: str, timing: Timing, remark: str = "") -> None:
    print(f"{label:<44}{timing.wall:8.3f} s wall{timing.cpu:8.3f} s CPU  {remark}", flush=True)


def time_r(folder: Path, matrix: Array) -> None:
    matrix.T.tofile(folder / "columns.bin")
    rscript = Path(sys.executable).with_name("Rscript")
    output = subprocess.check_output([rscript, "-e", R_LOO, folder / "columns.bin"])
    wall, cpu, elpd = map(float, output.split())
    show("R loo", Timing(wall, cpu), f"elpd_loo {elpd:.6f}")


def in_turns(works: dict[str, Callable[[], Timing]], rounds: int) -> dict[str, Timing]:
    """Each one's least CPU time. Taking turns lets them all meet the same load on the machine."""
    timings = [[work() for work in works.values()] for _ in range(rounds)]
    each = zip(works, zip(*timings, strict=True), strict=True)
    return {label: min(own, key=lambda timing: timing.cpu) for label, own in each}


def with_kernels(simd: str, work: Callable[[], Timing]) -> Timing:
    with mock.patch.dict(os.environ, TOKUI_SIMD=simd):
        return work()


def speed(folder: Path) -> None:
    import arviz

    os.environ["TOKUI_LIBRARY"] = str(TOKUI.with_name("libtokui.so"))
    sys.path.insert(0, str(Path(__file__).parents[1] / "python"))
    import tokui

    warnings.simplefilter("ignore", tokui.TokuiWarning)
    array = log_lik(N)
    matrix = array.reshape(-1, N)
    data = arviz.from_dict({"posterior": {"m": array[..., 0]}, "log_likelihood": {"y": array}})
    layouts = {"C order": matrix, "Fortran order": np.asfortranarray(matrix), "4 chains": array}
    works: dict[str, Callable[[], Timing]] = {}
    works["ArviZ"] = partial(best_of, 1, partial(arviz.loo, data, reff=1.0))
    for name, values in layouts.items():
        np.save(folder / f"{name}.npy", values)
        works[f"array, {name}"] = partial(best_of, 3, partial(tokui.loo, values, threads=1))
        works[f".npy, {name}"] = partial(time_tokui, folder / f"{name}.npy", "--threads", 1)
    for label in ("array, C order", ".npy, C order"):
        works[f"{label}, TOKUI_SIMD=avx2"] = partial(with_kernels, "avx2", works[label])
    works[".npy, C order, two threads"] = partial(
        time_tokui, folder / "C order.npy", "--threads", 2
    )
    works["one read of the matrix (NumPy's max)"] = partial(best_of, 3, matrix.max)
    timings = in_turns(works, rounds=5)
    print(f"ArviZ {arviz.__version__}; our elpd_loo is {tokui.loo(matrix).elpd_loo:.6f}")
    time_r(folder, matrix)
    for label, timing in timings.items():
        show(label, timing, f"{timings['ArviZ'].cpu / timing.cpu:.0f} x ArviZ")


def write_stan(path: Path, chain: Array, digits: int, copies: int = 1) -> None:
    """Each row holds the chain's observations `copies` times over."""
    with path.open("w") as file:
        names = ",".join(f"log_lik.{i + 1}" for i in range(chain.shape[1] * copies))
        file.write(f"# stan_version_major = 2\nlp__,{names}\n")
        for row in chain:
            file.write("-1" + (f",%.{digits}g" * len(row) % tuple(row)) * copies + "\n")


def csv(folder: Path) -> None:
    import pandas

    chain, path = log_lik(N)[0], folder / "chain.csv"
    for digits in (6, 8, 17):
        write_stan(path, chain, digits)
        default = best_of(3, lambda: pandas.read_csv(path, comment="#"))
        tuned = best_of(3, lambda: pandas.read_csv(path, comment="#", low_memory=False))
        ours = time_tokui(path, "--threads", 1)
        show(f"pandas.read_csv, {path.stat().st_size / 1e6:.0f} MB, {digits} digits", default)
        show("  with low_memory=False", tuned)
        remark = f"{default.wall / ours.wall:.1f} x and {tuned.wall / ours.wall:.1f} x pandas"
        show("  tokui on one thread, criteria included", ours, remark)


def write_large_npy(path: Path, matrix: Array, copies: int, by_column: bool) -> None:
    shape = (len(matrix), matrix.shape[1] * copies)
    with path.open("wb") as file:
        header = {"descr": "<f8", "fortran_order": by_column, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)  # type: ignore[no-untyped-call]
        for piece in [matrix.T] * copies if by_column else (np.tile(r, copies) for r in matrix):
            file.write(piece.tobytes())


def show_memory(label: str, paths: list[Path], want: float) -> None:
    size = sum(path.stat().st_size for path in paths) / 1e9
    timing, peak, elpd = run_tokui(*paths, "--r-eff", 1)
    show(f"{label}, {size:.1f} GB", timing, f"{peak:.0f} MB, elpd_loo off by {elpd / want - 1:.0e}")
    for path in paths:
        path.unlink()


def memory(folder: Path) -> None:
    """A child's peak memory counts its parent's too, so this goes first and keeps little."""
    array, path = log_lik(250), folder / "large.npy"
    matrix = array.reshape(CHAINS * DRAWS, -1)
    np.save(path, matrix)
    elpd = run_tokui(path)[2]
    for order in ("C", "Fortran"):
        write_large_npy(path, matrix, 1000, order == "Fortran")
        show_memory(f".npy in {order} order", [path], 1000 * elpd)
    paths = [folder / f"large_{chain}.csv" for chain in range(CHAINS)]
    for chain in range(CHAINS):
        write_stan(paths[chain], array[chain], 8, 720)
    show_memory("Stan CSV", paths, 720 * elpd)


if __name__ == "__main__":
    parts = {"memory": memory, "speed": speed, "csv": csv}
    wanted = sys.argv[1:] or ["speed", "csv"]
    if not set(wanted) <= set(parts):
        sys.exit(__doc__)
    for name, part in parts.items():
        if name in wanted:
            with tempfile.TemporaryDirectory() as scratch:
                part(Path(scratch))
