"""Models that are given as Python functions."""

import ctypes
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _abi
from ._arguments import encode_all, filled
from ._call import Floats, InputError, copy_of
from ._watch import Watch

Rows = NDArray[np.intp]
ValueAndGradient = tuple[Any, ArrayLike]


@dataclass(frozen=True, kw_only=True, eq=False)
class Model:
    """A model of `n` observations on `dim` unconstrained parameters w, for compare and fit.

    A value of -inf or NaN turns down that point. An exception ends the run and is raised again.
    But the search for modes visits far points, where exp overflows: once a function has worked,
    an ArithmeticError or a ValueError where a parameter is beyond 30 only turns the point down.

    Attributes:
        log_prior: w -> (value, gradient), with the Jacobian of any transform to w.
        log_lik: w -> (value, gradient) of the sum over observations, with every constant. It may
            be left out where there is `log_lik_of`.
        pointwise: w -> the n terms of that sum. Without it there is no LOO and no WAIC.
        log_lik_of: (w, rows) -> (value, gradient) of the sum over those rows, for minibatches
            and for refits.
        draw_prior: a NumPy generator -> w. It lets a tempered run forget its past sooner.
        start: where chains start, in place of a random point near the origin.
        improper: the prior has no finite integral, so there is no free energy.
        unnormalised: log_prior lacks its constant, but has a finite integral. The free energy is
            that of the normalised prior, and only the ladder gives it.
        name: what results call the model.
        outputs: w -> the values that summaries and draws show in place of w.
        parameter_names: one for each of those, or of w, such as "mu" or "z[3]".
    """

    __module__ = "tokui"

    dim: int
    n: int
    log_prior: Callable[[Floats], ValueAndGradient]
    log_lik: Callable[[Floats], ValueAndGradient] | None = None
    pointwise: Callable[[Floats], ArrayLike] | None = None
    log_lik_of: Callable[[Floats, Rows], ValueAndGradient] | None = None
    draw_prior: Callable[["np.random.Generator"], ArrayLike] | None = None
    start: ArrayLike | None = None
    improper: bool = False
    unnormalised: bool = False
    name: str | None = None
    outputs: Callable[[Floats], ArrayLike] | None = None
    parameter_names: Sequence[str] | None = None


_FAR = 30  # past this, a function's arithmetic error only turns the point down


def _vector(values: ArrayLike, length: int, what: str) -> Floats:
    vector = np.asarray(values, dtype=np.float64)
    if vector.size != length or vector.ndim > 1:
        raise InputError(f"{what} has shape {vector.shape}; it must be ({length},)")
    return vector.reshape(length)


def _write(address: int, values: Floats) -> None:
    ctypes.memmove(address, values.tobytes(), values.nbytes)


def _rows(address: int, count: int) -> Rows:
    return np.frombuffer(ctypes.string_at(address, count * np.intp().itemsize), np.intp).copy()


class Callbacks:
    """A Model as a tokui_model, which is valid for as long as this lives."""

    def __init__(self, model: Model, watch: Watch) -> None:
        if model.log_lik is None and model.log_lik_of is None:
            raise InputError("a model needs log_lik or log_lik_of")
        self._model = model
        self._has_worked: set[str] = set()
        plain = ("name", "dim", "n", "improper")
        self.struct = filled(_abi.Model, {name: getattr(model, name) for name in plain})
        self.struct.unnormalised = bool(model.unnormalised)
        for name, kind in self.struct._fields_:
            if hasattr(self, f"_{name}_callback") and (name == "log_lik" or getattr(model, name)):
                setattr(self.struct, name, kind(watch.guarded(getattr(self, f"_{name}_callback"))))
        if model.start is not None:
            self._start = np.ascontiguousarray(_vector(model.start, model.dim, "start"))
            self.struct.start = self._start.ctypes.data
        names = model.parameter_names
        if model.outputs and names is None:
            raise InputError("outputs need parameter_names")
        if names is not None:
            count = self.struct.output_count = len(names) if model.outputs else model.dim
            if not len(set(names)) == len(names) == count:
                raise InputError(f"parameter_names must be {count} different names")
            self.struct.parameter_names = encode_all(names, "a parameter's name")

    def _evaluate(self, name: str, w: int, value: Any, gradient: int | None, *rows: Rows) -> None:
        point = copy_of(w, self._model.dim)
        try:
            found = getattr(self._model, name)(point, *rows)
        except (ArithmeticError, ValueError):
            if name not in self._has_worked or np.all(abs(point) < _FAR):
                raise
            found = (-np.inf, None)
        self._has_worked.add(name)
        if not isinstance(found, tuple | list) or len(found) != 2:
            raise TypeError(f"{name} must return (value, gradient), not {type(found).__name__}")
        value[0] = float(found[0])
        if gradient and value[0] > -np.inf:
            _write(gradient, _vector(found[1], self._model.dim, f"the gradient of {name}"))

    def _log_prior_callback(self, w: int, value: Any, gradient: int | None) -> None:
        self._evaluate("log_prior", w, value, gradient)

    def _log_lik_callback(self, w: int, value: Any, gradient: int | None) -> None:
        if self._model.log_lik:
            self._evaluate("log_lik", w, value, gradient)
        else:
            self._evaluate(
                "log_lik_of", w, value, gradient, np.arange(self._model.n, dtype=np.intp)
            )

    def _log_lik_of_callback(
        self, w: int, rows: int, count: int, value: Any, gradient: int | None
    ) -> None:
        self._evaluate("log_lik_of", w, value, gradient, _rows(rows, count))

    def _pointwise_callback(self, w: int, rows: int, count: int, values: int) -> None:
        assert self._model.pointwise
        terms = self._model.pointwise(copy_of(w, self._model.dim))
        _write(values, _vector(terms, self._model.n, "the result of pointwise")[_rows(rows, count)])

    def _draw_prior_callback(self, seed: int, w: int) -> None:
        assert self._model.draw_prior
        drawn = self._model.draw_prior(np.random.default_rng(seed))
        _write(w, _vector(drawn, self._model.dim, "the result of draw_prior"))

    def _outputs_callback(self, w: int, values: int) -> None:
        assert self._model.outputs
        shown = self._model.outputs(copy_of(w, self._model.dim))
        _write(values, _vector(shown, self.struct.output_count, "the result of outputs"))
