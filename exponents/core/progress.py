"""A progress bar that shows only on a terminal, and only once a job has proved slow."""

import sys
from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")


def with_progress(
    items: Iterable[Item], description: str, total: int | None = None
) -> Iterable[Item]:
    if sys.stderr is None or not sys.stderr.isatty():
        return items
    from tqdm import tqdm

    return tqdm(items, description, total, leave=False, delay=1)
