"""Processor time of `tokui rlct`: on the known problems, and on growing models up to a time limit.

Every answer is checked: a model's against the catalogue, which the engine does not consult.
"""

import argparse
import csv
import json
import resource
import statistics
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests" / "rlct"))
from ideals import matrix_product, vandermonde  # noqa: E402

# For each size, the ideal and the catalogue's spec; and the sizes to try.
Ladder = tuple[Callable[[int], tuple[str, str]], list[int]]


def linear(widths: list[int], truth: int = 0) -> tuple[str, str]:
    spec = f"deep_linear(widths={'x'.join(map(str, widths))}, true_rank={truth})"
    return matrix_product(widths, truth), spec


LADDERS: dict[str, Ladder] = {
    "reduced-rank": (lambda n: linear([n] * 3), [3, 6, 12, 20, 24, 28]),
    "half-rank": (lambda n: linear([n] * 3, n // 2), [3, 6, 12, 20, 24, 28]),
    "three-layers": (lambda n: linear([n] * 4), [2, 3, 4, 5, 6]),
    "tanh": (lambda n: (vandermonde(n), f"network(hidden={n})"), [4, 5, 6, 7, 8, 9]),
}


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def rlct(program: Path, *arguments: str, text: str = "") -> tuple[dict[str, Any], float]:
    before = children_seconds()
    command = [str(program), "rlct", "--json", "--quiet", *arguments]
    done = subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(done.stdout), children_seconds() - before


def time_known_problems(program: Path) -> None:
    times = {}
    with open(ROOT / "tests" / "fixtures" / "thresholds.tsv", encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            subject = ["--ideal", "-"] if row["kind"] == "ideal" else ["-"]
            runs = [
                rlct(program, *subject, "--prior", row["prior"], text=row["expression"])
                for _ in range(5)
            ]
            result = runs[0][0]
            if (result["lambda"], result["multiplicity"]) != (row["lambda"], int(row["m"])):
                sys.exit(f"{row['id']} is not right")
            times[row["id"]] = 1000 * statistics.median(seconds for _, seconds in runs)
            print(f"{row['id']}  {row['lambda']:>5}, {row['m']}  {times[row['id']]:6.1f} ms")
    print(
        f"{len(times)} problems: {sum(times.values()):.0f} ms in all, "
        f"median {statistics.median(times.values()):.1f} ms, most {max(times.values()):.1f} ms"
    )


def climb(program: Path, ladder: Ladder, limit: float) -> None:
    make, sizes = ladder
    for size in sizes:
        ideal, spec = make(size)
        result, seconds = rlct(program, "--ideal", "-", "--time-limit", str(limit), text=ideal)
        if not result["exact"]:
            print(f"{spec}: {result['lower']} to {result['upper']} after {seconds:.0f} s")
            return
        known, _ = rlct(program, "--family", spec)
        if any(result[key] != known[key] for key in ("lambda", "multiplicity")):
            sys.exit(f"{spec} is not right")
        print(
            f"{spec}: {result['lambda']}, {result['multiplicity']} in {seconds:.2f} s", flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"known, {', '.join(LADDERS)} (all)")
    parser.add_argument("--program", type=Path, default=ROOT / "build" / "tokui")
    parser.add_argument("--limit", type=float, default=60, help="seconds for one problem")
    options = parser.parse_args()
    for part in options.parts or ["known", *LADDERS]:
        if part == "known":
            time_known_problems(options.program)
        elif part in LADDERS:
            climb(options.program, LADDERS[part], options.limit)
        else:
            parser.error(f"there is no part {part}")


if __name__ == "__main__":
    main()
