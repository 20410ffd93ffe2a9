"""Leave-one-out weights from another sampler's draws, and expectations under them."""

import ctypes
import warnings
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _abi
from ._arguments import encode, filled
from ._call import Floats, InputError, TokuiWarning, call_for_text
from ._draws import Block, parts_of, values_of
from ._report import Record
from ._watch import ProgressOption, Watch


def _block(draws: Any, var: str | None) -> Block:
    part = parts_of(draws, [var] if var else [])[0]
    if not isinstance(part, Block):
        raise TypeError("the draws must be in memory; from CmdStanPy, pass fit.stan_variable(name)")
    return part


def _lined_up(values: Any, log_lik: Block, what: str) -> Any:
    """An xarray variable in the log-likelihood's order of dimensions and coordinates."""
    if hasattr(values, "data_vars"):
        raise TypeError(f"{what} must be one variable, not a {type(values).__name__}")
    shared = [dim for dim in log_lik.coords if dim in getattr(values, "dims", ())]
    if len(shared) == len(log_lik.coords) > 1:
        values = values.transpose(..., *shared)
    for dim in shared:
        wanted = log_lik.coords[dim]
        if dim not in values.coords or np.array_equal(values[dim].values, wanted):
            continue
        if not values.indexes[dim].is_unique or not np.isin(wanted, values[dim].values).all():
            raise InputError(f"{what} and the log-likelihood differ in the coordinates of '{dim}'")
        values = values.sel({dim: wanted})
    return values


def _one_each(numbers: ArrayLike, n: int, what: str) -> Floats:
    if isinstance(numbers, np.ma.MaskedArray) and numbers.mask.any():
        raise InputError(f"{what} has masked values")
    each = np.asarray(numbers, np.float64).ravel()
    if len(each) != n:
        raise InputError(f"{what} has {len(each)} values, but there are {n} observations")
    return each


def _answer(
    kind: str,
    log_lik: Block,
    values: Any,
    r_eff: ArrayLike | None,
    given: dict[str, Any],
    probs: Floats | None = None,
) -> Record:
    """The estimates, and their errors unless they are weights, with the observations last."""
    *draws, n = log_lik.values.shape
    shape = (n, *(draws if kind == "log_weights" else () if probs is None else probs.shape))
    found = Record(value=np.empty(shape), pareto_k=np.empty(n), n_eff=np.empty(n))
    block, query = log_lik.struct(), filled(_abi.LooQuery, {})
    query.kind, query.estimates = encode(kind, "kind"), found.value.ctypes.data
    query.pareto_k, query.n_eff = found.pareto_k.ctypes.data, found.n_eff.ctypes.data
    if kind != "log_weights":
        of_draws = values_of(_lined_up(values, log_lik, "the values"))
        second = of_draws.struct()
        found["mcse"] = np.empty(shape)
        query.values, query.mcse = ctypes.addressof(second), found.mcse.ctypes.data
    if probs is not None:
        query.probabilities, query.probability_count = probs.ctypes.data, probs.size
    if r_eff is not None and np.ndim(r_eff) > 0:
        each = _one_each(r_eff, n, "r_eff")
        block.r_eff, r_eff = each.ctypes.data, None
    watch = Watch(given["progress"])
    options = filled(_abi.LooOptions, {**given, "r_eff": r_eff, "progress": watch.progress})
    with watch:
        listed = call_for_text("loo_expect", *map(ctypes.byref, (block, query, options)))
    for code, message in (line.split(" ", 1) for line in listed.splitlines()):
        warning = TokuiWarning(message)
        warning.code = code
        warnings.warn(warning, stacklevel=3)
    return Record({key: np.moveaxis(array, 0, -1) for key, array in found.items()})


def psis_weights(
    log_lik: Any,
    *,
    var: str | None = None,
    r_eff: ArrayLike | None = None,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> Record:
    """The Pareto-smoothed weights that leave out each observation in turn.

    Args:
        log_lik: one model's draws in memory. It and the options are as for `loo`.

    Returns:
        `log_weights`, by (draw, observation) or (chain, draw, observation) and normalised over the
        draws; and each observation's `pareto_k` and `n_eff`.
    """
    given = {"threads": threads, "progress": progress}
    found = _answer("log_weights", _block(log_lik, var), None, r_eff, given)
    return Record(log_weights=found.pop("value"), **found)


def loo_expect(
    log_lik: Any,
    values: Any,
    kind: Literal["mean", "variance", "sd", "quantile"] = "mean",
    *,
    probs: ArrayLike | None = None,
    var: str | None = None,
    r_eff: ArrayLike | None = None,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> Record:
    """Each observation's mean, variance, sd or quantiles of `values`, as if it had been left out.

    Args:
        log_lik: one model's draws in memory. It and the options are as for `loo`.
        values: replicates, or any other function of the same draws for each observation. An
            xarray variable is lined up with the log-likelihood by its coordinates.
        probs: the probabilities of the quantiles, which make the first axis of the result.

    Returns:
        `value` and its Monte Carlo error `mcse`; `pareto_k`, which for moments allows for the
        tails of the values; and `n_eff`.
    """
    if kind not in ("mean", "variance", "sd", "quantile"):
        raise InputError(f"kind is {kind!r}; it must be 'mean', 'variance', 'sd' or 'quantile'")
    levels = None if probs is None else np.array(probs, np.float64, order="C")
    given = {"threads": threads, "progress": progress}
    return _answer(kind, _block(log_lik, var), values, r_eff, given, levels)


def loo_pit(
    log_lik: Any,
    replicates: Any,
    observed: ArrayLike,
    *,
    var: str | None = None,
    r_eff: ArrayLike | None = None,
    seed: int = 1,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> Record:
    """The probability of a replicate below each observed value, as if that had been left out.

    A value that ties with replicates, as counts do, is placed among them at random, from `seed`.
    The other arguments and the result are as for `loo_expect`.
    """
    block = _block(log_lik, var)
    data = _lined_up(observed, block, "observed")
    block.observed = _one_each(data, block.values.shape[-1], "observed")
    given = {"seed": seed, "threads": threads, "progress": progress}
    return _answer("pit", block, replicates, r_eff, given)
