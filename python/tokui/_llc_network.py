"""What the adapters of llc() share: the flat weights, the choice among them, and the mean loss."""

import abc
import fnmatch
import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._call import InputError
from ._llc_data import Columns

Rows = slice | NDArray[np.intp]

# More rows than this, or more of their numbers, are evaluated in pieces to bound the activations.
_PIECE_ROWS, _PIECE_NUMBERS = 4096, 2**20
_MODEL_WORDS = {"model", "module", "net", "network", "params", "parameters", "weights", "theta"}


def required_arguments(function: Callable[..., Any]) -> list[str]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    return [p.name for p in parameters if p.default is p.empty and p.kind < p.VAR_POSITIONAL]


def takes_the_model(loss: Callable[..., Any]) -> bool:
    """Whether it is loss(model, batch), by its first argument's name, not loss(output, target)."""
    return bool(_MODEL_WORDS.intersection(required_arguments(loss)[:1]))


def with_batch(function: Callable[..., Any], names: list[str] | None) -> Callable[..., Any]:
    """f(model, x, y) or f(model, (x, y)) as a function of the model and a list of arrays."""
    if names is not None:
        return lambda model, arrays: function(model, dict(zip(names, arrays, strict=True)))
    if len(required_arguments(function)) == 2:
        return lambda model, arrays: function(model, tuple(arrays) if arrays[1:] else arrays[0])
    return lambda model, arrays: function(model, *arrays)


def masks_of(shapes: Mapping[str, tuple[int, ...]], subset: Any) -> dict[str, NDArray[np.bool_]]:
    """The chosen elements of each array that has any, in the order of `shapes`."""
    if not isinstance(subset, Mapping):
        patterns = ["*"] if subset is None else [subset] if isinstance(subset, str) else subset
        subset = dict.fromkeys(patterns, True)
    masks: dict[str, NDArray[np.bool_]] = {}
    for pattern, mask in subset.items():
        if not isinstance(pattern, str):
            raise TypeError(f"subset takes names of weights, not {type(pattern).__name__}")
        names = [
            name
            for name in shapes
            if f"{name}.".startswith(f"{pattern}.") or fnmatch.fnmatchcase(name, pattern)
        ]
        if shapes and not names:
            known = ", ".join(list(shapes)[:12]) + (", ..." if len(shapes) > 12 else "")
            raise InputError(f"subset: no trainable weights are named '{pattern}', only {known}")
        for name in names:
            try:
                chosen = np.broadcast_to(np.asarray(mask, bool), shapes[name])
            except ValueError:
                raise InputError(
                    f"subset: the mask of '{name}' needs shape {shapes[name]}"
                ) from None
            masks[name] = chosen | masks[name] if name in masks else chosen
    if not any(mask.any() for mask in masks.values()):
        raise InputError("there are no trainable weights to measure")
    return {name: masks[name] for name in shapes if name in masks}


class Network(abc.ABC):
    """The library moves `weights` and reads `gradient`. Unless a mask leaves some elements out,
    these are also `flat` and `flat_gradient`, which hold the chosen arrays end to end."""

    def __init__(self, columns: Columns, masks: Sequence[NDArray[np.bool_]], dtype: Any) -> None:
        self.n = len(columns)
        self.ends = np.cumsum([mask.size for mask in masks], dtype=np.intp)
        self.flat, self.flat_gradient = np.zeros((2, self.ends[-1]), dtype)
        self.weights, self.gradient = self.flat, self.flat_gradient
        self._index = None
        if not all(mask.all() for mask in masks):
            self._index = np.flatnonzero(np.concatenate([mask.ravel() for mask in masks]))
            self.weights, self.gradient = np.zeros((2, len(self._index)), dtype)
        width = sum(math.prod(array.shape[1:]) for array in columns.arrays)
        self._piece = max(16, min(_PIECE_ROWS, _PIECE_NUMBERS // max(width, 1)))
        self._is_summed = False

    @abc.abstractmethod
    def evaluate(self, rows: Rows, factor: float | None, adds: bool) -> float:
        """The user's loss of these rows at `flat`. With a `factor`, so many times its gradient
        goes to `flat_gradient`, or with `adds` is added there."""

    @abc.abstractmethod
    def read(self, checkpoint: Any) -> None:
        """Fills `flat` from a checkpoint, and takes that one's other weights too."""

    def load(self, checkpoint: Any) -> None:
        self.read(checkpoint)
        self.gather()

    def gather(self) -> None:
        if self._index is not None:
            self.weights[:] = self.flat[self._index]

    def find_reduction(self) -> None:
        """A sum doubles when its rows are repeated. The weights move a little, as it may be 0."""
        kept, rows = self.flat.copy(), np.arange(min(self.n, 8), dtype=np.intp)
        for move in (0.1, 0):
            self.flat += move * np.cos(np.arange(len(kept), dtype=kept.dtype))
            once, twice = (self.evaluate(np.tile(rows, copies), None, False) for copies in (1, 2))
            self.flat[:] = kept
            if np.isfinite(twice):
                break
        self._is_summed = abs(twice - 2 * once) < abs(twice - once)

    def mean_loss(self, rows: NDArray[np.intp] | None, wants_gradient: bool) -> float:
        if self._index is not None:
            self.flat[self._index] = self.weights
        count, total = self.n if rows is None else len(rows), 0.0
        size = -(-count // -(-count // self._piece))  # even pieces
        for first in range(0, count, size):
            piece = slice(first, min(first + size, count))
            factor = (1 if self._is_summed else piece.stop - first) / count
            chosen = piece if rows is None else rows[piece]
            total += factor * self.evaluate(chosen, factor if wants_gradient else None, first > 0)
        if wants_gradient and self._index is not None:
            self.gradient[:] = self.flat_gradient[self._index]
        return total
