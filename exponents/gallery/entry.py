"""What a figure of the gallery consists of."""

from collections.abc import Callable
from typing import NamedTuple

from matplotlib.figure import Figure

from ..tables.columns import Columns


class Entry(NamedTuple):
    table: Callable[[], Columns]
    draw: Callable[[Columns, Figure], object]
