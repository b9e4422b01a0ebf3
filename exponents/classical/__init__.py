"""The classical results that the paper leans on, each with its exact probability at a finite n."""

from .divergences import bhattacharyya, chernoff, entropy, kl, renyi
from .neyman_pearson import neyman_pearson
from .one_law import sanov, sanov_log_probability
from .quantising import Quantised, quantise
from .two_laws import TradeOff, gutman, hoeffding, hoeffding_log_errors

__all__ = [
    "Quantised",
    "TradeOff",
    "bhattacharyya",
    "chernoff",
    "entropy",
    "gutman",
    "hoeffding",
    "hoeffding_log_errors",
    "kl",
    "neyman_pearson",
    "quantise",
    "renyi",
    "sanov",
    "sanov_log_probability",
]
