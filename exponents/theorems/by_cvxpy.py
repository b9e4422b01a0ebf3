"""`solver="cvxpy"`: solve the program of each point's worst event.

A conic solver's status proves nothing about a small exponent. So the bracket stays that of the
certified solvers, widened to hold cvxpy's value, and it shows how accurate that value is.
"""

from dataclasses import replace

import cvxpy as cp
import numpy as np

from .. import programs
from ..core.arrays import Floats, shaped
from ..core.exponent import Exponent
from ..core.minimiser import Minimiser
from ..core.model import Model, flatten, point_of
from ..programs import conic
from ..programs.event import EventProgram
from . import known_laws, lower_bound, outlier_sets, universal
from .answer import Theorem


def _program(theorem: Theorem, model: Model, worst: Minimiser) -> cp.Problem:
    sizes = dict(zip(worst.labels, worst.sizes.tolist(), strict=True))
    outliers = [i for i in worst.sequences.tolist() if i >= 0]
    match theorem:
        case known_laws.theorem_1 | known_laws.theorem_8:
            return programs.theorem_8(model, *outliers)
        case known_laws.proposition_7:
            return programs.proposition_7(model, *outliers)
        case known_laws.chernoff_limit:
            return programs.chernoff_limit(model)
        case lower_bound.theorem_10 if model.distinct:
            optimal = known_laws.proposition_7(model, *flatten(model)).upper.item()
            return programs.theorem_10(model, outliers[0], optimal)
        case lower_bound.theorem_3 | lower_bound.theorem_10:
            return programs.theorem_10(model)
        case outlier_sets.theorem_9_distinct:
            return programs.theorem_9(model, outliers)
        case universal.theorem_2 | universal.theorem_9:
            return programs.theorem_9(model, sizes["missed"])
    kept, missed, named = (sizes.get(role, 0) for role in ("kept", "missed", "named"))
    return programs.theorem_11(model, kept, missed, named)


def _solved(problem: cp.Problem, worst: Minimiser) -> tuple[float, Floats]:
    """The value, and a type for each row of `worst` that the program has a variable for."""
    types = worst.types.copy()
    if isinstance(problem, EventProgram):
        found = problem.event.bracket()
        if found.minimiser.labels == worst.labels:
            return found.value, found.minimiser.types
        value = found.value
    else:
        value = conic.solve(problem).value
    if not np.isfinite(value):
        raise ValueError("cvxpy cannot solve this model's program; use solver='auto'")
    for row, (label, i) in enumerate(zip(worst.labels, worst.sequences, strict=True)):
        names = {label, f"{label}_{i}"} | ({"q"} if label != "rest" else set())
        for name in names & problem.var_dict.keys():
            types[row] = np.maximum(problem.var_dict[name].value, 0)
    return max(value, 0), types / types.sum(1, keepdims=True)


def solve_again(theorem: Theorem, model: Model, result: Exponent) -> Exponent:
    """Put cvxpy's value and types in the result. Limits, and values of 0 or ∞, need no solver."""
    values = np.array(result.value)
    minimiser = result.minimiser
    for index in np.ndindex(model.shape):
        point = point_of(model, index)
        worst = minimiser[index]
        if values[index] not in (0, np.inf) and point.M < np.inf:
            values[index], types = _solved(_program(theorem, point, worst), worst)
            minimiser.types[index][minimiser.sizes[index] > 0] = types
    numbers = values, np.minimum(result.lower, values), np.maximum(result.upper, values)
    value, lower, upper = (shaped(np.asarray(array), model.shape) for array in numbers)
    return replace(result, value=value, lower=lower, upper=upper, solver="cvxpy")
