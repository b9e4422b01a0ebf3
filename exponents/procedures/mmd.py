"""‖γ_i − the mean of the other types‖²: MMD², with the kernel that only tells symbols apart.

After Zou, Liang, Poor and Shi, arXiv:1405.2294.
"""

import numpy as np

from ..core.arrays import Floats
from .summed import Summed


class MMD(Summed):
    name = "mmd"
    title = "MMD test"

    def terms(self, shares: Floats, mean_shares: Floats) -> Floats:
        return np.square(shares - mean_shares)
