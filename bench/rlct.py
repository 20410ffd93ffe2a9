"""`tokui rlct` on the known problems, and on growing models up to a time limit.

Every answer is checked: a model's against the catalogue, which the engine does not consult.
"""

import csv
import json
import resource
import statistics
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from results import Results, Table, benchmark, figure
from running import BUILD, ROOT, TOKUI, measure, sized

sys.path.insert(0, str(ROOT / "tests" / "rlct"))
from fibres import (  # noqa: E402
    Fibre,
    factor_model,
    latent_class,
    linear_network,
    mixture,
    tanh_network,
)
from ideals import matrix_product, vandermonde  # noqa: E402

DEFAULT_LIMIT, MINUTE = 10, 60
Problem = tuple[str | Fibre, str]  # an ideal at a point or all its zeros, and the catalogue's spec


class Series(NamedTuple):
    make: Callable[[int], Problem]
    sizes: list[int]
    limit: float = DEFAULT_LIMIT


def linear_spec(widths: list[int], truth: int) -> str:
    return f"deep_linear(widths={'x'.join(map(str, widths))}, true_rank={truth})"


def linear(widths: list[int], truth: int = 0) -> Problem:
    return matrix_product(widths, truth), linear_spec(widths, truth)


def dense_linear(widths: list[int], truth: int) -> Problem:
    return linear_network(widths, truth, dense=True), linear_spec(widths, truth)


LOCAL = {
    "reduced rank, n × n × n, truth 0": Series(lambda n: linear([n] * 3), [3, 12, 24, 28], MINUTE),
    "the same, true rank n/2": Series(lambda n: linear([n] * 3, n // 2), [3, 12, 20, 24, 28]),
    "three linear layers of width n": Series(lambda n: linear([n] * 4), [2, 3, 4, 5, 6]),
    "n tanh units, truth 0": Series(
        lambda n: (vandermonde(n), f"network(hidden={n})"), [4, 6, 8, 9], MINUTE
    ),
}
GLOBAL = {
    "reduced rank, n × n × n, a dense truth of rank n/2": Series(
        lambda n: dense_linear([n] * 3, n // 2), [5, 8, 10, 12]
    ),
    "three linear layers of width n, a dense truth of rank 2": Series(
        lambda n: dense_linear([n] * 4, 2), [3, 4, 5, 6]
    ),
    "n tanh units for one": Series(
        lambda n: (tanh_network(n, 1), f"network(hidden={n}, true_hidden=1)"), [2, 3, 4]
    ),
    "n normal components for three": Series(
        lambda n: (mixture(n, 3), f"mixture(k={n}, true_k=3, sd=1)"), [4, 7]
    ),
    "two latent classes for one, of n items": Series(
        lambda n: (latent_class([2] * n, 2, 1), f"latent_class(items={n}, k=2)"), [3, 7]
    ),
    "two factors for one, of n variables": Series(
        lambda n: (factor_model(n, 2, 1), f"factor(variables={n}, k=2, true_k=1)"), [6, 10]
    ),
}


def ask(*arguments: object, text: str = "") -> tuple[dict[str, Any], float]:
    usage = measure(TOKUI, "rlct", "--json", "--quiet", *arguments, text=text)
    return json.loads(usage.output), usage.seconds


def known_problems() -> Table:
    times = []
    with open(ROOT / "tests" / "fixtures" / "thresholds.tsv", encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            subject = ["--ideal", "-"] if row["kind"] == "ideal" else ["-"]
            runs = [
                ask(*subject, "--prior", row["prior"], text=row["expression"])
                for _ in range(sized(5, 1))
            ]
            result = runs[0][0]
            if (result["lambda"], result["multiplicity"]) != (row["lambda"], int(row["m"])):
                sys.exit(f"{row['id']} is not right")
            times.append(1000 * statistics.median(seconds for _, seconds in runs))
    cells = [len(times), figure(statistics.median(times)), figure(max(times))]
    return Table(["known problems, all exact", "median ms", "most ms"], [cells])


def solve(subject: str | Fibre, limit: float) -> tuple[tuple[str, int] | None, float]:
    """The exact pair, if one is found, and the CPU seconds."""
    if isinstance(subject, str):
        result, seconds = ask("--ideal", "-", "--time-limit", limit, text=subject)
        return (result["lambda"], result["multiplicity"]) if result["exact"] else None, seconds
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    found = subject.solve(BUILD / "tests" / "least_driver", seconds=limit)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    value, multiplicity = found.upper
    if value is None or found.lower != found.upper:
        return None, seconds
    return (str(value - subject.ties), multiplicity), seconds


def grow(series: Series) -> list[object]:
    """The limit, the sizes that were solved, and the first that was not."""
    solved, unsolved, limit = [], "", sized(series.limit, 0.2)
    for size in series.sizes:
        subject, spec = series.make(size)
        pair, seconds = solve(subject, limit)
        if pair is None:
            unsolved = f"n = {size}, after {figure(seconds)} s"
            break
        known, _ = ask("--family", spec)
        if known["exact"] and pair != (known["lambda"], known["multiplicity"]):
            sys.exit(f"{spec} is not right")
        solved.append(f"n = {size} in {figure(seconds)} s")
    return [f"{limit} s", "; ".join(solved), unsolved]


def growing(models: dict[str, Series]) -> Table:
    rows = [[label, *grow(series)] for label, series in models.items()]
    return Table(["model", "limit", "solved", "bounds only"], rows)


@benchmark(minutes=3.7)
def rlct() -> Results:
    yield known_problems()
    yield growing(LOCAL)


@benchmark(minutes=0.7)
def rlct_global() -> Results:
    yield growing(GLOBAL)
