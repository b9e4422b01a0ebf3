"""D(γ_i ‖ the mean of the other types). A row with a symbol of its own scores infinity."""

from .summed import DivergenceFromMean


class LeaveOneOut(DivergenceFromMean):
    name = "leave-one-out"
    title = "leave-one-out test"
