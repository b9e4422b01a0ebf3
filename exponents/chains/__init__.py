"""One outlier among M Markov chains. docs/chains.md has the mathematics.

Importing this package tells `optimal_exponent`, `gl_exponent` and the simulations what to do with
a `Model` of two `Chain`s. The test itself is in `detection/transitions.py`.
"""

from ..core.model import ChainModel
from ..simulation.simulator import simulator_for
from ..theorems import gl_for, optimal_for
from .exponents import gl_exponent, optimal_exponent
from .simulator import ChainSimulator

optimal_for.register(ChainModel, optimal_exponent)
gl_for.register(ChainModel, gl_exponent)
simulator_for.register(ChainModel, ChainSimulator)
