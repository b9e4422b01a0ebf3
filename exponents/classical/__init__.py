"""The classical results that the paper leans on, each with its exact probability at a finite n."""

from .divergences import bhattacharyya, chernoff, kl
from .one_law import sanov, sanov_log_probability
from .two_laws import TradeOff, hoeffding, hoeffding_log_errors

__all__ = [
    "TradeOff",
    "bhattacharyya",
    "chernoff",
    "hoeffding",
    "hoeffding_log_errors",
    "kl",
    "sanov",
    "sanov_log_probability",
]
