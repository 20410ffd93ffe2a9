"""Other samplers' results as blocks of log-likelihoods, or as the files that hold them."""

import ctypes
import itertools
import math
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _abi
from ._arguments import FilePath, encode, encode_all
from ._call import Floats, InputError
from ._fit import Fit
from ._table import as_text


@dataclass
class File:
    """A file of draws. Stan's generated quantities may come with the run that they are of."""

    path: FilePath
    fitted_params: FilePath | None = None


def _texts(axis: NDArray[Any]) -> list[str]:
    """Coordinates as the library writes those of a NetCDF file, whatever their precision."""
    if axis.dtype.kind == "M":
        return [str(text) for text in np.datetime_as_string(axis, unit="auto")]
    if axis.dtype.kind == "m":
        return [f"{seconds:.15g} s" for seconds in axis / np.timedelta64(1, "s")]
    if axis.dtype.kind in "fb":
        return [f"{value:.15g}" for value in axis.tolist()]
    if len(axis) and hasattr(axis[0], "calendar"):  # cftime's dates
        return [re.sub(r"(T00:00)?:00$|(?<=\.\d{3})000$", "", x.isoformat()) for x in axis]
    return [as_text(value) for value in axis]


@dataclass
class Block:
    """Log-likelihoods with shape (draw, observation) or (chain, draw, observation)."""

    values: NDArray[Any]
    coords: dict[str, NDArray[Any]] = field(default_factory=dict)
    prefix: str = ""  # tells the observations of several variables apart
    observed: Floats | None = None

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

    def dimensions(self) -> "ctypes.Array[Any]":
        """The coordinates as an array of tokui_dimension."""
        dimensions = [
            _abi.Dimension(
                encode(name, "a dimension"), len(axis), encode_all(_texts(axis), "a coordinate")
            )
            for name, axis in self.coords.items()
        ]
        return (_abi.Dimension * len(dimensions))(*dimensions)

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
            observed=None if self.observed is None else self.observed.ctypes.data,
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
    if undecoded := {"scale_factor", "add_offset", "missing_value", "_FillValue"} & set(
        variable.attrs
    ):
        raise InputError(
            f"{variable.name} still has the attribute {min(undecoded)}; pass it through "
            "xarray.decode_cf, or open it with mask_and_scale=True"
        )
    samples = [dim for dim in ("chain", "draw") if dim in variable.dims]
    variable = variable.transpose(*samples, ...)
    values = variable.values
    values = values.reshape(*values.shape[: len(samples)], -1)
    coords = {str(dim): variable[dim].values for dim in variable.dims[len(samples) :]}
    return Block(_array(values), coords, prefix)


def values_of(draws: Any) -> Block:
    """One variable that is not the log-likelihood, as an array or an xarray variable."""
    if isinstance(draws, Fit | Mapping):
        raise TypeError("the values must be one variable, such as idata.posterior_predictive['y']")
    if getattr(draws, "dtype", None) == np.bool_:
        draws = draws.astype(np.float64)
    return _of_xarray(draws, "") if hasattr(draws, "dims") else Block(_array(draws))


def _observed(data: Any, name: str, n: int, by_name: bool) -> Floats | None:
    """The variable of that name or else the only one, if it has a number for each observation."""
    present = list(getattr(data, "data_vars", ()))
    if name not in present and (by_name or len(present) != 1):
        return None
    values = data[name if name in present else present[0]].values
    if values.size != n or values.dtype.kind not in "fiub":
        return None
    return np.ascontiguousarray(values, np.float64)


def _of_dataset(dataset: Any, var: Sequence[str], data: Any = None) -> list[Block]:
    present = [str(name) for name in dataset.data_vars]
    chosen = var or (["log_lik"] if "log_lik" in present else present)
    if not var and len(chosen) != 1:
        raise InputError(f"there are log-likelihoods for {present}; choose with var=")
    for name in chosen:
        if name not in present:
            raise InputError(f"there is no log-likelihood for '{name}', only for {present}")
    blocks = [_of_xarray(dataset[name], name if len(chosen) > 1 else "") for name in chosen]
    for name, block in zip(chosen, blocks, strict=True):
        block.observed = _observed(data, name, block.values.shape[-1], len(present) > 1)
    return blocks


def _of_tree(tree: Any, var: Sequence[str]) -> list[Block]:
    if hasattr(tree, "log_likelihood"):
        return _of_dataset(tree.log_likelihood, var, getattr(tree, "observed_data", None))
    if getattr(tree, "name", None) == "log_likelihood":
        return _of_dataset(tree, var)
    raise InputError(
        "the draws have no log_likelihood group; with PyMC, call pm.compute_log_likelihood first"
    )


def _is_path(draws: object) -> bool:
    return isinstance(draws, str | os.PathLike)


def _stan_paths(fit: Any) -> list[FilePath]:
    """Asking a fit for an attribute that it lacks makes it read all its draws, so none is asked."""
    own = vars(fit)
    if "csv_file" in own:
        return [own["csv_file"]]
    return list(own.get("csv_files") or (own.get("runset") or own["_runset"]).csv_files)


def _of_stan(fit: Any) -> list[File]:
    """The library reads the files faster than CmdStanPy does, and keeps only the one variable."""
    earlier = vars(fit).get("previous_fit")
    origin = None if earlier is None else _stan_paths(earlier)[0]
    return [File(path, origin) for path in _stan_paths(fit)]


def parts_of(draws: Any, var: Sequence[str]) -> list[Block] | list[File]:
    """One model's draws. Nothing is imported to tell what they are."""
    if isinstance(draws, Fit):
        return [Block(draws.log_lik())]
    if _is_path(draws):
        return [File(draws)]
    if isinstance(draws, list | tuple) and draws and all(map(_is_path, draws)):
        return [File(path) for path in draws]
    kinds = {kind.__name__ for kind in type(draws).__mro__}
    if kinds & {"DataTree", "InferenceData"}:
        return _of_tree(draws, var)
    if "Dataset" in kinds:
        return _of_dataset(draws, var)
    if "DataArray" in kinds:
        return [_of_xarray(draws, "")]
    if kinds & {f"CmdStan{kind}" for kind in ("MCMC", "GQ", "VB", "Pathfinder", "Laplace", "MLE")}:
        return _of_stan(draws)
    return [Block(_array(draws))]
