"""Error probabilities at a finite length: exact sums, plain and importance sampling."""

from .cross_check import CrossCheck, cross_check
from .error_probability import ErrorProbability, error_probability
from .sample_size import SampleSize, sample_size
from .stopping import StoppingTime, stopping_time

__all__ = [
    "CrossCheck",
    "ErrorProbability",
    "SampleSize",
    "StoppingTime",
    "cross_check",
    "error_probability",
    "sample_size",
    "stopping_time",
]
