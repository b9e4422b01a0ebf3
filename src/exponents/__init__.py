"""Error exponents for universal outlier hypothesis testing.

The theorems are numbered as in Li, Nitinawarat and Veeravalli, "Universal Outlier Hypothesis
Testing", IEEE Transactions on Information Theory 60(7), 2014.
"""

from .divergences import bhattacharyya, chernoff, kl
from .exponent import Exponent, UncertifiedWarning
from .minimiser import Minimiser
from .model import Model
from .theorems import gl_exponent, gl_lower_bound, optimal_exponent
from .theorems.settings import NoAnswerError

__all__ = [
    "Exponent",
    "Minimiser",
    "Model",
    "NoAnswerError",
    "UncertifiedWarning",
    "bhattacharyya",
    "chernoff",
    "gl_exponent",
    "gl_lower_bound",
    "kl",
    "optimal_exponent",
]
