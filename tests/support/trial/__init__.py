"""Problems with independent answers, for checking that the stated errors are honest."""

from . import latent, ordinary, regression, troubled
from .oracles import KEYS, PROBLEMS, attempt, is_confidently_wrong

__all__ = [
    "KEYS",
    "PROBLEMS",
    "attempt",
    "is_confidently_wrong",
    "latent",
    "ordinary",
    "regression",
    "troubled",
]
