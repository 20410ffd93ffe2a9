"""Another sampler's draws with their log density, as the library takes them."""

import ctypes
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _abi
from ._arguments import encode_all, filled
from ._call import Floats, InputError, copy_of
from ._watch import Watch

OVERRIDE = "If the constants are right as they are, say so with --normalised"

# From points, one a row, and whether gradients are wanted, to the values and any gradients.
Density = Callable[[Floats, bool], tuple[ArrayLike, ArrayLike | None]]


@dataclass(kw_only=True)
class Sample:
    """The fields are those of tokui_sample, and `values` has the shape (chain, draw, dim)."""

    values: Floats
    density: Density
    has_gradient: bool = True
    name: str | None = None
    lower: ArrayLike | None = None
    upper: ArrayLike | None = None
    parameter_names: Sequence[str] | None = None
    n: int | None = None
    improper: str | None = None
    unnormalised: str | None = None
    stan_program: str | None = None
    stan_trusted: bool = False
    # Compiling it takes time, so it is made only for loo(), from the name of a Stan variable.
    make_pointwise: Callable[[str], Callable[[Floats], ArrayLike]] | None = None

    def __repr__(self) -> str:
        return "<{} chains of {} draws of {} parameters>".format(*self.values.shape)


def one_at_a_time(function: Callable[[Floats], Any]) -> Density:
    """A Density from a function of one point, which gives a value or (value, gradient)."""

    def density(points: Floats, with_gradients: bool) -> tuple[Floats, Floats]:
        values, gradients = np.empty(len(points)), np.zeros_like(points)
        for at in range(len(points)):
            point = points[at]
            found = function(point)
            value, gradient = found if isinstance(found, tuple | list) else (found, None)
            if np.size(value) != 1:
                raise InputError(f"the log density has shape {np.shape(value)}, not one number")
            values[at] = np.asarray(value).item()
            if with_gradients and np.isfinite(values[at]):
                if np.size(gradient) != len(point) or gradient is None:
                    raise InputError(
                        f"the gradient has shape {np.shape(gradient)}; it must be {point.shape}"
                    )
                gradients[at] = np.ravel(gradient)
        return values, gradients

    return density


def array_sample(draws: Any, log_density: Callable[[Floats], Any], vectorized: bool) -> Sample:
    values = np.asarray(draws)
    if values.ndim not in (2, 3) or values.size == 0 or values.dtype.kind not in "fiu":
        raise InputError(
            f"the draws have shape {values.shape} and type {values.dtype}; they must be numbers of "
            "shape (chain, draw, dim) or (draw, dim)"
        )
    values = np.asarray(values.reshape(-1, *values.shape[-2:]), np.float64)

    def all_at_once(points: Floats, with_gradients: bool) -> tuple[Any, Any]:
        found = log_density(points)
        return (found[0], found[1]) if isinstance(found, tuple | list) else (found, None)

    first = log_density(values[0, :1].copy() if vectorized else values[0, 0].copy())
    is_pair = isinstance(first, tuple | list)
    if is_pair and len(first) != 2:
        raise TypeError(f"log_density must return a value or (value, gradient), not {len(first)}")
    return Sample(
        values=values,
        density=all_at_once if vectorized else one_at_a_time(log_density),
        has_gradient=is_pair and first[1] is not None,
    )


def _write(address: int, found: Any, shape: tuple[int, ...], what: str) -> None:
    values = np.ascontiguousarray(found, np.float64)
    if values.shape != shape:
        raise InputError(f"{what} have shape {values.shape}; it must be {shape}")
    ctypes.memmove(address, values.ctypes.data, values.nbytes)


class SampleStruct:
    """A Sample as a tokui_sample, which is valid for as long as this lives."""

    def __init__(self, sample: Sample, watch: Watch) -> None:
        self._sample = sample
        self._arrays = {"values": np.ascontiguousarray(sample.values, np.float64)}
        chains, draws, dim = sample.values.shape
        for side in ("lower", "upper"):
            if (bounds := getattr(sample, side)) is not None:
                self._arrays[side] = np.array(bounds, np.float64)
                if self._arrays[side].shape != (dim,):
                    raise InputError(f"{side} must hold {dim} numbers, with inf for no bound")
        plain = ("name", "n", "improper", "unnormalised", "stan_program")
        self.struct = filled(_abi.Sample, {name: getattr(sample, name) for name in plain})
        self.struct.chains, self.struct.draws, self.struct.dim = chains, draws, dim
        self.struct.has_gradient = sample.has_gradient
        self.struct.stan_trusted = sample.stan_trusted
        self.struct.log_density = _abi.LogDensity(watch.guarded(self._log_density))
        for name, array in self._arrays.items():
            setattr(self.struct, name, array.ctypes.data)
        if sample.parameter_names is not None:
            self.struct.parameter_names = encode_all(sample.parameter_names, "a parameter's name")
        self._as_parameter_ = ctypes.byref(self.struct)

    def add_pointwise(self, variable: str, watch: Watch) -> None:
        if self._sample.make_pointwise is None:
            raise InputError("loo() needs the `pointwise` function of sampled()")
        function = self._sample.make_pointwise(variable)
        n = self.struct.n = np.size(function(self._sample.values[0, 0].copy()))

        def pointwise(point: int, values: int) -> None:
            with np.errstate(all="ignore"):
                found = np.ravel(function(copy_of(point, self.struct.dim)))
            _write(values, found, (n,), "the log-likelihoods")

        self.struct.pointwise = _abi.Outputs(watch.guarded(pointwise))

    def _log_density(self, address: int, count: int, values: int, gradients: int | None) -> None:
        points = copy_of(address, count * self.struct.dim).reshape(count, -1)
        with np.errstate(all="ignore"):
            found = self._sample.density(points, bool(gradients))
        _write(values, found[0], (count,), "the log densities")
        if gradients:
            _write(gradients, found[1], points.shape, "the gradients")
