"""D(γ_i ‖ the mean of all the types).

After Geiger, Koch, Mihaljević and Toller, arXiv:2601.00712.
"""

from ..core.arrays import Floats
from ..core.entropy import divergence
from .contrast import Contrast, Rows


class Mean(Contrast):
    name = "mean"
    title = "mean test"
    by_mean = True

    def distance(self, rows: Rows) -> Floats:
        return divergence(rows.types, rows.mean, axis=1)
