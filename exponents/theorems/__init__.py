"""The exponents. Each picks the theorem that answers the model's setting."""

from dataclasses import replace
from functools import singledispatch
from typing import Literal

import numpy as np

from ..core.exponent import Exponent, warn_if_uncertified
from ..core.gradient import Envelope
from ..core.minimiser import Minimiser
from ..core.model import Model, flatten
from ..core.progress import ticking
from .answer import Theorem
from .settings import bound_theorem, gl_theorem, optimal_theorem
from .trade_offs import reject_exponent, reject_second_order, sequential_exponent

__all__ = [
    "Solver",
    "gl_exponent",
    "gl_lower_bound",
    "optimal_exponent",
    "reject_exponent",
    "reject_second_order",
    "sequential_exponent",
]

Solver = Literal["auto", "cvxpy"]

_CAUSES = {
    "auto": "the search reached its budget, or the limit of double precision",
    "cvxpy": "cvxpy's answer is less accurate than 1e-6, which solver='auto' would mend",
}


@singledispatch
def optimal_for(model: Model, solver: Solver) -> Exponent:
    """Another kind of model registers its own."""
    source, theorem = optimal_theorem(model)
    return _evaluate(f"Optimal exponent ({source})", theorem, model, solver)


@singledispatch
def gl_for(model: Model, solver: Solver) -> Exponent:
    source, theorem = gl_theorem(model)
    return _evaluate(f"GL exponent ({source})", theorem, model, solver)


@ticking("Solving")
@np.errstate(all="ignore")
def _evaluate(name: str, theorem: Theorem, model: Model, solver: Solver) -> Exponent:
    if solver not in _CAUSES:
        raise ValueError(f"solver is {solver!r}; give 'auto' or 'cvxpy'")
    mu, pi, M = flatten(model)
    answer = theorem(model, mu, pi, M)
    minimiser = Minimiser.assemble(answer.minimisers, pi, model.shape)
    laws = mu[: model.mu.shape[-2]] if model.distinct else mu
    envelope = Envelope(answer.terms or answer.minimisers, laws, pi, model.shape, model.distinct)
    result = Exponent.of(
        name, answer.lower, answer.upper, answer.convex, minimiser, envelope=envelope
    )
    if solver == "cvxpy":
        from .by_cvxpy import solve_again  # cvxpy takes a second to load

        return solve_again(theorem, model, result)
    return result


def optimal_exponent(model: Model, *, solver: Solver = "auto") -> Exponent:
    """The best exponent of any test that knows every law: Theorem 1 and Proposition 7.

    Parameters
    ----------
    model
        It may be a batch.
    solver
        "auto", or "cvxpy" for the programs of `exponents.programs`.

    Returns
    -------
    Exponent

    References
    ----------
    Y. Li, S. Nitinawarat and V. V. Veeravalli, "Universal outlier hypothesis testing", IEEE
    Transactions on Information Theory 60(7), 2014.

    Examples
    --------
    >>> optimal_exponent(Model(mu=[0.3, 0.7], pi=[0.7, 0.3], M=10))
    Optimal exponent (Theorem 1): 0.174353 nats, certified
      1 outlier is missed, at type (0.5, 0.5)
      1 typical sequence is named instead, at type (0.5, 0.5)
      8 typical sequences are left unnamed, at type (0.7, 0.3)
    """
    result = optimal_for(model, solver)
    warn_if_uncertified(result, _CAUSES[solver])
    return result


def gl_exponent(model: Model, *, solver: Solver = "auto") -> Exponent:
    """The exponent of the generalised likelihood test: Theorems 2, 8, 9 and 11.

    The minimum is global, in the non-convex regime too. With `solver="cvxpy"`, `value` and the
    minimiser come from the worst event's program in `exponents.programs`, and the bracket is
    widened to hold that value.

    Parameters
    ----------
    model
        It may be a batch.
    solver
        "auto", or "cvxpy" for the programs of `exponents.programs`.

    Returns
    -------
    Exponent

    References
    ----------
    Y. Li, S. Nitinawarat and V. V. Veeravalli, "Universal outlier hypothesis testing", IEEE
    Transactions on Information Theory 60(7), 2014.

    Examples
    --------
    >>> gl_exponent(Model(mu=[0.3, 0.7], pi=[0.7, 0.3], M=[3, 10, 100]))
    GL exponent (Theorem 2), in nats, all certified:
    [0.05739112 0.13873023 0.17077215]
    """
    result = gl_for(model, solver)
    if result.solver != "search":
        warn_if_uncertified(result, _CAUSES[solver])
    return result


def gl_lower_bound(model: Model, *, solver: Solver = "auto") -> Exponent:
    """The paper's lower bound on the exponent of the test that knows nothing: Theorems 3 and 10.

    Parameters
    ----------
    model
        It may be a batch.
    solver
        "auto", or "cvxpy" for the programs of `exponents.programs`.

    Returns
    -------
    Exponent

    References
    ----------
    Y. Li, S. Nitinawarat and V. V. Veeravalli, "Universal outlier hypothesis testing", IEEE
    Transactions on Information Theory 60(7), 2014.

    Examples
    --------
    >>> round(gl_lower_bound(Model(mu=[0.3, 0.7], pi=[0.7, 0.3], M=10)).value, 6)
    0.01921
    """
    source, theorem = bound_theorem(model)
    result = replace(_evaluate(f"Lower bound ({source})", theorem, model, solver), envelope=None)
    warn_if_uncertified(result, _CAUSES[solver])
    return result
