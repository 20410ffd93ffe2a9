"""Other samplers' results as blocks of log-likelihoods, or as the files that hold them."""

import ctypes
import itertools
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _abi
from ._arguments import FilePath
from ._call import InputError
from ._fit import Fit
from ._table import as_text


@dataclass
class Block:
    """Log-likelihoods with shape (draw, observation) or (chain, draw, observation)."""

    values: NDArray[Any]
    coords: dict[str, NDArray[Any]] = field(default_factory=dict)
    prefix: str = ""  # tells the observations of several variables apart

    def has_names(self) -> bool:
        """Whether the coordinates say more than a count from 0 or 1 does."""
        return not all(
            any(np.array_equal(axis, np.arange(first, first + len(axis))) for first in (0, 1))
            for axis in self.coords.values()
        )

    def labels(self) -> list[str]:
        """One an observation, whichever way round the dimensions are."""
        dims = list(self.coords)
        order = sorted(range(len(dims)), key=dims.__getitem__)
        places = itertools.product(*([as_text(x) for x in axis] for axis in self.coords.values()))
        labels = (",".join(place[d] for d in order) for place in places)
        return [f"{self.prefix}[{label}]" if self.prefix else label for label in labels]

    def struct(self) -> Any:
        """A tokui_log_lik that borrows the values."""
        *chains, draws, observations = self.values.shape
        strides = (0, *self.values.strides)[-3:]
        return _abi.LogLik(
            size=ctypes.sizeof(_abi.LogLik),
            values=self.values.ctypes.data,
            type=_abi.FLOAT32 if self.values.dtype == np.float32 else _abi.FLOAT64,
            chains=chains[0] if chains else 0,
            draws=draws,
            observations=observations,
            chain_stride=strides[0],
            draw_stride=strides[1],
            observation_stride=strides[2],
        )


def _array(draws: Any) -> NDArray[Any]:
    if hasattr(draws, "columns"):
        raise TypeError(
            "a frame of draws may hold more than the log-likelihood; choose those columns and "
            "pass them as an array"
        )
    if isinstance(draws, np.ma.MaskedArray) and draws.mask.any():
        raise InputError("the log-likelihood has masked values")
    values = np.asarray(draws)
    if values.dtype.kind not in "fiu":
        raise TypeError(
            "loo() takes arrays of numbers, ArviZ and CmdStanPy results, and paths, "
            f"not {type(draws).__name__} of {values.dtype}"
        )
    if values.ndim < 2 or values.size == 0:
        raise InputError(
            f"the log-likelihood has shape {values.shape}; it must be (draw, observation) or "
            "(chain, draw, observation), and not empty"
        )
    if values.dtype not in (np.float32, np.float64) or not values.flags.aligned:
        values = values.astype(np.float64)
    if values.ndim > 3:
        values = values.reshape(*values.shape[:2], math.prod(values.shape[2:]))
    # To the library, strides that are all zero mean a packed array.
    return values if any(values.strides) else values.copy()


def _of_xarray(variable: Any, prefix: str) -> Block:
    if "draw" not in variable.dims:
        raise InputError(f"the log-likelihood has dimensions {variable.dims}, but no 'draw'")
    samples = [dim for dim in ("chain", "draw") if dim in variable.dims]
    variable = variable.transpose(*samples, ...)
    values = variable.values
    values = values.reshape(*values.shape[: len(samples)], -1)
    coords = {str(dim): variable[dim].values for dim in variable.dims[len(samples) :]}
    return Block(_array(values), coords, prefix)


def _of_dataset(dataset: Any, var: Sequence[str]) -> list[Block]:
    present = [str(name) for name in dataset.data_vars]
    chosen = var or (["log_lik"] if "log_lik" in present else present)
    if not var and len(chosen) != 1:
        raise InputError(f"there are log-likelihoods for {present}; choose with var=")
    for name in chosen:
        if name not in present:
            raise InputError(f"there is no log-likelihood for '{name}', only for {present}")
    return [_of_xarray(dataset[name], name if len(chosen) > 1 else "") for name in chosen]


def _of_tree(tree: Any, var: Sequence[str]) -> list[Block]:
    if hasattr(tree, "log_likelihood"):
        return _of_dataset(tree.log_likelihood, var)
    if getattr(tree, "name", None) == "log_likelihood":
        return _of_dataset(tree, var)
    raise InputError(
        "the draws have no log_likelihood group; with PyMC, call pm.compute_log_likelihood first"
    )


def _is_path(draws: object) -> bool:
    return isinstance(draws, str | os.PathLike)


def parts_of(draws: Any, var: Sequence[str]) -> list[Block] | list[FilePath]:
    """One model's draws. Nothing is imported to tell what they are."""
    if isinstance(draws, Fit):
        return [Block(draws.log_lik())]
    if _is_path(draws):
        return [draws]
    if isinstance(draws, list | tuple) and draws and all(map(_is_path, draws)):
        return list(draws)
    kinds = {kind.__name__ for kind in type(draws).__mro__}
    if kinds & {"DataTree", "InferenceData"}:
        return _of_tree(draws, var)
    if "Dataset" in kinds:
        return _of_dataset(draws, var)
    if "DataArray" in kinds:
        return [_of_xarray(draws, "")]
    if kinds & {"CmdStanMCMC", "CmdStanGQ"}:
        # The library reads the files faster than CmdStanPy does, and keeps only the one variable.
        return list(getattr(draws, "csv_files", None) or draws.runset.csv_files)
    return [Block(_array(draws))]
