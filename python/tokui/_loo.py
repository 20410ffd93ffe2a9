"""The criteria from another sampler's draws."""

import ctypes
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _abi
from ._arguments import encode, encode_all, encode_path, filled
from ._call import Floats, Handle, InputError, call
from ._draws import Block, File, parts_of
from ._result import Result
from ._sample import Sample, SampleStruct
from ._table import as_text, cells_of
from ._watch import ProgressOption, Watch

# A model's draws at each of its inverse temperatures; None where they are not tempered.
_Rungs = list[tuple[float | None, list[Block] | list[File] | list[Sample]]]


def _named(models: Sequence[Any]) -> list[tuple[str | None, Any]]:
    named: list[tuple[str | None, Any]] = []
    for model in models:
        # ArviZ's containers are Mappings too, but not dicts.
        named += model.items() if isinstance(model, dict) else [(None, model)]
    if not named:
        raise InputError("loo() needs the draws of at least one model")
    return named


def _rungs(draws: Any, beta: float | Sequence[float] | None, var: Sequence[str]) -> _Rungs:
    if isinstance(draws, Sample):
        if beta is not None or len(var) > 1:
            raise InputError("moment matching serves neither a beta nor several variables")
        return [(None, [draws])]
    if beta is None or np.ndim(beta) == 0:
        return [(None if beta is None else np.asarray(beta, float).item(), parts_of(draws, var))]
    betas = [float(each) for each in np.asarray(beta)]
    if not isinstance(draws, list | tuple) or len(draws) != len(betas):
        raise InputError(f"with {len(betas)} betas, each model is a list of {len(betas)} runs")
    return [(each, parts_of(run, var)) for each, run in zip(betas, draws, strict=True)]


def _group_labels(groups: ArrayLike) -> "ctypes.Array[ctypes.c_char_p]":
    values, missing = cells_of(groups, "groups")
    if missing.any() or len(values) == 0:
        place = f"observation {missing.argmax() + 1}" if missing.any() else "any observation"
        raise InputError(f"groups has no label for {place}")
    return encode_all(map(as_text, values), "groups")


def _add_blocks(
    run: Handle, blocks: list[Block], r_eff: Floats | None, labelled: bool, paired: bool
) -> None:
    n = sum(block.values.shape[-1] for block in blocks)
    if r_eff is not None and r_eff.shape != (n,):
        raise InputError(f"r_eff has shape {r_eff.shape}, but there are {n} observations")
    first = 0
    for block in blocks:
        struct = block.struct()
        if labelled and (block.coords or block.prefix):
            struct.labels = encode_all(block.labels(), "a coordinate")
        if paired and (block.coords or block.prefix):
            dimensions = block.dimensions()
            struct.dimensions = ctypes.addressof(dimensions)
            struct.dimension_count = len(dimensions)
        if r_eff is not None:
            struct.r_eff = r_eff[first:].ctypes.data
        call("loo_add_observations", run, ctypes.byref(struct))
        first += struct.observations


def _add_models(
    run: Handle,
    models: list[tuple[str | None, _Rungs]],
    r_eff: Floats | None,
    reading: Mapping[str, Any],
    watch: Watch,
) -> None:
    every_part = (part for _, rungs in models for _, parts in rungs for part in parts)
    labelled = any(isinstance(part, Block) and part.has_names() for part in every_part)
    for name, rungs in models:
        call("loo_begin_model", run, None if name is None else encode(name, "a model's name"))
        for beta, parts in rungs:
            if beta is not None:
                call("loo_set_beta", run, beta)
            if blocks := [part for part in parts if isinstance(part, Block)]:
                _add_blocks(run, blocks, r_eff, labelled, paired=len(models) > 1)
            elif r_eff is not None:
                raise InputError("for draws in files, r_eff can only be one number")
            for sample in (part for part in parts if isinstance(part, Sample)):
                struct = SampleStruct(sample, watch)
                struct.add_pointwise(reading["variable"] or "log_lik", watch)
                call("loo_add_sample", run, struct)
            for file in (part for part in parts if isinstance(part, File)):
                options = filled(
                    _abi.DrawsOptions, {**reading, "fitted_params": file.fitted_params}
                )
                call("loo_add_file", run, encode_path(file.path), ctypes.byref(options))


def loo(
    *models: Any,
    var: str | Sequence[str] | None = None,
    r_eff: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    beta: float | Sequence[float] | None = None,
    seed: int = 1,
    threads: int | None = None,
    progress: ProgressOption = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
) -> Result:
    """PSIS-LOO, WAIC, Pareto k and model weights from draws of the pointwise log-likelihood.

    Args:
        models: each is an array with shape (draw, observation) or (chain, draw, observation), an
            ArviZ DataTree or InferenceData, a CmdStanPy fit, a tokui.Fit, a path, or a list of one
            model's Stan files. A dict of these names the models. Arrays of float64 and float32
            are not copied, whatever their strides. What sampled() gives has its observations of
            high Pareto k repaired by moment matching.
        var: the log-likelihood variable, or several to join.
        r_eff: the draws' relative efficiency, as one number or one an observation. By default it
            is estimated where there are chains, and is 1 elsewhere.
        groups: a label for each observation, to leave out whole groups.
        beta: the draws are from prior times likelihood**beta. With several, each model is a list
            of runs, one for each.
        seed: of the bootstrap in pseudo-BMA+.
        threads: by default, one for each processor. It does not change the result.
        progress: True, False, or a function of the share done.
        encoding: of text files; `separator` and `decimal` are for CSV.
    """
    variables = var.split(",") if isinstance(var, str) else list(var or [])
    found = [(name, _rungs(draws, beta, variables)) for name, draws in _named(models)]
    each_r_eff = None if r_eff is None or np.ndim(r_eff) == 0 else np.array(r_eff, np.float64)
    watch = Watch(progress)
    given = {"seed": seed, "threads": threads, "encoding": encoding, "progress": watch.progress}
    options = filled(_abi.LooOptions, {**given, "r_eff": r_eff if each_r_eff is None else None})
    if groups is not None:
        labels = _group_labels(groups)
        options.groups, options.group_count = labels, len(labels)
    reading = {"variable": ",".join(variables) or None, "separator": separator, "decimal": decimal}
    run, handle = Handle("loo"), Handle("result")
    try:
        with watch:
            call("loo_new", ctypes.byref(options), run.place)
            _add_models(run, found, each_r_eff, reading, watch)
            call("loo_finish", run, handle.place)
    finally:
        run.free()
    result = Result(handle)
    result._warn()
    return result
