"""Error exponents for universal outlier hypothesis testing.

The theorems are numbered as in Li, Nitinawarat and Veeravalli, "Universal Outlier Hypothesis
Testing", IEEE Transactions on Information Theory 60(7), 2014.
"""

from importlib import import_module
from types import ModuleType

from . import chains  # noqa: F401 (it tells the functions below what to do with chains)
from .classical import (
    Quantised,
    TradeOff,
    bhattacharyya,
    chernoff,
    entropy,
    gutman,
    hoeffding,
    hoeffding_log_errors,
    kl,
    neyman_pearson,
    quantise,
    renyi,
    sanov,
    sanov_log_probability,
)
from .core.chain import Chain
from .core.exponent import Exponent, UncertifiedWarning
from .core.minimiser import Minimiser
from .core.model import Model
from .core.probability import Probability
from .core.rules import NoAnswerError
from .detection import Detection, Monitor, detect
from .procedures import error_exponent
from .procedures.contrast import Contrast
from .procedures.functions import Decision
from .procedures.procedure import Procedure
from .procedures.reject import Reject
from .procedures.verdicts import Verdicts
from .reading.counting import count_symbols
from .simulation import (
    CrossCheck,
    ErrorProbability,
    SampleSize,
    StoppingTime,
    cross_check,
    error_probability,
    sample_size,
    stopping_time,
)
from .theorems import (
    gl_exponent,
    gl_lower_bound,
    optimal_exponent,
    reject_exponent,
    reject_second_order,
    sequential_exponent,
)

__all__ = [
    "Chain",
    "Contrast",
    "CrossCheck",
    "Decision",
    "Detection",
    "ErrorProbability",
    "Exponent",
    "Minimiser",
    "Model",
    "Monitor",
    "NoAnswerError",
    "Probability",
    "Procedure",
    "Quantised",
    "Reject",
    "SampleSize",
    "StoppingTime",
    "TradeOff",
    "UncertifiedWarning",
    "Verdicts",
    "bhattacharyya",
    "chernoff",
    "count_symbols",
    "cross_check",
    "detect",
    "entropy",
    "error_exponent",
    "error_probability",
    "gl_exponent",
    "gl_lower_bound",
    "gutman",
    "hoeffding",
    "hoeffding_log_errors",
    "kl",
    "neyman_pearson",
    "optimal_exponent",
    "quantise",
    "reject_exponent",
    "reject_second_order",
    "renyi",
    "sample_size",
    "sanov",
    "sanov_log_probability",
    "sequential_exponent",
    "stopping_time",
]

_LOADED_ON_FIRST_USE = "atypicality", "impossibility", "plots", "programs"


def __getattr__(name: str) -> ModuleType:
    """These subpackages take up to a second to import, so they wait until they are asked for."""
    if name in _LOADED_ON_FIRST_USE:
        return import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_LOADED_ON_FIRST_USE]
