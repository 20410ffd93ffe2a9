"""The CPU time of tokui.loo from Python and from R, against the C call on the same array."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from results import Results, Table, benchmark, figure
from running import BUILD, ROOT, RSCRIPT, measure, sized

CHAINS, DRAWS, REPEATS = 4, 1000, 5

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


def trial(in_c: Path, n: int) -> Iterator[list[str]]:
    folder, random = in_c.parent, np.random.default_rng(1)
    draws = -0.5 * (random.normal(size=n) - random.normal(0, 0.1, (CHAINS, DRAWS, 1))) ** 2
    draws.tofile(folder / "c")
    draws.transpose(2, 0, 1).copy().tofile(folder / "r")
    for language, order, program in (
        ("Python", "c", [sys.executable, "-c", IN_PYTHON]),
        ("R", "r", [RSCRIPT, "-e", IN_R.strip().replace("\n", "; ")]),
    ):
        arguments = (folder / order, CHAINS, DRAWS, n, order)
        times = [
            [float(measure(*each, *arguments).output) for each in ([in_c], program)]
            for _ in range(sized(REPEATS, 1))
        ]
        plain, bound = np.min(times, axis=0)
        yield [f"{n:,}", language, figure(plain, 3), figure(bound, 3), f"{bound / plain:.2f}"]


@benchmark(minutes=0.4)
def bindings() -> Results:
    with tempfile.TemporaryDirectory() as folder:
        in_c = Path(folder) / "bindings"
        flags = ("-O2", "-I", ROOT / "include", "-L", BUILD, f"-Wl,-rpath,{BUILD}", "-ltokui")
        measure("cc", ROOT / "bench" / "bindings.c", *flags, "-o", in_c)
        rows = [row for n in sized([1000, 10_000], [1000]) for row in trial(in_c, n)]
    yield Table(["observations", "from", "seconds in C", "through the binding", "ratio"], rows)
