"""One posterior: the criteria, and the draws as arrays."""

import contextlib
import itertools
import re
from typing import Any

import numpy as np

from . import _arviz
from ._abi import library
from ._arguments import check_names
from ._call import Floats, Handle, InputError, call, copy_of
from ._model import Callbacks
from ._report import Record
from ._result import Result, Table
from ._table import Data, table_of
from ._watch import Watch

# The sampler's records, by ArviZ's names and by Stan's.
_STATISTICS = {
    "lp": b"lp__",
    "acceptance_rate": b"accept_stat__",
    "step_size": b"stepsize__",
    "tree_depth": b"treedepth__",
    "n_steps": b"n_leapfrog__",
    "diverging": b"divergent__",
    "energy": b"energy__",
}
_TERMS_A_CALL = 1 << 20  # few enough that Ctrl-C is heard between two calls


def _axes(indices: list[str]) -> tuple[list[list[str]], list[int]]:
    """The labels along each axis of a variable, and the order that makes its entries row-major.
    A level may have a comma of its own, so only a full grid counts as several axes."""
    places = {tuple(index.split(",")): position for position, index in enumerate(indices)}
    if len({len(place) for place in places}) == 1:
        axes = [list(dict.fromkeys(labels)) for labels in zip(*places, strict=True)]
        if np.prod([len(axis) for axis in axes]) == len(indices):
            return axes, [places[place] for place in itertools.product(*axes)]
    return [indices], list(range(len(indices)))


def _variables(posterior: Handle, count: int) -> dict[str, dict[str, Floats]]:
    """The draws by variable and index: "z[3]" is variable "z" at "3"."""
    variables: dict[str, dict[str, Floats]] = {}
    for position in itertools.count():
        encoded = library.tokui_posterior_name(posterior, position)
        if encoded is None:
            break
        name = encoded.decode(errors="replace")
        parts = re.fullmatch(r"([^\[]+)\[(.+)\]", name, re.DOTALL)
        variable, index = parts.groups() if parts else (name, "")
        values = copy_of(library.tokui_posterior_values(posterior, position), count)
        variables.setdefault(variable, {})[index] = values
    return variables


class Fit(Result):
    """A Result with draws.

    Attributes:
        posterior: each variable's draws, with shape (chain, draw, ...).
        coords: for each variable, the labels along its further axes.
    """

    __module__ = "tokui"
    _latent: Record | None = None

    def __init__(
        self, handle: Handle, posterior: Handle, watch: Watch, callbacks: Callbacks | None
    ) -> None:
        super().__init__(handle)
        self._source: tuple[Handle, Watch, object] | None = posterior, watch, callbacks
        self._has_log_lik = callbacks is None or bool(callbacks.struct.pointwise)
        self._log_lik: Floats | None = None
        chains = library.tokui_posterior_chains(posterior)
        self._shape = chains, library.tokui_posterior_draws(posterior)
        self._statistics = {name: np.empty(self._shape) for name in _STATISTICS}
        for name, values in self._statistics.items():
            call("posterior_statistic", posterior, _STATISTICS[name], values.ctypes.data)
        self.posterior: dict[str, Floats] = {}
        self.coords: dict[str, list[list[str]]] = {}
        for name, entries in _variables(posterior, chains * self._shape[1]).items():
            axes, order = ([], [0]) if list(entries) == [""] else _axes(list(entries))
            stacked = np.stack(list(entries.values()), axis=-1)[:, order]
            self.posterior[name] = stacked.reshape(*self._shape, *map(len, axes))
            self.coords[name] = axes

    def log_lik(self) -> Floats:
        """The pointwise log-likelihood, with shape (chain, draw, observation)."""
        if self._log_lik is None:
            if self._source is None:
                raise InputError("the model has no pointwise function")
            posterior, watch, _ = self._source
            n = self._record.n
            values = np.empty((self._shape[0] * self._shape[1], n))
            step = max(1, _TERMS_A_CALL // n)
            for first in range(0, len(values), step):
                block = values[first : first + step]
                with watch:
                    call("posterior_log_lik", posterior, first, len(block), block.ctypes.data)
            self._log_lik = values.reshape(*self._shape, n)
        return self._log_lik

    def latent(self, data: Data | None = None, **reading: str) -> Record:
        """Each row's class probabilities or factor scores, as arrays that pandas.DataFrame takes.

        The keys are "row", from 1; then "p1", "p2", ... and "class", or "score1", ... and
        "sd1", ...; and "mcse". In a hidden Markov model "class" is the likeliest path.

        Args:
            data: new rows, as fit takes them; by default the fitted ones.
            reading: encoding, separator, decimal and missing, for a file.
        """
        check_names(reading, ("encoding", "separator", "decimal", "missing"), "latent")
        if data is None and self._latent is not None:
            return self._latent
        if self._source is None:
            raise InputError("a fit that was pickled has only the latent variables it had then")
        table, found = None if data is None else table_of(data, "data", reading), Handle("latent")
        call("posterior_latent", self._source[0], table, found.place)
        columns = Record()
        while (name := library.tokui_latent_name(found, len(columns))) is not None:
            address = library.tokui_latent_values(found, len(columns))
            values = copy_of(address, library.tokui_latent_rows(found))
            columns[name.decode()] = values.astype(int) if name in (b"row", b"class") else values
        if data is None:
            self._latent = columns
        return columns

    def to_pandas(
        self,
        table: Table = "parameters",
    ) -> Any:
        """The posterior summary, or another of the result's tables, as a DataFrame."""
        return super().to_pandas(table)

    def to_arviz(self, log_lik: bool = True) -> Any:
        """The draws as a DataTree (InferenceData before ArviZ 1), with the log-likelihood unless
        `log_lik` is False."""
        terms = self.log_lik() if log_lik and self._has_log_lik else None
        return _arviz.tree(self.posterior, self.coords, self._statistics, terms)

    def __getstate__(self) -> dict[str, Any]:
        if self._has_log_lik:
            self.log_lik()
        with contextlib.suppress(InputError):
            self.latent()
        return {**super().__getstate__(), "_source": None}
