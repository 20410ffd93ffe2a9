"""The verbs' keyword options. Each is the command-line option of the same name."""

from collections.abc import Sequence
from typing import TypedDict

from ._arguments import FilePath
from ._table import Data
from ._watch import ProgressOption


class SamplerOptions(TypedDict, total=False):
    seed: int
    threads: int | None
    progress: ProgressOption
    sampler: str | None
    metric: str | None
    precision: float | None
    chains: int | None
    warmup: int | None
    iterations: int | None
    budget: int | None
    max_depth: int | None
    acceptance: float | None


class StudyOptions(SamplerOptions, total=False):
    criteria: str | Sequence[str] | None
    route: str | None
    time_limit: float | None
    drop_missing: bool
    test: Data | None
    refit: bool
    kfold: int | None
    group: str | None
    encoding: str | None
    missing: str | None
    separator: str | None
    decimal: str | None


class CompareOptions(StudyOptions, total=False):
    optimize: str | None
    by: str | None
    subsets: bool


class FitOptions(StudyOptions, total=False):
    temper: bool
    beta: float | None
    predict: Data | None
    latent: FilePath | None
    latent_for: Data | None
    local: bool
    localization: float | None
    step: float | None
    batch: int | None
