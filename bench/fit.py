"""Model files against CmdStan, nutpie and NumPyro: a leapfrog step, and an effective draw."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from fit_peers import MODELS, SAMPLERS, Draws, Run, Settings, stack_chains
from results import Headline, Results, Table, benchmark, fastest, figure, saving
from running import Array, Columns, columns, sized, table_from_r, tokui, write_csv


@dataclass
class Problem:
    name: str
    table: Columns
    stan_data: dict[str, Any]
    # Quantities that do not depend on labels or signs, as (chain, draw, quantity).
    summarise: Callable[[Draws], Array]


def network() -> Problem:
    random = np.random.default_rng(1)
    x = random.uniform(-3, 3, 1000)
    y = 1.5 * np.tanh(2 * x) - np.tanh(0.5 * x) + random.normal(size=1000)

    def curve(draws: Draws) -> Array:
        points = [0.25, 0.5, 1, 2, 3]
        return np.stack([(draws["a"] * np.tanh(draws["b"] * at)).sum(-1) for at in points], -1)

    return Problem("network", {"x": x, "y": y}, {"N": 1000, "H": 4, "x": x, "y": y}, curve)


def mixture() -> Problem:
    random = np.random.default_rng(2)
    y = random.normal(random.choice([10, 18, 25, 33], 1000, p=[0.2, 0.3, 0.3, 0.2]), 2)

    def by_mean(draws: Draws) -> Array:
        order = np.argsort(draws["mu"], -1)
        parts = [np.take_along_axis(draws[name], order, -1) for name in ("w", "mu", "v")]
        return np.concatenate(parts, -1)

    return Problem("mixture", {"y": y}, {"N": 1000, "K": 4, "y": y}, by_mean)


def logistic() -> Problem:
    """The Pima data, with standardised predictors."""
    pima = (
        "with(list(d = rbind(MASS::Pima.tr, MASS::Pima.te)), cbind(d$type == 'Yes', scale(d[1:7])))"
    )
    with tempfile.TemporaryDirectory() as folder:
        table = np.loadtxt(table_from_r(pima, Path(folder) / "pima.csv"), delimiter=",", skiprows=1)
    y, x = table[:, 0], table[:, 1:]

    def coefficients(draws: Draws) -> Array:
        return np.concatenate([draws["a"].reshape(*draws["b"].shape[:2], 1), draws["b"]], -1)

    data = {"N": len(y), "P": 7, "X": x, "y": y.astype(int)}
    return Problem("logistic", {"y": y} | columns("x", x), data, coefficients)


def run_tokui(problem: Problem, settings: Settings) -> Run:
    """The time is the whole command's: reading, compiling, sampling and all the criteria."""
    with tempfile.TemporaryDirectory() as name:
        folder, model = Path(name), MODELS / f"{problem.name}.model"
        data = write_csv(folder / "data.csv", problem.table, digits=17)
        shortest = ("--chains", 1, "--warmup", 20, "--iterations", 20, "--budget", 20)
        start = tokui("fit", data, model, *shortest).seconds
        options = [
            "--seed",
            settings.seed,
            "--chains",
            settings.chains,
            "--warmup",
            settings.warmup,
        ]
        options += ["--iterations", settings.draws, "--budget", settings.draws]
        usage = tokui("fit", data, model, *options)
        tokui("fit", data, model, *options, "--draws", folder / "tokui{}.csv")
        draws = stack_chains(sorted(folder.glob("tokui*.csv")), settings)
    return Run(draws, usage.seconds, usage.models[0]["gradients"], start)


def effective_draws(quantities: Array) -> float:
    """The smallest bulk ESS, summed over chains so that separate modes cost no sampler anything."""
    from arviz_stats.base import array_stats

    by_chain = [array_stats.ess(chain[None], chain_axis=0, draw_axis=1) for chain in quantities]
    return float(np.sum(by_chain, 0).min())


def beside(title: str, costs: dict[str, dict[str, float]]) -> Table:
    """`costs` has each model's cost by each tool."""
    rows = []
    for model, own in costs.items():
        peer = fastest({name: own[name] for name in SAMPLERS})
        against = f"{saving(own[peer] / own['tokui'])} than {peer}"
        rows.append([model, *map(figure, own.values()), against])
    return Table([title, "tokui", *SAMPLERS, "against the fastest"], rows)


@benchmark(minutes=2.5)
def leapfrog() -> Results:
    steps, draws, starts = {}, {}, {}
    for problem in (logistic(), mixture(), network()):
        name, times_start = problem.name, problem.name == "network"
        settings = Settings(2, *sized((500, 1000), (30, 50)), recompile=sized(times_start, False))
        runs = {"tokui": run_tokui(problem, settings)}
        runs |= {peer: run(name, problem.stan_data, settings) for peer, run in SAMPLERS.items()}
        steps[name] = {tool: 1e6 * run.per_step for tool, run in runs.items()}
        draws[name] = {
            tool: 1e3 * run.seconds / effective_draws(problem.summarise(run.draws))
            for tool, run in runs.items()
        }
        if times_start:
            starts[name] = {tool: run.start or np.inf for tool, run in runs.items()}
    yield beside("µs a leapfrog step", steps)
    yield beside("ms an effective draw", draws)
    yield beside("seconds to start", starts)
    best = {name: fastest({peer: own[peer] for peer in SAMPLERS}) for name, own in steps.items()}
    yield Headline(
        "a leapfrog step of a model file, with no compilation first",
        " or ".join(sorted(set(best.values()))),
        saving(*(own[best[name]] / own["tokui"] for name, own in steps.items())),
    )
