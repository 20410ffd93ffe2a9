"""`tokui loo` beside ArviZ, R's loo and readers of CSV, and its memory on large files."""

import os
import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
from results import Headline, Results, Table, benchmark, fastest, figure, saving
from running import RSCRIPT, TOKUI, Array, Usage, measure, sized, timed

CHAINS, DRAWS, N = 4, 1000, 10_000
ROUNDS = 3
Work = Callable[[], Usage]

R_LOO = (
    "path <- commandArgs(TRUE)[1]; x <- matrix(readBin(path, 0, file.size(path) / 8), 4000);"
    "invisible(loadNamespace('loo')); took <- system.time(loo::loo(x, r_eff = 1, cores = 1));"
    "cat(took[1] + took[2])"
)


def log_lik(n: int) -> Array:
    """A regression on 20 predictors under AR(1) draws: chain by draw by observation."""
    random = np.random.default_rng(0)
    slopes = random.normal(size=(CHAINS, DRAWS, 20))
    for draw in range(1, DRAWS):
        slopes[:, draw] = 0.5 * slopes[:, draw - 1] + np.sqrt(0.75) * slopes[:, draw]
    residuals = random.normal(size=n) - 0.03 * slopes @ random.normal(size=(20, n))
    return np.asarray(-0.5 * residuals**2 - 0.9189385332046727)


def call(function: Callable[[], object], repeats: int = 3) -> Usage:
    return min(timed(function)[1] for _ in range(repeats))


def command(*arguments: object, threads: int = 1, repeats: int = 5) -> Usage:
    words = (TOKUI, "loo", "--json", "--quiet", "--threads", threads, *arguments)
    return min(measure(*words) for _ in range(repeats))


def in_turns(works: dict[str, Work]) -> dict[str, Usage]:
    """Each one's least CPU time. Taking turns lets them all meet the same load on the machine."""
    rounds = [{label: work() for label, work in works.items()} for _ in range(sized(ROUNDS, 1))]
    return {label: min(own[label] for own in rounds) for label in works}


def with_avx2(work: Work) -> Usage:
    with mock.patch.dict(os.environ, TOKUI_SIMD="avx2"):
        return work()


@benchmark(minutes=1, alone=True)
def loo() -> Results:
    import arviz
    import tokui

    warnings.simplefilter("ignore", tokui.TokuiWarning)
    n = sized(N, 100)
    array = log_lik(n)
    matrix = array.reshape(-1, n)
    data = arviz.from_dict({"posterior": {"m": array[..., 0]}, "log_likelihood": {"y": array}})
    layouts = {
        "in C order": matrix,
        "in Fortran order": np.asfortranarray(matrix),
        "with r_eff from four chains": array,
    }
    works: dict[str, Work] = {"ArviZ": partial(call, partial(arviz.loo, data, reff=1.0), 1)}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for layout, values in layouts.items():
            np.save(folder / f"{layout}.npy", values)
            works[f"array {layout}"] = partial(call, partial(tokui.loo, values, threads=1))
            works[f"`.npy` {layout}"] = partial(command, folder / f"{layout}.npy")
        plain = [label for label in works if label.endswith("order")]
        for label in "array in C order", "`.npy` in C order":
            works[f"{label}, with `TOKUI_SIMD=avx2`"] = partial(with_avx2, works[label])
        two, read = (
            "`.npy` in C order on two threads, by the clock",
            "one read of the matrix, by NumPy's `max`",
        )
        works[two] = partial(command, folder / "in C order.npy", threads=2)
        works[read] = partial(call, matrix.max)
        seconds = {
            label: u.wall if label == two else u.seconds for label, u in in_turns(works).items()
        }
        matrix.T.tofile(folder / "columns.bin")
        in_r = float(measure(RSCRIPT, "-e", R_LOO, folder / "columns.bin").output)
    peers = {"R's loo": in_r, "ArviZ": seconds.pop("ArviZ")}
    peer, one_read = fastest(peers), seconds.pop(read)
    rows = [[label, figure(own), ""] for label, own in peers.items()]
    rows += [
        [f"tokui, {label}", figure(own), saving(peers[peer] / own)]
        for label, own in seconds.items()
    ]
    size = f"{CHAINS * DRAWS:,} draws × {n:,} observations"
    yield Table([size, "seconds", f"against {peer}"], [*rows, [read, figure(one_read), ""]])
    yield Headline(
        f"PSIS-LOO of {size}", peer, saving(*(peers[peer] / seconds[label] for label in plain))
    )


def write_stan(path: Path, chain: Array, digits: int, copies: int = 1) -> None:
    """Each row holds the chain's observations `copies` times over."""
    with path.open("w") as file:
        names = ",".join(f"log_lik.{i + 1}" for i in range(chain.shape[1] * copies))
        file.write(f"# stan_version_major = 2\nlp__,{names}\n")
        for row in chain:
            file.write("-1" + (f",%.{digits}g" * len(row) % tuple(row)) * copies + "\n")


@benchmark(minutes=1)
def stan_csv() -> Results:
    import pandas
    import polars

    chain, rows = log_lik(sized(N, 100))[0], []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "chain.csv"
        readers = {
            "pandas": partial(pandas.read_csv, path, comment="#"),
            "pandas with `low_memory=False`": partial(
                pandas.read_csv, path, comment="#", low_memory=False
            ),
            "polars": partial(polars.read_csv, path, comment_prefix="#"),
        }
        works: dict[str, Work] = {"tokui": partial(command, path)}
        works |= {label: partial(call, reader, 1) for label, reader in readers.items()}
        for digits in (6, 8, 17):
            write_stan(path, chain, digits)
            seconds = {label: usage.seconds for label, usage in in_turns(works).items()}
            peer = fastest({label: seconds[label] for label in readers})
            against = f"{saving(seconds[peer] / seconds['tokui'])} than {peer}"
            rows.append(
                [digits, *map(figure, [path.stat().st_size / 1e6, *seconds.values()]), against]
            )
    yield Table(["digits", "MB", *works, "against the fastest"], rows)


def write_large_npy(path: Path, matrix: Array, copies: int, by_column: bool) -> None:
    shape = (len(matrix), matrix.shape[1] * copies)
    with path.open("wb") as file:
        header = {"descr": "<f8", "fortran_order": by_column, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)  # type: ignore[no-untyped-call]
        for piece in [matrix.T] * copies if by_column else (np.tile(r, copies) for r in matrix):
            file.write(piece.tobytes())


def consume(label: str, paths: list[Path], elpd: float) -> list[str]:
    """Checks the answer for the files, and deletes them."""
    size = sum(path.stat().st_size for path in paths) / 1e9
    usage = command(*paths, "--r-eff", 1, repeats=1)
    for path in paths:
        path.unlink()
    if abs(usage.models[0]["elpd_loo"] / elpd - 1) > 1e-6:
        sys.exit(f"elpd_loo of the {label} is not that of its pieces")
    return [label, *map(figure, (size, usage.seconds, usage.wall, usage.megabytes))]


@benchmark(minutes=1.2)
def large_files() -> Results:
    array, rows = log_lik(250), []
    matrix = array.reshape(CHAINS * DRAWS, -1)
    npy_copies, csv_copies = sized((1000, 720), (2, 2))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "large.npy"
        np.save(path, matrix)
        elpd = command(path, repeats=1).models[0]["elpd_loo"]
        for order in ("C", "Fortran"):
            write_large_npy(path, matrix, npy_copies, order == "Fortran")
            rows.append(consume(f"`.npy` in {order} order", [path], npy_copies * elpd))
        paths = [Path(folder) / f"large_{chain}.csv" for chain in range(CHAINS)]
        for chain, own in enumerate(paths):
            write_stan(own, array[chain], 8, csv_copies)
        rows.append(consume("Stan CSV, four chains", paths, csv_copies * elpd))
    yield Table(["input", "GB", "seconds", "by the clock", "peak MB"], rows)
