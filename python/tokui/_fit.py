"""One posterior: the criteria, and the draws as arrays."""

import contextlib
import itertools
import math
import re
from typing import Any

import numpy as np

from . import _arviz
from ._abi import library
from ._arguments import FilePath, suggesting_names
from ._call import Floats, Handle, InputError, call, copy_of
from ._report import Record
from ._result import Functions, Result, Table
from ._table import Data, table_of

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
        if math.prod(map(len, axes)) == len(indices):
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
    _posterior: Handle | None = None
    _arguments: dict[str, Any] | None = None  # of tokui.fit, for update()

    def __init__(
        self,
        handle: Handle,
        posterior: Handle,
        functions: Functions | None,
        arguments: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(handle, functions)
        self._posterior, self._arguments = posterior, arguments
        self._has_log_lik = all(
            each.struct.pointwise for each in (functions[1] if functions else ())
        )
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

    def _draws(self) -> Handle:
        if self._posterior is None:
            self._posterior = self._hand_back(0, {"check": "none", "figures": False})[1]
        return self._posterior

    def log_lik(self) -> Floats:
        """The pointwise log-likelihood, with shape (chain, draw, observation)."""
        if self._log_lik is None:
            if not self._has_log_lik:
                raise InputError("the model has no pointwise function")
            posterior, watch = self._draws(), self._watch()
            n = self._record.n
            values = np.empty((self._shape[0] * self._shape[1], n))
            step = max(1, _TERMS_A_CALL // n)
            for first in range(0, len(values), step):
                block = values[first : first + step]
                with watch:
                    call("posterior_log_lik", posterior, first, len(block), block.ctypes.data)
            self._log_lik = values.reshape(*self._shape, n)
        return self._log_lik

    @suggesting_names
    def latent(
        self,
        data: Data | None = None,
        *,
        encoding: str | None = None,
        missing: str | None = None,
        separator: str | None = None,
        decimal: str | None = None,
    ) -> Record:
        """Each row's class probabilities or factor scores, as arrays that pandas.DataFrame takes.

        The keys are "row", from 1; then "p1", "p2", ... and "class", or "score1", ... and
        "sd1", ...; and "mcse". In a hidden Markov model "class" is the likeliest path.

        Args:
            data: new rows, as fit takes them; by default the fitted ones.

        The other arguments are those of compare.
        """
        reading = dict(locals())
        if data is None and self._latent is not None:
            return self._latent
        table, found = None if data is None else table_of(data, "data", reading), Handle("latent")
        call("posterior_latent", self._draws(), table, found.place)
        columns = Record()
        while (name := library.tokui_latent_name(found, len(columns))) is not None:
            address = library.tokui_latent_values(found, len(columns))
            values = copy_of(address, library.tokui_latent_rows(found))
            is_whole = name in (b"row", b"class")
            columns[name.decode()] = values.astype(np.int64) if is_whole else values
        if data is None:
            self._latent = columns
        return columns

    def _parameters(self, *roles: str) -> list[Record]:
        return [p for p in self.models[0].parameters if p.get("role", "parameter") in roles]

    def _coefficients(self) -> list[Record]:
        return self._parameters("coefficient") or self._parameters("parameter")

    @property
    def nobs(self) -> int:
        """The number of observations."""
        return int(self._record.n)

    def coef(self) -> Record:
        """The posterior means of a regression's coefficients, or of another model's population
        parameters, by name."""
        return Record((each.name, each.mean) for each in self._coefficients())

    def ranef(self) -> Record:
        """The posterior means of the group effects, by name."""
        return Record((each.name, each.mean) for each in self._parameters("group_effect"))

    def confint(self, level: float = 0.95) -> Record:
        """The central posterior interval of each of coef(), as a pair."""
        found, _ = self._hand_back(0, {"level": level, "check": "none", "figures": False})
        ends = {each.name: (each.lower, each.upper) for each in Result(found).parameters}
        return Record((name, ends[name]) for name in self.coef())

    def vcov(self) -> Floats:
        """The posterior covariance matrix of coef(), in its order."""
        names, count = [each.name for each in self.models[0].parameters], math.prod(self._shape)
        addresses = [
            library.tokui_posterior_values(self._draws(), names.index(n)) for n in self.coef()
        ]
        return np.atleast_2d(np.cov([copy_of(address, count) for address in addresses]))

    def _responses(self) -> list[str]:
        names = (library.tokui_posterior_response(self._draws(), r) for r in itertools.count())
        return [name.decode(errors="replace") for name in itertools.takewhile(bool, names)]

    def _by_row(self, values: Floats) -> Floats:
        """From (..., response, row) to (..., row), or with several to (..., row, response)."""
        return values[..., 0, :] if values.shape[-2] == 1 else np.swapaxes(values, -1, -2)

    def observed(self) -> Floats:
        """The responses, coded as posterior_predict() codes them, with a column for each where
        there are several."""
        values = np.empty((len(self._responses()), self.nobs))
        call("posterior_observed", self._draws(), values.ctypes.data)
        return self._by_row(values)

    def fitted(self) -> Floats:
        """Each observation's predictive mean, in the shape of observed()."""
        means = self._predict(None, {"progress": False}).mean
        return self._by_row(means.reshape(self.nobs, -1).T)

    def residuals(self) -> Floats:
        """observed() less fitted()."""
        return np.subtract(self.observed(), self.fitted(), dtype=np.float64)

    @suggesting_names
    def posterior_predict(
        self,
        data: Data | None = None,
        *,
        encoding: str | None = None,
        missing: str | None = None,
        separator: str | None = None,
        decimal: str | None = None,
    ) -> Floats:
        """Replicated responses, with shape (chain, draw, row), and a last axis for the responses
        where there are several.

        Args:
            data: new rows, as fit takes them; by default the fitted ones.

        The other arguments are those of compare.
        """
        table = None if data is None else table_of(data, "data", dict(locals()))
        rows = self.nobs if table is None else library.tokui_table_rows(table)
        values = np.empty((*self._shape, len(self._responses()), rows))
        call("posterior_replicates", self._draws(), table, values.ctypes.data)
        return self._by_row(values)

    def update(self, model: FilePath | None = None, **changes: Any) -> "Fit":
        """Fits again, with another model, other `data`, or any other argument of tokui.fit().

        It writes no file that is not named again. After pickling it needs `data`.
        """
        from ._study import fit

        earlier = self._arguments or {"model": self.models[0].get("spec", self.models[0].name)}
        files = dict.fromkeys(("save", "replicates", "latent", "latent_for"))
        arguments = earlier | files | changes | ({} if model is None else {"model": model})
        if arguments.get("data") is None:
            raise InputError("this fit does not hold its data; give update() them as data=")
        return fit(**arguments)

    def to_pandas(
        self,
        table: Table = "parameters",
    ) -> Any:
        """The posterior summary, or another of the result's tables, as a DataFrame."""
        return super().to_pandas(table)

    def to_arviz(self, log_lik: bool = True, replicates: bool = True) -> Any:
        """The draws as a DataTree (InferenceData before ArviZ 1).

        Args:
            log_lik: add the pointwise log-likelihood.
            replicates: add replicated and observed responses, where the model can draw them.
        """
        is_prior = self.models[0].method == "prior"
        terms = self.log_lik() if log_lik and self._has_log_lik and not is_prior else None
        responses = {}
        with contextlib.suppress(InputError):
            names = self._responses() if replicates else []
            if names:
                drawn = self.posterior_predict().reshape(*self._shape, self.nobs, -1)
                observed = self.observed().reshape(self.nobs, -1)
                responses = {name: (drawn[..., r], observed[:, r]) for r, name in enumerate(names)}
        return _arviz.tree(
            self.posterior, self.coords, self._statistics, terms, responses, is_prior
        )

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        if state.get("_saved") is None and self._has_log_lik:
            state["_log_lik"] = self.log_lik()
        plain = (str, int, float, type(None))
        arguments = self._arguments and {
            name: value for name, value in self._arguments.items() if isinstance(value, plain)
        }
        return {**state, "_posterior": None, "_arguments": arguments}
