"""What a benchmark is: a function that yields tables for the page and headlines for the README."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple


class Table(NamedTuple):
    header: Sequence[object]
    rows: Sequence[Sequence[object]]

    def markdown(self) -> str:
        def line(cells: Sequence[object]) -> str:
            if len(cells) != len(self.header):
                raise ValueError(f"the row {cells} does not fit the header {self.header}")
            return "| " + " | ".join(str(cell).replace("|", r"\|") for cell in cells) + " |"

        return "\n".join(
            [line(self.header), "|---" * len(self.header) + "|", *map(line, self.rows)]
        )


class Headline(NamedTuple):
    work: str
    peer: str
    outcome: str


Results = Iterator[Table | Headline]
Function = Callable[[], Results]


class Benchmark(NamedTuple):
    run: Function
    minutes: float  # of CPU, roughly, so that the longest can start first
    alone: bool  # it reports the time on the clock of several threads


BENCHMARKS: dict[str, Benchmark] = {}


def benchmark(minutes: float, alone: bool = False) -> Callable[[Function], Function]:
    def register(run: Function) -> Function:
        BENCHMARKS[run.__name__.replace("_", "-")] = Benchmark(run, minutes, alone)
        return run

    return register


def fixed(value: float, decimals: int) -> str:
    return f"{round(value, decimals) + 0.0:,.{max(decimals, 0)}f}".replace("-", "−")


def figure(value: float, digits: int = 2) -> str:
    """To so many significant digits, without an exponent."""
    if value == 0 or not math.isfinite(value):
        return f"{value:g}"
    exponent = int(f"{value:.{digits - 1}e}".partition("e")[2])
    return fixed(value, digits - 1 - exponent)


def saving(*ratios: float) -> str:
    """tokui's cost in words, from the peer's over its own. Several ratios give their range."""
    low, high = (
        f"{figure(ratio)} × less" if ratio >= 1 else f"{figure(1 / ratio)} × more"
        for ratio in (min(ratios), max(ratios))
    )
    if low == high:
        return low
    if min(ratios) >= 1:
        return f"{low.split()[0]} to {high}"
    return f"{high.split()[0]} to {low}" if max(ratios) < 1 else f"{low} to {high}"


def fastest(costs: dict[str, float]) -> str:
    return min(costs, key=lambda peer: costs[peer])


def codes(warnings: Iterable[str]) -> str:
    return ", ".join(f"`{code}`" for code in sorted(warnings))
