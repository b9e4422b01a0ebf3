"""D(γ_i ‖ the mean of the other types). A row with a symbol of its own scores infinity."""

from ..core.arrays import Floats
from ..core.entropy import divergence
from .contrast import Contrast, Rows


class LeaveOneOut(Contrast):
    name = "leave-one-out"
    title = "leave-one-out test"
    by_mean = True

    def distance(self, rows: Rows) -> Floats:
        return divergence(rows.types, rows.mean_of_others, axis=1)
