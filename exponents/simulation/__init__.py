"""Error probabilities at a finite length: exact sums, plain and importance sampling."""

from .cross_check import CrossCheck, cross_check
from .error_probability import ErrorProbability, error_probability
from .sample_size import SampleSize, sample_size

__all__ = [
    "CrossCheck",
    "ErrorProbability",
    "SampleSize",
    "cross_check",
    "error_probability",
    "sample_size",
]
