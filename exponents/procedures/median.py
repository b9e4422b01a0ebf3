"""D(γ_i ‖ each symbol's median share, normalised).

After Geiger, Koch, Mihaljević and Toller, arXiv:2601.00712. A row that has a symbol which most
rows lack scores infinity.
"""

import numpy as np

from ..core.arrays import TINY, Floats
from ..core.entropy import divergence
from .contrast import Contrast, Rows


class Median(Contrast):
    name = "median"
    title = "median test"

    def distance(self, rows: Rows) -> Floats:
        median = rows.median
        law = median / np.maximum(median.sum(1, keepdims=True), TINY)
        return divergence(rows.types, law, axis=1, to_rank=True)
