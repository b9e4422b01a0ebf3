"""D(γ_i ‖ the mean of all the types).

After Geiger, Koch, Mihaljević and Toller, arXiv:2601.00712.
"""

from .summed import DivergenceFromMean


class Mean(DivergenceFromMean):
    name = "mean"
    title = "mean test"
    includes_itself = True
