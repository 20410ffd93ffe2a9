"""A PyTorch module for llc(). For the length of the call its parameters are views of the flat
weights, so a step copies none, and tied weights and penalties that refer to them still work."""

import contextlib
import os
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import torch

from ._call import InputError
from ._llc_data import Columns
from ._llc_network import Network, Rows, masks_of, takes_the_model, with_batch

_TARGET_KEYS = ("labels", "label", "targets", "target", "y")


def _named(module: Any, subset: Any) -> Any:
    """The subset with names in place of any submodules and parameters."""
    if subset is None or isinstance(subset, str | Mapping):
        return subset
    names = {id(p): name for name, p in module.named_parameters()}
    found = []
    for item in [subset] if isinstance(subset, torch.nn.Module | torch.Tensor) else subset:
        is_module = isinstance(item, torch.nn.Module)
        for part in [p for p in item.parameters() if p.requires_grad] if is_module else [item]:
            if isinstance(part, torch.Tensor) and id(part) not in names:
                raise InputError("subset holds a tensor that is no parameter of the module")
            found.append(names.get(id(part), part))
    return found


def _batch_loss(loss: Any, names: list[str] | None) -> Callable[[Any, list[Any]], Any]:
    if loss is not None and takes_the_model(loss):
        return with_batch(loss, names)
    if names is None:
        if loss is None:
            return lambda module, arrays: module(*arrays)
        return lambda module, arrays: loss(module(*(arrays[:-1] or arrays)), arrays[-1])
    target = next((key for key in _TARGET_KEYS if key in names), names[-1])

    def of_dict(module: Any, arrays: list[Any]) -> Any:
        batch = dict(zip(names, arrays, strict=True))
        if loss is None:
            return module(**batch)
        wanted = batch.pop(target)
        return loss(module(**batch) if len(batch) > 1 else module(*batch.values()), wanted)

    return of_dict


def _state_of(checkpoint: Any) -> Mapping[str, Any]:
    if isinstance(checkpoint, str | os.PathLike):
        checkpoint = torch.load(checkpoint, map_location="cpu", weights_only=True)
    if isinstance(checkpoint, torch.nn.Module):
        checkpoint = checkpoint.state_dict()
    if not isinstance(checkpoint, Mapping):
        kind = type(checkpoint).__name__
        raise TypeError(f"a checkpoint must be a state_dict, a module or a file, not {kind}")
    inner = (checkpoint.get(key) for key in ("state_dict", "model_state_dict", "model"))
    return next((state for state in inner if isinstance(state, Mapping)), checkpoint)


class TorchNetwork(Network):
    """Changes the module, so it is made inside torch_network alone."""

    def __init__(self, module: Any, loss: Any, columns: Columns, subset: Any) -> None:
        trainable = {name: p for name, p in module.named_parameters() if p.requires_grad}
        shapes = {name: tuple(p.shape) for name, p in trainable.items()}
        masks = masks_of(shapes, _named(module, subset))
        self._module, self._loss = module, _batch_loss(loss, columns.names)
        self._chosen = [trainable[name] for name in masks]
        if any(p.is_complex() for p in self._chosen):
            raise InputError("complex weights cannot be measured; leave them out with subset")
        is_double = any(p.dtype == torch.float64 for p in self._chosen)
        self._dtype, self._device = (
            torch.float64 if is_double else torch.float32,
            self._chosen[0].device,
        )
        super().__init__(columns, list(masks.values()), np.float64 if is_double else np.float32)
        self._arrays = [self._tensor_of(array) for array in columns.arrays]
        self._views, self._gradient_views = (
            self._views_of(self.flat),
            self._views_of(self.flat_gradient),
        )
        for tensor in [*module.parameters(), *module.buffers()]:
            tensor.requires_grad_(False)
            tensor.data = tensor.data.to(self._dtype) if tensor.is_floating_point() else tensor.data
        for parameter, view in zip(self._chosen, self._views, strict=True):
            parameter.data = view.copy_(parameter.data).to(parameter.device)
            parameter.requires_grad_(True)
        self._elsewhere = [
            (p.data, view)
            for p, view in zip(self._chosen, self._views, strict=True)
            if not p.is_cpu
        ]

    def _tensor_of(self, array: Any) -> Any:
        tensor = array if isinstance(array, torch.Tensor) else torch.tensor(np.array(array))
        if tensor.is_floating_point():
            return tensor.to(self._dtype)
        return tensor.long() if tensor.dtype == torch.int32 else tensor

    def _views_of(self, flat: Any) -> list[Any]:
        parts = torch.from_numpy(flat).split([p.numel() for p in self._chosen])
        return [part.view(p.shape) for part, p in zip(parts, self._chosen, strict=True)]

    def _value(self, rows: Rows) -> Any:
        if isinstance(rows, slice):
            arrays = [array[rows] for array in self._arrays]
        else:
            index = torch.from_numpy(rows)
            arrays = [array.index_select(0, index.to(array.device)) for array in self._arrays]
        value = self._loss(self._module, [array.to(self._device) for array in arrays])
        if not isinstance(value, torch.Tensor):
            value = value.get("loss") if isinstance(value, Mapping) else value
            value = value[0] if isinstance(value, tuple) else getattr(value, "loss", value)
        if not isinstance(value, torch.Tensor):
            raise TypeError(f"the loss must be a tensor, not {type(value).__name__}")
        return value.sum() if value.ndim else value

    def evaluate(self, rows: Rows, factor: float | None, adds: bool) -> float:
        for data, view in self._elsewhere:
            data.copy_(view)
        with torch.set_grad_enabled(factor is not None):
            value = self._value(rows)
        if factor is not None:
            if not value.requires_grad:
                raise InputError("the loss has no gradient with respect to the chosen weights")
            gradients = torch.autograd.grad(value, self._chosen, allow_unused=True)
            if not adds:
                self.flat_gradient.fill(0)
            for total, gradient in zip(self._gradient_views, gradients, strict=True):
                if gradient is not None:
                    total.add_(gradient.cpu(), alpha=factor)
        return float(value.item())

    def read(self, checkpoint: Any) -> None:
        state = _state_of(checkpoint)
        views = {id(p): view for p, view in zip(self._chosen, self._views, strict=True)}
        for name, tensor in self._module.state_dict(keep_vars=True).items():
            if not isinstance(tensor, torch.Tensor):
                continue
            if name not in state or tuple(state[name].shape) != tuple(tensor.shape):
                raise InputError(f"a checkpoint has no '{name}' of shape {tuple(tensor.shape)}")
            value = torch.as_tensor(state[name]).detach()
            if id(tensor) in views:
                views[id(tensor)].copy_(value)
            else:
                tensor.data = value.to(tensor.device, tensor.dtype)


def snapshot(checkpoint: Any) -> Any:
    """A module may share its parameters with the one that is about to be changed."""
    return checkpoint.state_dict() if isinstance(checkpoint, torch.nn.Module) else checkpoint


@contextlib.contextmanager
def torch_network(module: Any, loss: Any, columns: Columns, subset: Any) -> Iterator[Network]:
    """The module is in evaluation mode meanwhile, and just as it was afterwards."""
    tensors = [(t, t.data, t.requires_grad) for t in [*module.parameters(), *module.buffers()]]
    modes = [(part, part.training) for part in module.modules()]
    try:
        module.eval()
        with torch.inference_mode(False):
            yield TorchNetwork(module, loss, columns, subset)
    finally:
        for tensor, data, requires_grad in tensors:
            tensor.data = data
            tensor.requires_grad_(requires_grad)
        for part, training in modes:
            part.training = training
