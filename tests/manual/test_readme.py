"""The README's output, and the marks at which bench/run writes into it and the benchmarks' page."""

import re
import subprocess
import sys

import pytest
from support.manual import Page, in_shell
from support.program import BUILD, ROOT

WRITE = """
import pathlib, sys
from page import Result, filled_page, filled_readme
from results import Headline, Table, saving

page, readme = (pathlib.Path(path).read_text(encoding="utf-8") for path in sys.argv[1:])
table = Table(["a|b", "cost"], [[1, saving(0.25)], [2, saving(1234)], [3, saving(0.5, 3)]])
results = {"lme4": Result([table.markdown()], [Headline("work", "peer", saving(2, 9.96))], 61)}
for _ in range(2):
    page, readme = filled_page(page, {"tokui": "9"}, results), filled_readme(readme, page, results)
print(page, readme, sep="\\f", end="")
"""
PAGE, README = ROOT / "docs/benchmarks.md", ROOT / "README.md"


def in_bench(*arguments):
    command = [sys.executable, "-X", "utf8", *arguments]
    return subprocess.check_output(command, cwd=ROOT / "bench", encoding="utf-8")


def blocks(text):
    return dict(re.findall(r"<!-- bench/run: (\S+) -->\s(.*?)<!-- end -->", text, re.S))


@pytest.mark.slow
def test_the_comparisons(tmp_path):
    (tmp_path / "build").symlink_to(BUILD)
    galaxies, sleep = Page("../README.md").follow("sh", in_shell(tmp_path))
    assert "82 observations" in galaxies and "180 observations" in sleep


def test_every_benchmark_has_its_place_on_the_page():
    names = [line.split()[0] for line in in_bench("driver.py", "--list").splitlines()]
    assert sorted(blocks(PAGE.read_text(encoding="utf-8"))) == sorted(["setup", *names])


def test_a_run_replaces_what_is_between_the_marks_and_nothing_else():
    page, readme = in_bench("-c", WRITE, PAGE, README).split("\f")
    assert blocks(page)["lme4"].strip().splitlines() == [
        r"| a\|b | cost |",
        "|---|---|",
        "| 1 | 4.0 × more |",
        "| 2 | 1,200 × less |",
        "| 3 | 2.0 × more to 3.0 × less |",
        "",
        "`bench/run lme4` took 61 s of CPU.",
    ]
    assert "| tokui | 9 |" in blocks(page)["setup"] and "not been measured" in blocks(page)["loo"]
    headline = "| work | peer | [2.0 to 10 × less](docs/benchmarks.md#beside-lme4) |"
    assert blocks(readme)["headlines"].strip().splitlines()[2:] == [headline]
    marked = re.compile(r"<!-- bench/run.*?<!-- end -->", re.S)
    for written, path in (page, PAGE), (readme, README):
        assert marked.split(written) == marked.split(path.read_text(encoding="utf-8"))
