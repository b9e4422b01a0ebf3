"""Numba's decorator, as the inner loops use it. Only modules that load on demand import this.

Two rules keep Ctrl-C working. A compiled function that Python calls returns no array, and fills
those that it is given: handing one back runs Python code, and Numba crashes if a pending signal
fires there. And each call does a bounded amount of work, since signals wait until it returns.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache

from .progress import say_once

Function = TypeVar("Function", bound=Callable[..., object])


@cache
def _digest(folder: Path) -> bytes:
    """Of the files from which a function in this folder can take helpers or constants."""
    paths = [*sorted(folder.glob("*.py")), *sorted(Path(__file__).parent.glob("*.py"))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).digest()


class _Cache(FunctionCache):  # type: ignore[misc]
    """A cache that only ever saves time: whatever goes wrong with it, the function is compiled."""

    def __init__(self, function: Callable[..., object]) -> None:
        super().__init__(function)
        # Numba itself watches only the function's own file.
        self._cache_file._source_stamp = _digest(Path(function.__code__.co_filename).parent)

    def load_overload(self, *arguments: Any) -> Any:
        try:
            found = super().load_overload(*arguments)
        except Exception:  # a damaged pickle can raise anything
            with suppress(OSError):
                self.flush()
            found = None
        if found is None:
            say_once("Compiling the inner loops. This takes some seconds, and only the first time.")
        return found

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):
            super().save_overload(*arguments)


def compiled(function: Function) -> Function:
    """Compile on first use and cache the result. Threads can run it side by side."""
    dispatcher = numba.njit(function, nogil=True, error_model="numpy")
    with suppress(RuntimeError):  # neither the package's folder nor the user's cache is writable
        dispatcher._cache = _Cache(function)
    return dispatcher


def inlined(function: Function) -> Function:
    """Compile a small helper into each of its callers."""
    return numba.njit(function, inline="always", error_model="numpy")
