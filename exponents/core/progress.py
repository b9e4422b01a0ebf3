"""Signs of life, which show only on a terminal, and only once a job has proved slow."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from threading import Lock, Thread
from typing import Any, TypeVar

_DELAY = 1.0  # seconds

Item = TypeVar("Item")


def _on_a_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


@cache
def say_once(text: str) -> None:
    if _on_a_terminal():
        from tqdm import tqdm

        tqdm.write(text, sys.stderr)


def with_progress(
    items: Iterable[Item], description: str, total: int | None = None
) -> Iterable[Item]:
    if not _on_a_terminal():
        return items
    from tqdm import tqdm

    return tqdm(items, description, total, leave=False, delay=_DELAY)


class _Clock:
    """The time that the outermost job has taken. One thread shows it, and ends when jobs do."""

    def __init__(self) -> None:
        self.lock = Lock()
        self.watched = False
        self.job: tuple[str, float] | None = None
        self.line: Any = None

    def start(self, description: str) -> bool:
        with self.lock:
            if self.job:
                return False
            self.job = description, time.monotonic()
            if not self.watched:
                self.watched = True
                Thread(target=self._watch, daemon=True).start()
        return True

    def stop(self) -> None:
        with self.lock:
            if self.line is not None:
                self.line.close()
            self.job = self.line = None

    def _watch(self) -> None:
        while True:
            time.sleep(_DELAY / 4)
            with self.lock:
                if not self.job:
                    self.watched = False
                    return
                if (seconds := time.monotonic() - self.job[1]) > _DELAY:
                    from tqdm import tqdm

                    if self.line is None:
                        self.line = tqdm(bar_format="{desc}", leave=False)
                    self.line.set_description_str(f"{self.job[0]}… {seconds:.0f} s")


_CLOCK = _Clock()


@contextmanager
def ticking(description: str) -> Iterator[None]:
    """Show the seconds while a job runs, whatever it is doing. It also serves as a decorator."""
    outermost = _on_a_terminal() and _CLOCK.start(description)
    try:
        yield
    finally:
        if outermost:
            _CLOCK.stop()
