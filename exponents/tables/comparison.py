"""The exponents of a model side by side, as the columns of a table."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Floats
from ..core.chain import Chain
from ..core.exponent import Exponent
from ..core.model import Model
from ..core.rules import NoAnswerError
from ..procedures import Test, error_exponent
from ..simulation import ErrorProbability
from ..theorems import Solver, gl_exponent, gl_lower_bound, optimal_exponent
from .columns import Columns

Tests = Sequence[Test] | Mapping[str, Test]
"""Tests to compare, perhaps by the names to show."""


def by_name(tests: Tests | str | None) -> dict[str, Test]:
    if isinstance(tests, Mapping):
        return dict(tests)
    named: dict[str, Test] = {}
    for test in [tests] if isinstance(tests, str) else tests or ():
        name = test if isinstance(test, str) else getattr(test, "__name__", None) or repr(test)
        name = "gl" if test is None else name.replace("<lambda>", "function")
        named[f"{name} {len(named) + 1}" if name in named and callable(test) else name] = test
    return named


def law_text(law: Floats, digits: int = 6) -> str:
    shown = [f"{p:.{digits}g}" for p in law[:6]] + ["…"] * (len(law) > 6)
    return f"({', '.join(shown)})"


def _law_column(laws: Floats | Chain, shape: tuple[int, ...]) -> NDArray[np.str_]:
    if isinstance(laws, Chain):
        return np.full(shape, f"({', '.join(map(law_text, laws.transitions))})").ravel()
    texts = np.array([law_text(law) for law in laws.reshape(-1, laws.shape[-1])])
    return np.broadcast_to(texts.reshape(laws.shape[:-1]), shape).ravel()


def _whole_or_infinite(M: NDArray[Any]) -> NDArray[Any]:
    return M if M.dtype.kind == "i" else np.array([m if m == np.inf else int(m) for m in M], object)


def compare(
    model: Model, *, solver: Solver = "auto", bits: bool = False
) -> tuple[Columns, Exponent]:
    """One row for each point of the model, and the GL result. `pair` numbers the pairs of laws."""
    gl = gl_exponent(model, solver=solver)
    optimal = optimal_exponent(model, solver=solver)
    certified = np.ravel(gl.certified & optimal.certified)
    bound = np.full(len(certified), np.nan)
    with suppress(NoAnswerError):
        found = gl_lower_bound(model, solver=solver)
        bound = np.ravel(found.value)
        certified = certified & np.ravel(found.certified)

    mu = model.mu[..., 0, :] if model.distinct else model.mu
    pairs = () if isinstance(mu, Chain) else np.broadcast_shapes(mu.shape[:-1], model.pi.shape[:-1])
    unit = np.log(2) if bits else 1
    T = " or ".join(map(str, sorted(model.T))) if isinstance(model.T, frozenset) else model.T
    return {
        "pair": np.broadcast_to(
            np.arange(np.prod(pairs, dtype=int)).reshape(pairs), model.shape
        ).ravel(),
        "mu": np.full(len(bound), "distinct") if model.distinct else _law_column(mu, model.shape),
        "pi": _law_column(model.pi, model.shape),
        "T": np.full(len(bound), T),
        "M": _whole_or_infinite(np.broadcast_to(model.M, model.shape).ravel()),
        "optimal": np.ravel(optimal.value) / unit,
        "gl": np.ravel(gl.value) / unit,
        "bound": bound / unit,
        "gl_lower": np.ravel(gl.lower) / unit,
        "gl_upper": np.ravel(gl.upper) / unit,
        "certified": certified,
    }, gl


def exponent_columns(model: Model, tests: Mapping[str, Test], bits: bool = False) -> Columns:
    """A column for each test, with a row for each point of the model."""
    found = {name: error_exponent(model, test) for name, test in tests.items()}
    return {name: np.ravel(e.bits if bits else e.value) for name, e in found.items()}


def error_columns(errors: ErrorProbability) -> Columns:
    """One row for each error probability."""
    columns = {
        "n": errors.n,
        "error": errors.value,
        "log_error": errors.log_value,
        "relative_error": errors.relative_error,
        "method": errors.method,
    }
    if errors.miss is not None and errors.false_alarm is not None:
        columns |= {"miss": errors.miss.value, "false_alarm": errors.false_alarm.value}
    return {name: np.ravel(column) for name, column in columns.items()}
