"""A cache of compiled functions that only ever saves time.

Numba's own watches only a function's file, so it misses a change to a helper in another. And it
raises if its files are damaged.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache

from .progress import say_once


@cache
def _digest(folder: Path) -> bytes:
    """Of the files from which a function in this folder can take helpers or constants."""
    paths = [*sorted(folder.glob("*.py")), *sorted(Path(__file__).parent.glob("*.py"))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).digest()


class Cache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., object]) -> None:
        super().__init__(function)
        del self._cache_file._source_stamp  # it raises if Numba has renamed the stamp
        self._cache_file._source_stamp = _digest(Path(function.__code__.co_filename).parent)

    def load_overload(self, *arguments: Any, **options: Any) -> Any:
        try:
            found = super().load_overload(*arguments, **options)
        except Exception:  # a damaged pickle can raise anything
            with suppress(Exception):
                self.flush()
            found = None
        if found is None:
            say_once("Compiling the inner loops. This takes some seconds, and only the first time.")
        return found

    def save_overload(self, *arguments: Any, **options: Any) -> None:
        with suppress(Exception):
            super().save_overload(*arguments, **options)
