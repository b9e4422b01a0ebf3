"""Solving with Clarabel as tightly as it goes, and saying how tight that was."""

import warnings
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np

from ..core.progress import ticking

ACCURACY = 1e-5
"""The relative error beyond which a problem's `solve` refuses."""

_OTHER_SOLVERS_ACCURACY = 1e-3  # SCS stops at residuals of 1e-4 by default

_SETTINGS = (
    dict.fromkeys(["tol_gap_abs", "tol_gap_rel", "tol_feas"], 1e-11)
    | dict.fromkeys(["reduced_tol_gap_abs", "reduced_tol_gap_rel", "reduced_tol_feas"], 1e-5)
    | {"min_switch_step_length": 1e-3, "min_terminate_step_length": 1e-6, "accept_unknown": True}
)
_SECOND_TRIES = {"max_step_fraction": 0.9}, {"max_step_fraction": 0.7, "equilibrate_enable": False}


class Solved(NamedTuple):
    value: float  # infinite if the problem is infeasible, and NaN if the solver failed
    uncertainty: float  # the duality gap, and what the residuals could add to it


def _once(problem: cp.Problem, settings: dict[str, Any]) -> Solved:
    data, chain, inverse = problem.get_problem_data(cp.CLARABEL, solver_opts=dict(settings))
    raw = chain.solve_via_data(problem, data, solver_opts=dict(settings))
    if str(raw.status) == "PrimalInfeasible":
        return Solved(np.inf, 0)
    try:
        with warnings.catch_warnings(action="ignore"):
            problem.unpack_results(raw, chain, inverse)
    except cp.SolverError:
        return Solved(np.nan, np.inf)
    # `problem.value` is infinite if rounding leaves a probability at −1e-12.
    value = problem.solution.opt_val
    uncertainty = abs(raw.obj_val - raw.obj_val_dual) + (raw.r_prim + raw.r_dual) * (1 + abs(value))
    return Solved(value, uncertainty) if np.isfinite(value) else Solved(np.nan, np.inf)


@ticking("Solving")
def solve(problem: cp.Problem, enough: float = 1e-7) -> Solved:
    """Try other settings while the uncertainty is more than `enough` of the value."""
    found = _once(problem, _SETTINGS)
    for settings in _SECOND_TRIES:
        if not found.uncertainty <= enough * found.value + 1e-10:
            found = min(found, _once(problem, _SETTINGS | settings), key=lambda s: s.uncertainty)
    return found


def refuse(lower: float, upper: float) -> None:
    if not lower >= upper * (1 - ACCURACY):
        raise cp.SolverError(
            f"cvxpy can only place this exponent in [{max(lower, 0):.7g}, {upper:.7g}]; "
            "gl_exponent, optimal_exponent and gl_lower_bound keep more digits"
        )


class Program(cp.Problem):  # type: ignore[misc]
    """A convex problem whose `solve` gives its value to 1e-5, or raises `cvxpy.SolverError`.

    `exactly` is that value if it is 0 or infinite, which no solver can tell from nearly so.
    """

    exactly: float | None = None

    def solve(self, *arguments: Any, **options: Any) -> float:
        """It takes cvxpy's arguments. The answer of another solver is checked by Clarabel's.

        If they disagree, as they do where the stated problem is only a bound, there is a warning,
        and the value and `solver_stats` are Clarabel's.
        """
        value = self.checked_value()
        if arguments or options:
            theirs = super().solve(*arguments, **options)
            solver = self.solver_stats.solver_name
            tolerance = ACCURACY if solver == cp.CLARABEL else _OTHER_SOLVERS_ACCURACY
            if np.isclose(theirs, value, rtol=tolerance, atol=0 if value else tolerance**2):
                return theirs
            if solver != cp.CLARABEL:
                warnings.warn(
                    f"{solver} gives {theirs:.7g} for {value:.7g}, so Clarabel's answer stands: "
                    f"either the stated problem is only a bound here, or {solver} is too rough",
                    stacklevel=2,
                )
            value = self.checked_value()  # which restores its variables and statistics
        self._value = value
        self._status = cp.OPTIMAL if value < np.inf else cp.INFEASIBLE
        return value

    def checked_value(self) -> float:
        value, uncertainty = solve(self)
        if self.exactly is not None:
            return self.exactly
        refuse(value - uncertainty, value + uncertainty)
        return value
