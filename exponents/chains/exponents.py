"""The optimal exponent of one outlier among chains, and that of the GL test."""

import numpy as np

from ..classical.sources import path_between
from ..core.arrays import Floats
from ..core.cells import ANY_SEQUENCE, Role
from ..core.exponent import Exponent
from ..core.minimiser import ChainMinimiser
from ..core.model import INFINITE_M, ChainModel
from ..core.rules import NoAnswerError
from .cheapest import Error, cheapest_errors


@np.errstate(all="ignore")
def _tie(model: ChainModel) -> Error:
    """The outlier and one typical row both show the chain ∝ √(μπ), at the cost 2B."""
    path = path_between(model.mu, model.pi)
    assert path is not None
    log_mgf, _, _, law = path.moments(np.array([0.5]))
    middle = law.reshape(model.pi.transitions.shape)
    pairs = np.array([middle, middle, model.pi.pairs])
    transitions = np.nan_to_num(pairs / pairs.sum(2, keepdims=True))
    are_equal = np.array_equal(model.mu.transitions, model.pi.transitions)
    return Error(0.0 if are_equal else max(-2 * log_mgf.item(), 0.0), transitions, pairs, 0.5)


def gl_errors(model: ChainModel, M: float) -> list[Error]:
    """The local minima of the GL test's program, the cheapest first."""
    tie = _tie(model)
    if tie.cost < 1e-14:
        return [tie]
    start = tie.transitions[0] if tie.cost < np.inf else None
    errors = cheapest_errors(model.mu.transitions, model.pi.transitions, start, M)
    is_beaten = errors and errors[0].cost < tie.cost * (1 - (1e-4 if M == np.inf else 0))
    return errors if is_beaten else [tie, *errors]


def _result(name: str, model: ChainModel, errors: list[Error], solver: str) -> Exponent:
    M = np.minimum(np.ravel(model.M), INFINITE_M).astype(np.int64)
    costs: Floats = np.array([error.cost for error in errors])
    shape = (*model.shape, 3)
    sizes = np.column_stack([0 * M + 1, 0 * M + 1, M - 2]).reshape(shape)
    types = np.array([error.pairs for error in errors]).reshape(*shape, len(model.pi) ** 2)
    sources = np.array([model.mu.pairs, model.pi.pairs, model.pi.pairs]).reshape(3, -1)
    minimiser = ChainMinimiser(
        (Role.MISSED.value, Role.NAMED.value, Role.REST.value),
        sizes * (costs < np.inf).reshape(*model.shape, 1),
        types,
        np.broadcast_to(sources, types.shape),
        np.full(shape, ANY_SEQUENCE),
    )[...]
    lower = np.zeros(len(costs)) if solver == "search" else costs
    return Exponent.of(name, lower, costs, solver != "search", minimiser, solver=solver)


def _refuse_cvxpy(solver: str) -> None:
    if solver != "auto":
        raise NoAnswerError(f"solver is {solver!r}; for chains there is only 'auto'")


def optimal_exponent(model: ChainModel, solver: str) -> Exponent:
    _refuse_cvxpy(solver)
    return _result("Optimal exponent (2B)", model, [_tie(model)] * np.size(model.M), "auto")


def gl_exponent(model: ChainModel, solver: str) -> Exponent:
    _refuse_cvxpy(solver)
    errors = [gl_errors(model, M)[0] for M in np.ravel(model.M).tolist()]
    return _result("GL exponent on transitions", model, errors, "search")
