"""The atypical stretches of a series.

After Sabeti and Høst-Madsen, "Atypicality for Vector Gaussian Models", 2015. A stretch of length
l is atypical if a code fitted to it, with k parameters, is shorter than the typical code:

    saving = log₂(fitted likelihood / typical likelihood) − ((k + 2)/2) log₂ l − τ  >  0.

>>> import numpy as np
>>> from exponents import atypicality as at
>>> x = np.tile([1.0, -1.0], 500)
>>> x[300:340] += 3
>>> at.scan(x, at.Gaussian(mean=0, cov=1))
[Segment(start=300, stop=340, bits=2...)]
"""

from .categorical import Categorical
from .choosing import fit
from .false_alarms import false_alarm_probability, sample_probability
from .gaussian import Gaussian
from .law import Law
from .scanning import rank, scan
from .segments import Segment
from .threshold import default_tau

__all__ = [
    "Categorical",
    "Gaussian",
    "Law",
    "Segment",
    "default_tau",
    "false_alarm_probability",
    "fit",
    "rank",
    "sample_probability",
    "scan",
]
