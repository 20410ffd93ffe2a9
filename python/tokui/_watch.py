"""Watching over a long call: progress, Ctrl-C, and exceptions that must not cross into C."""

import math
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from types import FrameType, TracebackType
from typing import Any

from . import _abi

ProgressOption = bool | Callable[[float], object] | None

_QUIET_SECONDS = 1.0
_BAR_WIDTH = 16
# Those whose handlers commonly raise. Windows has no SIGALRM, and it alone has SIGBREAK.
_SIGNALS = [
    getattr(signal, name)
    for name in ("SIGINT", "SIGTERM", "SIGALRM", "SIGBREAK")
    if hasattr(signal, name)
]


class _Bar:
    def __init__(self) -> None:
        self._start = time.monotonic()
        self._line = ""

    def __call__(self, done: float, left: float = math.nan, model: bytes | None = None) -> None:
        seconds = time.monotonic() - self._start
        line = f"[{'#' * int(done * _BAR_WIDTH):{_BAR_WIDTH}}] {done:5.1%}  {seconds:.0f} s"
        line += f", about {math.ceil(left)} s left" if math.isfinite(left) else ""
        line += "  " + os.path.basename(model.decode(errors="replace"))[:30] if model else ""
        line = line.ljust(len(self._line))
        if seconds > _QUIET_SECONDS and line != self._line:
            self._line = line
            print("\r" + line, end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._line:
            print("\r" + " " * len(self._line) + "\r", end="", file=sys.stderr, flush=True)


def _someone_is_looking() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class Watch:
    """A context for library calls that call back. The first exception in a callback or in a
    signal handler stops the call, and is raised on leaving the context."""

    def __init__(self, progress: ProgressOption) -> None:
        if not (progress is None or isinstance(progress, bool) or callable(progress)):
            raise TypeError(f"progress must be True, False or a function, not {progress!r}")
        if progress is None:
            progress = _someone_is_looking()
        self._report = _Bar() if progress is True else progress or (lambda done: None)
        self._failure: BaseException | None = None
        self._handlers: dict[int, Callable[[int, FrameType | None], Any]] = {}
        self.progress = _abi.Progress(self.guarded(self._report))
        self.monitor = _abi.Monitor(self.guarded(self._monitor))

    def _monitor(self, done: float, left: float, model: bytes | None, stage: bytes | None) -> None:
        if isinstance(self._report, _Bar):
            self._report(done, left, model)
        else:
            self._report(done)

    def guarded(self, function: Callable[..., object]) -> Callable[..., int]:
        """`function` as a C callback: it drops `user`, and gives nonzero to stop the call."""

        def callback(user: object, *arguments: Any) -> int:
            try:
                if self._failure is None:
                    function(*arguments)
            except BaseException as failure:
                self._failure = self._failure or failure
            return self._failure is not None

        return callback

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        # A handler runs as a callback is entered, before its `try`, where ctypes would swallow
        # the exception. A second signal does raise, to get out of a user's endless function.
        if self._failure is not None:
            self._handlers[number](number, frame)
        else:
            self.guarded(self._handlers[number])(None, number, frame)

    def __enter__(self) -> "Watch":
        if threading.current_thread() is threading.main_thread():
            for number in _SIGNALS:
                if callable(handler := signal.getsignal(number)):
                    self._handlers[number] = handler
                    signal.signal(number, self._on_signal)
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)
        self._handlers.clear()
        if isinstance(self._report, _Bar):
            self._report.clear()
        failure, self._failure = self._failure, None
        if failure is not None:
            raise failure from failure.__cause__
