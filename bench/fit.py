"""Model files against CmdStan, nutpie and NumPyro: CPU time a leapfrog step, and effective draws.

Run it with the Python that bench/install-peers installs. Every sampler gets one thread, the same
data and the same numbers of iterations, and its compilation is left out of its sampling time.
"""

import argparse
import hashlib
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from fit_peers import Draws, Run, Settings, run_numpyro, run_nutpie
from numpy.typing import NDArray

HERE = Path(__file__).resolve().parent
MODELS = HERE / "fit-models"
PEERS = Path(sys.prefix)
Array = NDArray[np.float64]


@dataclass
class Problem:
    name: str
    columns: dict[str, Array]
    stan_data: dict[str, Any]
    # Quantities that do not depend on labels or signs, as (chain, draw, quantity).
    summarise: Callable[[Draws], Array]
    target: float  # how many times faster than CmdStan a leapfrog step should be


def network() -> Problem:
    random = np.random.default_rng(1)
    x = random.uniform(-3, 3, 1000)
    y = 1.5 * np.tanh(2 * x) - np.tanh(0.5 * x) + random.normal(size=1000)

    def curve(draws: Draws) -> Array:
        points = [0.25, 0.5, 1, 2, 3]
        return np.stack([(draws["a"] * np.tanh(draws["b"] * at)).sum(-1) for at in points], -1)

    return Problem("network", {"x": x, "y": y}, {"N": 1000, "H": 4, "x": x, "y": y}, curve, 12)


def mixture() -> Problem:
    random = np.random.default_rng(2)
    y = random.normal(random.choice([10, 18, 25, 33], 1000, p=[0.2, 0.3, 0.3, 0.2]), 2)

    def by_mean(draws: Draws) -> Array:
        order = np.argsort(draws["mu"], -1)
        parts = [np.take_along_axis(draws[name], order, -1) for name in ("w", "mu", "v")]
        return np.concatenate(parts, -1)

    return Problem("mixture", {"y": y}, {"N": 1000, "K": 4, "y": y}, by_mean, 25)


def logistic() -> Problem:
    """On the Pima data if a folder `shared` beside the checkout has it, else simulated."""
    pima = HERE.parents[1] / "shared" / "data" / "pima_std.csv"
    if pima.exists():
        table = np.loadtxt(pima, delimiter=",", skiprows=1)
        y, x = table[:, 0], table[:, 1:]
    else:
        print("logistic: simulated data, for want of the Pima table")
        random = np.random.default_rng(3)
        x = random.normal(size=(532, 7))
        y = (random.logistic(size=532) < x @ np.linspace(0, 0.8, 7) - 1).astype(np.float64)

    def coefficients(draws: Draws) -> Array:
        return np.concatenate([draws["a"].reshape(*draws["b"].shape[:2], 1), draws["b"]], -1)

    columns = {"y": y} | {f"x{j + 1}": x[:, j] for j in range(7)}
    return Problem(
        "logistic", columns, {"N": 532, "P": 7, "X": x, "y": y.astype(int)}, coefficients, 3
    )


def timed(*command: object) -> tuple[float, str]:
    """The CPU seconds of a program and its children, and what it printed."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, done.stdout


def read_stan_csv(path: Path) -> Draws:
    lines = [line for line in path.read_text().splitlines() if not line.startswith("#")]
    stems = np.array([name.split(".")[0] for name in lines[0].split(",")])
    values = np.loadtxt(lines[1:], delimiter=",")
    return {stem: values[:, stems == stem] for stem in set(stems) - {"log_lik"}}


def stack_chains(paths: list[Path], settings: Settings) -> Draws:
    chains = [read_stan_csv(path) for path in paths]
    return {
        name: np.concatenate([chain[name] for chain in chains]).reshape(
            settings.chains, -1, chains[0][name].shape[-1]
        )
        for name in chains[0]
    }


def compile_stan(name: str) -> tuple[Path, float]:
    """The program and the CPU seconds that compiling it took, both kept for later runs."""
    source = MODELS / f"{name}.stan"
    folder = PEERS / "stan-programs" / hashlib.sha256(source.read_bytes()).hexdigest()[:16]
    record = folder / "seconds"
    if not record.exists():
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, folder)
        make = ["micromamba", "run", "-p", PEERS, "make", "-s", "-C", PEERS / "bin" / "cmdstan"]
        record.write_text(str(timed(*make, folder / name)[0]))
    return folder / name, float(record.read_text())


def run_cmdstan(problem: Problem, settings: Settings, folder: Path) -> Run:
    program, compilation = compile_stan(problem.name)
    data = folder / "data.json"
    data.write_text(json.dumps({k: np.asarray(v).tolist() for k, v in problem.stan_data.items()}))
    paths = [folder / f"stan{chain}.csv" for chain in range(settings.chains)]
    seconds = 0.0
    for chain, path in enumerate(paths):
        seconds += timed(
            *(program, "sample", f"num_warmup={settings.warmup}", f"num_samples={settings.draws}"),
            *("save_warmup=true", f"id={chain + 1}", "random", f"seed={settings.seed}"),
            *("data", f"file={data}", "output", f"file={path}", "refresh=0"),
        )[0]
    draws = stack_chains(paths, settings)
    kept = {name: values[:, settings.warmup :] for name, values in draws.items()}
    return Run(kept, seconds, int(draws["n_leapfrog__"].sum()), compilation)


def run_tokui(problem: Problem, settings: Settings, folder: Path) -> Run:
    """The time is the whole command's: reading, compiling, sampling and all the criteria."""
    data = folder / "data.csv"
    table = np.column_stack(list(problem.columns.values()))
    np.savetxt(data, table, "%.17g", ",", header=",".join(problem.columns), comments="")
    program = Path(os.environ.get("TOKUI_BUILD", HERE.parent / "build")) / "tokui"
    fit = [program, "fit", data, MODELS / f"{problem.name}.model", "--json", "--quiet"]
    fit += ["--threads", "1", "--seed", str(settings.seed)]
    start, _ = timed(*fit, "--chains", 1, "--warmup", 20, "--iterations", 20, "--budget", 20)
    fit += ["--chains", str(settings.chains), "--warmup", str(settings.warmup)]
    fit += ["--iterations", str(settings.draws), "--budget", str(settings.draws)]
    seconds, output = timed(*fit)
    timed(*fit, "--draws", folder / "tokui{}.csv")
    draws = stack_chains(sorted(folder.glob("tokui*.csv")), settings)
    return Run(draws, seconds, json.loads(output)["models"][0]["gradients"], start)


def effective_draws(quantities: Array) -> float:
    """The smallest bulk ESS, summed over chains so that separate modes cost no sampler anything."""
    from arviz_stats.base import array_stats

    by_chain = [array_stats.ess(chain[None], chain_axis=0, draw_axis=1) for chain in quantities]
    return float(np.sum(by_chain, 0).min())


def report(problem: Problem, runs: dict[str, Run]) -> None:
    ours = runs["tokui"]
    rates = {
        name: effective_draws(problem.summarise(run.draws)) / run.seconds
        for name, run in runs.items()
    }
    print(f"\n{problem.name:<10}start s   CPU s    steps  us/step   ratio     ESS/s   ratio")
    for name, run in runs.items():
        print(
            f"{name:<10}{run.start:7.3f} {run.seconds:7.2f} {run.steps:8d}"
            f" {run.per_step * 1e6:8.2f} {run.per_step / ours.per_step:7.1f}"
            f" {rates[name]:9.1f} {rates['tokui'] / rates[name]:7.1f}"
        )
    if stan := runs.get("cmdstan"):
        print(
            f"against CmdStan: a step {stan.per_step / ours.per_step:.1f} times faster"
            f" (target {problem.target}), the start {stan.start / ours.start:.0f} (target 100)"
        )


def main() -> None:
    problems = {make.__name__: make for make in (network, mixture, logistic)}
    samplers: dict[str, Callable[[Problem, Settings, Path], Run]] = {
        "cmdstan": run_cmdstan,
        "nutpie": lambda problem, settings, _: run_nutpie(
            problem.name, problem.stan_data, settings
        ),
        "numpyro": lambda problem, settings, _: run_numpyro(
            problem.name, problem.stan_data, settings
        ),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=problems, default=list(problems))
    parser.add_argument("--peers", nargs="*", choices=samplers, default=list(samplers))
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    settings = Settings(chains=2, warmup=500, draws=1000, seed=options.seed)
    for name in options.models:
        problem = problems[name]()
        with tempfile.TemporaryDirectory() as folder:
            runs = {"tokui": run_tokui(problem, settings, Path(folder))}
            for peer in options.peers:
                runs[peer] = samplers[peer](problem, settings, Path(folder))
        report(problem, runs)


if __name__ == "__main__":
    main()
