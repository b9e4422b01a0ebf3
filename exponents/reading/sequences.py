"""Sequences whose order matters, and so cannot be counted first."""

from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from ..core.labels import is_frame
from .counting import is_tally, rows_and_labels
from .frames import frame_table
from .long import coded, long_columns
from .roles import Roles, Usage


class Sequences(NamedTuple):
    rows: list[Any]
    labels: Any
    usage: Usage | None


def sequences_of_table(roles: Roles) -> Sequences:
    """A sequence has a line for each symbol, or one cell, or a cell for each symbol."""
    table = roles.table
    if long := long_columns(roles):
        if len(long) > 2:
            raise ValueError(
                f"{table.title} has counts, and order=1 needs the sequences themselves"
            )
        places, labels = coded(table, long[0])
        symbols = table.symbols(long[1])[places.argsort(kind="stable")]
        return Sequences(np.split(symbols, np.bincount(places).cumsum()[:-1]), labels, roles.usage)
    roles.refuse_doubts()
    if len(roles.data) == 1:
        rows = [str(cell or "") for cell in table.symbols(roles.data[0])]
        return Sequences(rows, roles.labels, roles.usage)
    cells = np.column_stack([table.symbols(column) for column in roles.data])
    return Sequences(list(cells), roles.labels, roles.usage)


def as_sequences(data: Any, label: Any, columns: Sequence[Any] | None) -> Sequences:
    if isinstance(data, Sequences):
        found = data
    elif is_frame(data):
        found = sequences_of_table(Roles.of(frame_table(data), label, columns, is_series=False))
    else:
        rows, labels = rows_and_labels(data)
        found = Sequences(list(rows), labels, None)
    # Counts and measurements hardly ever repeat a value.
    sample = [
        symbol for row in found.rows[:100] if np.iterable(row) for symbol in islice(row, 1000)
    ]
    if any(map(is_tally, found.rows)) or len(set(sample)) > max(len(sample) / 2, 4):
        raise ValueError(
            "order=1 needs the sequences of symbols themselves, not counts or measurements"
        )
    return found
