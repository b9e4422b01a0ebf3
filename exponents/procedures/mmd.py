"""‖γ_i − the mean of the other types‖²: MMD², with the kernel that only tells symbols apart.

After Zou, Liang, Poor and Shi, arXiv:1405.2294.
"""

import numpy as np

from ..core.arrays import Floats
from .contrast import Contrast, Rows


class MMD(Contrast):
    name = "mmd"
    title = "MMD test"
    by_mean = True

    def distance(self, rows: Rows) -> Floats:
        return np.square(rows.types - rows.mean_of_others).sum(1)
