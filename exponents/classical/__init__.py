"""The classical results that the paper leans on, each with its exact probability at a finite n."""

from .divergences import bhattacharyya, chernoff, kl, renyi
from .one_law import sanov, sanov_log_probability
from .quantising import Quantised, quantise
from .two_laws import TradeOff, gutman, hoeffding, hoeffding_log_errors

__all__ = [
    "Quantised",
    "TradeOff",
    "bhattacharyya",
    "chernoff",
    "gutman",
    "hoeffding",
    "hoeffding_log_errors",
    "kl",
    "quantise",
    "renyi",
    "sanov",
    "sanov_log_probability",
]
