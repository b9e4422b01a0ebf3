"""Numba's decorator, as the inner loops use it. Only modules that load on demand import this."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def compiled(function: Function) -> Function:
    """Compile on first use and cache the result. Threads can run it side by side."""
    dispatcher = numba.njit(function, nogil=True, error_model="numpy")
    with suppress(RuntimeError):  # neither the package's folder nor the user's cache is writable
        dispatcher.enable_caching()
    return dispatcher


def inlined(function: Function) -> Function:
    """Compile a small helper into each of its callers."""
    return numba.njit(function, inline="always", error_model="numpy")
