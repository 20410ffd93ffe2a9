"""What every verb gives back: the library's JSON to read, and its text to print."""

import contextlib
import importlib
import inspect
import json
import os
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, BinaryIO

from ._arguments import FilePath
from ._call import Handle, InputError, TokuiWarning, respell
from ._page import Figure, Page, notebook_html, page_of


class Record(dict[str, Any]):
    """An object of the JSON report. Its keys are attributes too; null is None."""

    __module__ = "tokui"

    def __getattr__(self, key: str) -> Any:
        try:
            return self["lambda" if key == "lambda_" else key]
        except KeyError:
            raise AttributeError(f"there is no '{key}' here, only {', '.join(self)}") from None

    def __dir__(self) -> Iterable[str]:
        return [*super().__dir__(), *self]


def _record_of(pairs: list[tuple[str, Any]]) -> Record:
    record = Record(pairs)
    for key in ("message", "reason", "error"):
        if isinstance(record.get(key), str):
            record[key] = respell(record[key])
    for key, reason in record.get("reasons", {}).items():
        record["reasons"][key] = respell(reason)
    return record


def _levels_to_caller() -> int:
    frame, levels = inspect.currentframe(), 0
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, levels = frame.f_back, levels + 1
    return levels


def optional(package: str, purpose: str) -> ModuleType:
    """Imports a package that only some features need."""
    try:
        return importlib.import_module(package)
    except ModuleNotFoundError as missing:
        if missing.name != package:
            raise
        raise ModuleNotFoundError(f"{purpose} needs {package}: pip install {package}") from None


def frame_of(records: Iterable[dict[str, Any]], index: str | list[str] | None) -> Any:
    """A pandas frame of the records' scalars, with NaN for null."""
    rows = [
        {
            key: float("nan") if value is None else value
            for key, value in record.items()
            if not isinstance(value, list | dict)
        }
        for record in records
    ]
    frame = optional("pandas", "to_pandas()").DataFrame(rows)
    return frame.set_index(index) if index else frame


@contextlib.contextmanager
def whole_file(path: FilePath) -> Iterator[BinaryIO]:
    """A file that appears under its name only if the context ends well."""
    place = Path(path).expanduser()
    if place.exists() and not place.is_file():  # a device or a pipe cannot be replaced
        with place.open("wb") as device:
            yield device
        return
    place = place.resolve()
    temporary = place.with_name(f"{place.name}.{os.getpid()}.tmp")
    try:
        with temporary.open("wb") as file:
            yield file
        temporary.replace(place)
    finally:
        temporary.unlink(missing_ok=True)


def write_whole(path: FilePath, text: str) -> None:
    with whole_file(path) as file:
        file.write(text.encode())


class Report:
    """Prints as the command does. The keys of the command's JSON are its attributes."""

    def __init__(self, as_json: str, text: str, page: Page | Handle) -> None:
        self._json, self._text = as_json, respell(text.rstrip("\n"))
        self._record: Record = json.loads(as_json, object_pairs_hook=_record_of)
        self._page = page  # a handle is drawn only if somebody looks

    def to_dict(self) -> dict[str, Any]:
        """Everything that the command prints with --json."""
        return dict(json.loads(self._json))

    @property
    def figures(self) -> dict[str, Figure]:
        """The plots by name, each as the text of an SVG file."""
        return self._drawn().figures

    def to_html(self, path: FilePath | None = None) -> str | None:
        """The self-contained page that --report writes: saved at `path`, or else returned."""
        page = self._drawn().html
        if page is None:
            raise InputError("this result has no page")
        if path is None:
            return page
        write_whole(path, page)
        return None

    def _drawn(self) -> Page:
        if isinstance(self._page, Handle):
            self._page = page_of(self._page)
        return self._page

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_page": self._drawn()}

    def _repr_html_(self) -> str:
        return notebook_html(self._text, self.figures)

    def _keys(self) -> Record:
        return self._record

    def _warn(self) -> None:
        """Issues the warnings at the user's own line."""
        models = self._record.get("models", [])
        for owner in [self._record, *(m for m in models if isinstance(m, dict))]:
            name = owner.get("name")
            subject = f"{name}: " if name and len(models) > 1 else ""
            for item in owner.get("warnings", []):
                warning = TokuiWarning(subject + item.message)
                warning.code, warning.model = item.code, name
                warnings.warn(warning, stacklevel=_levels_to_caller())

    def __getattr__(self, key: str) -> Any:
        if key.startswith("_"):
            raise AttributeError(key)
        return getattr(self._keys(), key)

    def __dir__(self) -> Iterable[str]:
        return [*super().__dir__(), *self._keys()]

    def __repr__(self) -> str:
        return self._text
