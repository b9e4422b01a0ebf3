"""Inner loops that Numba compiles, but only once their work is large enough to pay for that.

Until then the same source runs as plain Python, and Numba is not even imported.

Two rules keep Ctrl-C working. A compiled function that Python calls returns no array, and fills
those that it is given: handing one back runs Python code, and Numba crashes if a pending signal
fires there. And each call does a bounded amount of work, since signals wait until it returns.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from types import CellType, CodeType, FunctionType
from typing import Any, TypeVar, cast

import numpy as np

Function = TypeVar("Function", bound=Callable[..., object])

_SECONDS_A_STEP = 1e-6  # in plain Python: about one look-up in an array, and a sum

_patience = 0.8
"""The seconds that this process may still spend in uncompiled loops. Numba takes about half of
that to load a loop from its cache, and from one to ten times it to compile one."""

_PATIENCE_WITH_NUMBA = 0.02  # once that is running, a further loop loads in about this time

_HELPERS: list[Callable[..., object]] = []


def inlined(function: Function) -> Function:
    """Mark a helper of the inner loops. It is compiled into each of its callers."""
    _HELPERS.append(function)
    return function


def _jit(function: Any, **options: Any) -> Any:
    """Numba's version of a function, in which each helper's name stands for Numba's version too."""
    import numba

    names = (name for code in _with_inner(function.__code__) for name in code.co_names)
    everything = function.__globals__
    namespace = everything | {n: _as_compiled(everything[n]) for n in names if n in everything}
    enclosed = (cell.cell_contents for cell in function.__closure__ or ())
    closure = tuple(CellType(_as_compiled(value)) for value in enclosed)
    copy = FunctionType(function.__code__, namespace, closure=closure)
    copy.__name__ = function.__name__
    copy.__qualname__ = function.__qualname__
    return numba.njit(copy, error_model="numpy", no_cfunc_wrapper=True, **options)


def _as_compiled(value: object) -> Any:
    is_a_helper = any(value is helper for helper in _HELPERS)
    return _jit(value, inline="always") if is_a_helper else value


def _with_inner(code: CodeType) -> list[CodeType]:
    """A function's code, and that of the functions that are defined directly within it."""
    return [code, *(inner for inner in code.co_consts if isinstance(inner, CodeType))]


def _dispatcher(function: Callable[..., object]) -> Any:
    """It compiles on first use and caches the result. Threads can run it side by side."""
    dispatcher = _jit(function, nogil=True)
    # The cache needs a writable folder, and names that are private to Numba. Whatever it lacks,
    # the function still works, and is compiled in each process.
    with suppress(Exception):
        from .compiled_cache import Cache

        dispatcher._cache = Cache(function)
    return dispatcher


def compiled(steps: Callable[..., float] | None = None) -> Callable[[Function], Function]:
    """Mark an inner loop. `steps` takes its arguments, and says roughly how long the call is.

    Without `steps`, the loop is taken to be always long.
    """

    def decorate(function: Function) -> Function:
        dispatcher = None

        @wraps(function)
        def run(*arguments: Any) -> object:
            global _patience
            nonlocal dispatcher
            if dispatcher is None and steps and steps(*arguments) * _SECONDS_A_STEP < _patience:
                start = time.perf_counter()
                with np.errstate(all="ignore"):
                    result = function(*arguments)
                _patience -= time.perf_counter() - start
                return result
            if dispatcher is None:
                dispatcher = _dispatcher(function)
                _patience = min(_patience, _PATIENCE_WITH_NUMBA)
            return dispatcher(*arguments)

        return cast(Function, run)

    return decorate
