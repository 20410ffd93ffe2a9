"""Runs the benchmarks, and writes their tables into docs/benchmarks.md and the README.

Each result is kept in the build's folder `benchmarks` as soon as it is there, and is not measured
again for the same build, processor and peers. The two pages are written once all are there.
"""

import argparse
import hashlib
import importlib
import json
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path

from page import Result, filled_page, filled_readme
from results import BENCHMARKS, Headline, Table
from running import BUILD, PEERS, QUICK, ROOT, RSCRIPT, TOKUI, measure, sized

SCRIPTS = (
    "bindings compare evidence families fit latent llc loo mixed regression repair rlct simulate"
)
PAGE, README = ROOT / "docs" / "benchmarks.md", ROOT / "README.md"
PYTHON_PEERS = "numpyro jax nutpie pymc arviz hmmlearn devinterp torch pandas polars"
R_PEERS = "loo bridgesampling lme4 mclust"
ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "POLARS_MAX_THREADS": "1",
    "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false",
    "PYTHONPATH": str(ROOT / "python"),
    "TOKUI_LIBRARY": str(BUILD / "libtokui.so"),
    "R_LIBS": str(BUILD / "benchmarks" / "R"),
}


def folder() -> Path:
    return BUILD / "benchmarks" / sized("full", "quick")


def describe_setup() -> dict[str, str]:
    facts = dict(re.findall(r"^(.*?)\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M))
    processor = facts.get("model name", os.uname().machine)
    if "cpu family" in facts:
        processor += f" (family {facts['cpu family']}, model {facts['model']})"
    in_r = "for (name in commandArgs(TRUE)) cat(',', name, format(packageVersion(name)))"
    packages = measure(RSCRIPT, "-e", f"cat('R', format(getRversion())); {in_r}", *R_PEERS.split())
    (cmdstan,) = (PEERS / "conda-meta").glob("cmdstan-*.json")
    return {
        "processor": f"{processor}, {os.cpu_count()} cores",
        "tokui": measure(TOKUI, "--version").output.strip().removeprefix("tokui "),
        "CmdStan": cmdstan.name.split("-")[1],
        "peers in Python": ", ".join(f"{name} {version(name)}" for name in PYTHON_PEERS.split()),
        "peers in R": packages.output,
    }


def fingerprint(setup: dict[str, str]) -> str:
    programs = (BUILD / name for name in ("tokui", "libtokui.so", "tokui-exact.so"))
    contents = b"".join(path.read_bytes() for path in programs)
    return hashlib.sha256(contents + json.dumps(setup).encode()).hexdigest()


def run_here(name: str, stamp: str) -> None:
    found = list(BENCHMARKS[name].run())
    tables = [item.markdown() for item in found if isinstance(item, Table)]
    headlines = [item for item in found if isinstance(item, Headline)]
    result = Result(tables, headlines, sum(os.times()[:4]))
    partial = folder() / f"{name}.partial"
    partial.write_text(json.dumps({"stamp": stamp, **result._asdict()}), encoding="utf-8")
    partial.replace(folder() / f"{name}.json")


def kept(name: str, stamp: str | None) -> Result | None:
    """Of any build if there is no stamp."""
    path = folder() / f"{name}.json"
    if not path.exists():
        return None
    fields = json.loads(path.read_text(encoding="utf-8"))
    own = fields.pop("stamp")
    return Result(**fields) if stamp in (None, own) else None


def run_apart(name: str, stamp: str) -> bool:
    """In a process of its own, so that no peer's threads or memory reach another benchmark."""
    start, log = time.perf_counter(), folder() / f"{name}.log"
    with log.open("w") as file:
        command = [sys.executable, __file__, name, "--worker", stamp]
        done = subprocess.run(command, stdout=file, stderr=file, env=os.environ | ENVIRONMENT)
    result = kept(name, stamp) if done.returncode == 0 else None
    if result is None:
        print(f"{name} failed:\n{log.read_text()[-3000:]}", file=sys.stderr, flush=True)
        return False
    took = f"{name}: {result.seconds:.0f} s of CPU, {time.perf_counter() - start:.0f} s in all"
    print("\n\n".join([took, *result.tables, ""]), flush=True)
    return True


def run_all(names: list[str], stamp: str, jobs: int) -> bool:
    names = sorted(names, key=lambda name: -BENCHMARKS[name].minutes)
    outcomes = [run_apart(name, stamp) for name in names if BENCHMARKS[name].alone]
    pool = ThreadPoolExecutor(jobs)
    try:
        others = [name for name in names if not BENCHMARKS[name].alone]
        outcomes += pool.map(lambda name: run_apart(name, stamp), others)
    finally:
        pool.shutdown(cancel_futures=True)
    return all(outcomes)


def write_pages(setup: dict[str, str], results: dict[str, Result]) -> None:
    page, readme = (path.read_text(encoding="utf-8") for path in (PAGE, README))
    for path, text in (
        (PAGE, filled_page(page, setup, results)),
        (README, filled_readme(readme, page, results)),
    ):
        target = sized(path, folder() / path.name)
        target.write_text(text, encoding="utf-8")
        print(f"wrote {target}")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("bench/run", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="the benchmarks to run (all)")
    parser.add_argument("--jobs", type=int, default=1, help="how many run at a time (1)")
    for flag, meaning in {
        "--list": "give their names and rough minutes of CPU, and stop",
        "--again": "measure those that have a result too",
        "--any-build": "accept the results of another build",
        "--partial": "write the pages even if some results are missing",
        "--quick": "try the scripts at tiny sizes, and write only copies of the pages",
    }.items():
        parser.add_argument(flag, action="store_true", help=meaning)
    parser.add_argument("--worker", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in BENCHMARKS]:
        parser.error(f"there is no benchmark {unknown[0]}; there are {', '.join(BENCHMARKS)}")
    if options.jobs < 1:
        parser.error("--jobs must be 1 or more")
    return options


def main() -> None:
    for script in SCRIPTS.split():
        importlib.import_module(script)
    options = parse_options()
    names = list(dict.fromkeys(options.names or BENCHMARKS))
    if options.worker:
        return run_here(names[0], options.worker)
    if options.list:
        return print("\n".join(f"{name:<24}{BENCHMARKS[name].minutes:5.1f}" for name in names))
    if options.quick:
        os.environ[QUICK] = "1"
    folder().mkdir(parents=True, exist_ok=True)
    setup = describe_setup()
    stamp = fingerprint(setup)
    accepted = None if options.any_build else stamp
    wanted = [name for name in names if options.again or not kept(name, accepted)]
    print(f"{len(wanted)} to run, and {len(names) - len(wanted)} kept from before\n", flush=True)
    succeeded = run_all(wanted, stamp, options.jobs)

    results = {name: result for name in BENCHMARKS if (result := kept(name, accepted))}
    for name, result in results.items():
        print(f"{name:<24}{result.seconds:6.0f} s")
    print(f"{sum(result.seconds for result in results.values()) / 60:.1f} minutes of CPU in all")
    if len(results) == len(BENCHMARKS) or options.partial:
        write_pages(setup, results)
    else:
        print(
            f"The pages wait for {', '.join(name for name in BENCHMARKS if name not in results)}."
        )
    sys.exit(0 if succeeded else 1)


if __name__ == "__main__":
    main()
