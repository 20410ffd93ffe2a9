"""What a problem of the standing trial is, and the quadrature that gives its answers."""

import functools
import zlib
from collections import namedtuple

import numpy as np
from scipy import special
from support.program import run_json
from support.tables import write

Problem = namedtuple("Problem", "columns model truth options", defaults=[()])
Entry = namedtuple("Entry", "kind make")

PROBLEMS = {}
KEYS = ("free_energy", "elpd_loo")


def problem(kind, *variants):
    """Enters a function from a random stream, and perhaps a variant, to a Problem."""

    def enter(make):
        for variant in variants or [None]:
            name = make.__name__.replace("_", " ") + ("" if variant is None else f", {variant}")
            stream = np.random.default_rng(zlib.crc32(name.encode()))
            arguments = (stream,) if variant is None else (stream, variant)
            PROBLEMS[name] = Entry(kind, functools.cache(functools.partial(make, *arguments)))
        return make

    return enter


def axis(*stretches):
    """The midpoints and log widths of cells, each stretch (from, to, cells) refining the others."""
    edges = np.unique(np.concatenate([np.linspace(a, b, cells + 1) for a, b, cells in stretches]))
    return (edges[1:] + edges[:-1]) / 2, np.log(np.diff(edges))


def log_axis(low, high, cells):
    """The same for a positive parameter, with cells that are even in its logarithm."""
    logs, widths = axis((np.log(low), np.log(high), cells))
    return np.exp(logs), widths + logs


def on_grid(axes, log_prior, log_density, *columns):
    """F and exact leave-one-out, where a row has log_density(*its cells, *parameters)."""
    point = np.meshgrid(*(values for values, _ in axes), indexing="ij", sparse=True)
    volume = sum(np.meshgrid(*(widths for _, widths in axes), indexing="ij", sparse=True))
    rows, counts = np.unique(np.column_stack(columns), axis=0, return_counts=True)

    def terms():
        for row, count in zip(rows, counts, strict=True):
            with np.errstate(all="ignore"):
                values = log_density(*row, *point)
            yield count, np.where(values > -1e200, values, 0), ~(values > -1e200)

    joint, impossible = log_prior(*point) + volume, 0
    for count, values, is_impossible in terms():
        joint, impossible = joint + count * values, impossible + count * is_impossible

    def evidence(logs, zeros):
        return special.logsumexp(logs[np.broadcast_to(zeros == 0, logs.shape)])

    whole = evidence(joint, impossible)
    elpd = sum(
        count * (whole - evidence(joint - values, impossible - is_impossible))
        for count, values, is_impossible in terms()
    )
    return {"free_energy": -whole, "elpd_loo": elpd}


def by_leaving_out(free_energy, rows):
    whole = free_energy(rows)
    without = (free_energy(np.delete(rows, i, axis=0)) for i in range(len(rows)))
    return {"free_energy": whole, "elpd_loo": sum(each - whole for each in without)}


Score = namedtuple("Score", "key miss error is_doubted")


def attempt(name, folder, seed):
    """The model's JSON, and how each of its numbers stands to the truth."""
    case = PROBLEMS[name].make()
    write(folder / "d.csv", **case.columns)
    own_seed = 1000 * zlib.crc32(name.encode()) + seed  # or problems would share their draws
    arguments = ("d.csv", case.model, *case.options, "--seed", own_seed, "--threads", 1)
    (model,) = run_json("compare", *arguments, cwd=folder, timeout=600)["models"]
    return model, [
        Score(key, model[key] - case.truth[key], model[f"mcse_{key}"], key in model["doubtful"])
        if model[key] is not None
        else Score(key, np.nan, np.nan, True)
        for key in KEYS
        if key in case.truth
    ]


def is_confidently_wrong(score):
    return not score.is_doubted and abs(score.miss) > max(5 * score.error, 0.5)
