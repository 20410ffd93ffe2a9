"""Functions of parameters for llc(): those that JAX differentiates, and those with a gradient."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ._call import InputError
from ._llc_data import Columns
from ._llc_network import Network, Rows, masks_of, takes_the_model, with_batch
from ._report import optional

BatchLoss = Callable[[Any, list[Any]], Any]


def _store(total: Any, gradient: Any, factor: float, adds: bool) -> None:
    if adds:
        total += factor * np.asarray(gradient).ravel()
    else:
        np.multiply(np.asarray(gradient).ravel(), factor, out=total)


class OwnGradient(Network):
    """The parameters are one array, and the function gives the loss and its gradient."""

    def __init__(self, loss: BatchLoss, params: Any, columns: Columns, subset: Any) -> None:
        masks = masks_of({"params": params.shape}, None if subset is None else {"params": subset})
        dtype = np.float32 if params.dtype == np.float32 else np.float64
        super().__init__(columns, list(masks.values()), dtype)
        self._loss, self._arrays = loss, columns.arrays
        self._params = self.flat.reshape(params.shape)
        self.read(params)

    def evaluate(self, rows: Rows, factor: float | None, adds: bool) -> float:
        with np.errstate(all="ignore"):  # a step that is too long is found by its overflow
            value, gradient = self._loss(self._params, [array[rows] for array in self._arrays])
            if factor is not None:
                _store(self.flat_gradient, gradient, factor, adds)
        return float(value)

    def read(self, checkpoint: Any) -> None:
        if np.shape(checkpoint) != self._params.shape:
            raise InputError(f"a checkpoint must have the shape {self._params.shape} of params")
        self._params[...] = checkpoint


class JaxNetwork(Network):
    """The weights are the floating-point arrays of a pytree, named by their paths."""

    def __init__(self, loss: BatchLoss, params: Any, columns: Columns, subset: Any) -> None:
        self._jax = jax = optional("jax", "llc() of a function without its gradient")
        self._loss = loss
        paths, self._tree = jax.tree_util.tree_flatten_with_path(params)
        self._leaves = [leaf for _, leaf in paths]
        self._places = {
            jax.tree_util.keystr(path, simple=True, separator=".") or "params": place
            for place, (path, leaf) in enumerate(paths)
            if isinstance(leaf, float)
            or (hasattr(leaf, "dtype") and jax.numpy.issubdtype(leaf.dtype, jax.numpy.floating))
        }
        self._shapes = {name: np.shape(self._leaves[at]) for name, at in self._places.items()}
        if not self._shapes.keys() - {"params"} and hasattr(subset, "shape"):
            subset = {"params": subset}
        masks = masks_of(self._shapes, subset)
        self._chosen = list(masks)
        dtype = jax.numpy.result_type(np.float32, *(self._leaves[self._places[k]] for k in masks))
        super().__init__(columns, list(masks.values()), dtype)
        self._arrays = [np.asarray(array) for array in columns.arrays]
        self._arrays = [
            a.astype(dtype, copy=False) if a.dtype.kind == "f" else a for a in self._arrays
        ]
        self._pieces: dict[tuple[int, int], Any] = {}
        self._value, self._value_and_gradient = (
            jax.jit(self._of_flat),
            jax.jit(jax.value_and_grad(self._of_flat)),
        )
        self.read(params)

    def _of_flat(self, flat: Any, others: dict[str, Any], arrays: list[Any]) -> Any:
        leaves = list(self._leaves)
        parts = dict(zip(self._chosen, self._jax.numpy.split(flat, self.ends[:-1]), strict=True))
        for name, value in (parts | others).items():
            leaves[self._places[name]] = value.reshape(self._shapes[name])
        value = self._loss(self._tree.unflatten(leaves), arrays)
        return self._jax.numpy.sum(value[0] if isinstance(value, tuple) else value)

    def _batch(self, rows: Rows) -> Any:
        if not isinstance(rows, slice):
            return [array.take(rows, axis=0) for array in self._arrays]
        if (key := (rows.start, rows.stop)) not in self._pieces:
            self._pieces[key] = self._jax.device_put([array[rows] for array in self._arrays])
        return self._pieces[key]

    def evaluate(self, rows: Rows, factor: float | None, adds: bool) -> float:
        if factor is None:
            return float(self._value(self.flat, self._others, self._batch(rows)))
        value, gradient = self._value_and_gradient(self.flat, self._others, self._batch(rows))
        _store(self.flat_gradient, gradient, factor, adds)
        return float(value)

    def read(self, checkpoint: Any) -> None:
        leaves, tree = self._jax.tree_util.tree_flatten(checkpoint)
        if tree != self._tree:
            raise InputError("a checkpoint must be a pytree of the same structure as params")
        values = {name: leaves[place] for name, place in self._places.items()}
        for name, shape in self._shapes.items():
            if np.shape(values[name]) != shape:
                raise InputError(f"a checkpoint has no '{name}' of shape {shape}")
        self.flat[:] = np.concatenate([np.ravel(values.pop(name)) for name in self._chosen])
        self._others = {name: self._jax.numpy.asarray(value) for name, value in values.items()}


def function_network(
    function: Any, loss: Any, params: Any, columns: Columns, subset: Any
) -> Network:
    """Without a `loss`, the function is itself one of the parameters and a batch."""
    if loss is not None and not takes_the_model(loss):
        return JaxNetwork(
            lambda tree, arrays: loss(function(tree, *(arrays[:-1] or arrays)), arrays[-1]),
            params,
            columns,
            subset,
        )
    of_batch = with_batch(function if loss is None else loss, columns.names)
    if isinstance(params, np.ndarray):
        answer = of_batch(params, [array[:2] for array in columns.arrays])
        if isinstance(answer, tuple) and len(answer) == 2:
            if np.size(answer[1]) != params.size:
                found = np.size(answer[1])
                raise InputError(f"the gradient has {found} elements, and params {params.size}")
            return OwnGradient(of_batch, params, columns, subset)
    return JaxNetwork(of_batch, params, columns, subset)
