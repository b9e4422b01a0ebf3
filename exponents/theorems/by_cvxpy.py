"""`solver="cvxpy"`: solve the program of each point's worst event.

A conic solver's status proves nothing about a small exponent. So the bracket stays that of the
certified solvers, widened to hold cvxpy's value, and it shows how accurate that value is.
"""

import warnings
from contextlib import suppress
from dataclasses import replace

import cvxpy as cp
import numpy as np

from .. import programs
from ..core.arrays import shaped
from ..core.exponent import Exponent
from ..core.minimiser import Minimiser
from ..core.model import Model, flatten, point_of
from . import known_laws, lower_bound, outlier_sets, universal
from .answer import Theorem

_TOLERANCES = 1e-11, 1e-8, 1e-5  # the tightest at which Clarabel finishes is used
_PERSISTENCE = {"min_switch_step_length": 1e-3, "min_terminate_step_length": 1e-6}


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


def _solve(problem: cp.Problem) -> float:
    for tolerance in _TOLERANCES:
        with warnings.catch_warnings(action="ignore"), suppress(cp.SolverError):
            accuracy = dict.fromkeys(["tol_gap_abs", "tol_gap_rel", "tol_feas"], tolerance)
            problem.solve(cp.CLARABEL, **accuracy, **_PERSISTENCE)
            if problem.status in (cp.OPTIMAL, cp.OPTIMAL_INACCURATE):
                # `problem.value` is infinite if rounding leaves a probability at −1e-12.
                return problem.solution.opt_val
    raise ValueError(
        "cvxpy cannot solve this model's program, which is badly scaled; use solver='auto'"
    )


def solve_again(theorem: Theorem, model: Model, result: Exponent) -> Exponent:
    """Put cvxpy's value and types in the result, wherever a convex program gives the exponent."""
    values, minimiser = np.array(result.value), result.minimiser
    for index in np.ndindex(model.shape):
        if values[index] in (0, np.inf) or not np.asarray(result.convex)[index]:
            continue
        problem = _program(theorem, point_of(model, index), minimiser[index])
        values[index] = max(_solve(problem), 0)
        for row in np.flatnonzero(minimiser.sizes[index]):
            label = minimiser.labels[row]
            names = {label, f"{label}_{minimiser.sequences[index][row]}"}
            for name in (names if label == "rest" else {*names, "q"}) & problem.var_dict.keys():
                type_ = np.maximum(problem.var_dict[name].value, 0)
                minimiser.types[index][row] = type_ / type_.sum()
    numbers = values, np.minimum(result.lower, values), np.maximum(result.upper, values)
    value, lower, upper = (shaped(np.asarray(array), model.shape) for array in numbers)
    return replace(result, value=value, lower=lower, upper=upper, solver="cvxpy")
