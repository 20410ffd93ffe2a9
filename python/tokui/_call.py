"""Calling the library: its errors as exceptions, and the objects that it hands out."""

import ctypes
import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _abi

Floats = NDArray[np.float64]


class Error(Exception):
    """A call failed. The message names the place and the cause."""

    __module__ = "tokui"


class InputError(Error, ValueError):
    """The data, a model or an option is wrong."""

    __module__ = "tokui"


class FileError(Error, OSError):
    """A file cannot be read or written."""


class TokuiWarning(UserWarning):
    """A result is in doubt. `code` says why, and `model` names the model or is None."""

    __module__ = "tokui"
    code: str = ""
    model: str | None = None


_EXCEPTIONS: dict[int, type[Exception]] = {
    _abi.EINVAL: InputError,
    _abi.EDATA: InputError,
    _abi.EIO: FileError,
    _abi.ENOMEM: MemoryError,
}


def call(name: str, *arguments: Any) -> None:
    """Calls tokui_`name`, which ends with a tokui_error. ctypes releases the GIL meanwhile."""
    error = _abi.ErrorRecord()
    status = getattr(_abi.library, f"tokui_{name}")(*arguments, error)
    if status != _abi.OK:
        raise _EXCEPTIONS.get(status, Error)(respell(error.message.decode(errors="replace")))


def call_for_text(name: str, *arguments: Any) -> str:
    """Calls a function whose last output is text for the caller to free."""
    text = Handle("text")
    call(name, *arguments, text.place)
    return ctypes.string_at(text.pointer).decode(errors="replace")


def respell(message: str) -> str:
    """With the command's options as keyword arguments."""
    if "--" not in message:
        return message
    return call_for_text("respell", message.encode(errors="replace"), b"python")


def copy_of(address: int, count: int) -> Floats:
    """Copies doubles out of the library's memory."""
    values = np.empty(count)
    ctypes.memmove(values.ctypes.data, address, values.nbytes)
    return values


class Handle:
    """Owns one object of the library, once a call has written it to `place`."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.pointer = self._as_parameter_ = ctypes.c_void_p()
        self.place = ctypes.byref(self.pointer)
        self.free = weakref.finalize(
            self, getattr(_abi.library, f"tokui_{kind}_free"), self.pointer
        )
        # Another thread may still be inside a call when the interpreter exits.
        self.free.atexit = False
