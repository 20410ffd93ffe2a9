"""Writing results between the marks of docs/benchmarks.md and the README."""

import re
from typing import NamedTuple

from results import Headline, Table

MARKED = re.compile(r"^(<!-- bench/run: ([\w-]+) -->\n).*?^(<!-- end -->)$", re.M | re.S)
MISSING = "This has not been measured in the present run."


class Result(NamedTuple):
    tables: list[str]
    headlines: list[Headline]
    seconds: float  # of CPU, for the whole benchmark


def marks(text: str) -> list[str]:
    return [found[2] for found in MARKED.finditer(text)]


def fill(text: str, blocks: dict[str, str]) -> str:
    if unmarked := set(blocks) - set(marks(text)):
        raise ValueError(f"there is no mark for {', '.join(sorted(unmarked))}")
    return MARKED.sub(lambda at: f"{at[1]}\n{blocks.get(at[2], MISSING)}\n\n{at[3]}", text)


def anchor(page: str, name: str) -> str:
    """That of the heading above a mark."""
    above = page[: page.index(f"<!-- bench/run: {name} -->")]
    heading: str = re.findall(r"^#+ (.*)", above, re.M)[-1]
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def filled_page(page: str, setup: dict[str, str], results: dict[str, Result]) -> str:
    def block(name: str, result: Result) -> str:
        took = f"`bench/run {name}` took {result.seconds:,.0f} s of CPU."
        return "\n\n".join([*result.tables, took])

    blocks = {name: block(name, result) for name, result in results.items()}
    if results:
        blocks["setup"] = Table(["", "this run"], list(setup.items())).markdown()
    return fill(page, blocks)


def filled_readme(readme: str, page: str, results: dict[str, Result]) -> str:
    rows = [
        [work, peer, f"[{outcome}](docs/benchmarks.md#{anchor(page, name)})"]
        for name in marks(page)
        if name in results
        for work, peer, outcome in results[name].headlines
    ]
    table = Table(["work", "the fastest peer measured", "tokui's CPU time"], rows)
    return fill(readme, {"headlines": table.markdown()} if rows else {})
