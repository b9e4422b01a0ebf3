"""The paper's optimisation problems, for you to read, change and solve.

Each builder takes a model of one point. A problem's `solve` gives the exponent, in nats, or raises
`cvxpy.SolverError`. Its variables are in `problem.var_dict`. `error_event` is the one to edit.

>>> from exponents import Model, programs
>>> problem = programs.theorem_2(Model(mu=[0.3, 0.7], pi=[0.7, 0.3], M=10))
>>> print(f"{problem.solve():.5f}", problem.var_dict["missed"].value.round(2))
0.13873 [0.46 0.54]
"""

from .as_written import as_written
from .convex import (
    chernoff_limit,
    error_event,
    proposition_7,
    reject,
    theorem_1,
    theorem_2,
    theorem_3,
    theorem_8,
    theorem_9,
    theorem_10,
    theorem_11,
)
from .event import ErrorEvent

__all__ = [
    "ErrorEvent",
    "as_written",
    "chernoff_limit",
    "error_event",
    "proposition_7",
    "reject",
    "theorem_1",
    "theorem_2",
    "theorem_3",
    "theorem_8",
    "theorem_9",
    "theorem_10",
    "theorem_11",
]
