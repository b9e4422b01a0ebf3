"""Cutting the line into cells of equal mass, where single points may have mass."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Bools, Ints


def cells_of_equal_mass(masses: NDArray[Any], is_atom: Bools, K: int) -> Ints:
    """The cell of each of some rising points. Each atom gets one, and the rest share K.

    A point goes by the middle of its mass. One on a cut goes towards the median, and one on a cut
    at the median stays alone, so that the mirror image of the points gets the same cells.
    """
    rest = np.where(is_atom, 0, masses)
    total = rest.sum() or 1
    below = rest.cumsum() - rest
    above = rest[::-1].cumsum()[::-1] - rest
    from_median = K * (below - above) / (2 * total)  # in cells; an odd K has one astride the median
    cells = np.sign(from_median) * np.ceil(np.abs(from_median) - K % 2 / 2)
    cells = np.where(is_atom, K + np.arange(len(masses)), cells)
    _, firsts, kinds = np.unique(cells, return_index=True, return_inverse=True)
    return firsts.argsort().argsort()[kinds]  # numbered from the left
