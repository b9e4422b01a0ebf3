"""A progress bar that shows only on a terminal, and only once a job has proved slow."""

import sys
from collections.abc import Iterable
from functools import cache
from typing import TypeVar

Item = TypeVar("Item")


def _on_a_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


@cache
def say_once(text: str) -> None:
    if _on_a_terminal():
        print(text, file=sys.stderr, flush=True)


def with_progress(
    items: Iterable[Item], description: str, total: int | None = None
) -> Iterable[Item]:
    if not _on_a_terminal():
        return items
    from tqdm import tqdm

    return tqdm(items, description, total, leave=False, delay=1)
