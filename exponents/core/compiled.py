"""Numba's decorator, as the inner loops use it. Only modules that load on demand import this.

Two rules keep Ctrl-C working. A compiled function that Python calls returns no array, and fills
those that it is given: handing one back runs Python code, and Numba crashes if a pending signal
fires there. And each call does a bounded amount of work, since signals wait until it returns.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def compiled(function: Function) -> Function:
    """Compile on first use and cache the result. Threads can run it side by side."""
    dispatcher = numba.njit(function, nogil=True, error_model="numpy")
    # The cache needs a writable folder, and names that are private to Numba. Whatever it lacks,
    # the function still works, and is compiled in each process.
    with suppress(Exception):
        from .compiled_cache import Cache

        dispatcher._cache = Cache(function)
    return dispatcher


def inlined(function: Function) -> Function:
    """Compile a small helper into each of its callers."""
    return numba.njit(function, inline="always", error_model="numpy")
