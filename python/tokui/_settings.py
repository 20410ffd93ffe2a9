"""The library's options from keyword arguments, and its writers as Python files."""

import ctypes
from collections.abc import Mapping
from typing import Any, BinaryIO

from . import _abi
from ._arguments import filled
from ._call import Handle, call
from ._table import table_of
from ._watch import Watch


class Settings:
    """A tokui_options, and what it points to."""

    def __init__(self, options: Mapping[str, Any], for_callbacks: bool = False) -> None:
        self.watch = Watch(options.get("progress"))
        self.tables = {
            name: table_of(options[name], name, options)
            for name in ("test", "predict", "latent_for")
            if options.get(name) is not None
        }
        pointers = {name: table.pointer for name, table in self.tables.items()}
        given = {"figures": True, **options, **pointers}
        given |= {"progress": None, "monitor": self.watch.monitor, "partial_results": True}
        given |= {name: options.get(name) is not None for name in ("latent", "replicates")}
        if isinstance(criteria := options.get("criteria"), list | tuple):
            given["criteria"] = ",".join(criteria)
        struct = filled(_abi.Options, given)
        # Python functions share the GIL, and many keep buffers of their own.
        struct.threads = struct.threads or int(for_callbacks)
        self._as_parameter_ = ctypes.byref(struct)


def write_through(name: str, source: Handle, file: BinaryIO) -> None:
    """Calls a function of the library that takes a tokui_writer."""
    with Watch(False) as watch:
        put = watch.guarded(lambda address, length: file.write(ctypes.string_at(address, length)))
        call(name, source, _abi.Writer(put), None)
