"""Where a file's table starts, and what its columns are called. An empty cell is "" here."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from .cells import hold_numbers, is_gap, is_number, is_word, to_numbers

HEAD = 300
"""The rows that show a table's layout."""

_MOST_TITLES = 20

Row = list[Any]


@dataclass(frozen=True)
class Layout:
    names: list[str]  # a column that has none is called by its number; or "", if it is the first
    has_header: bool
    start: int  # the first row of the data


def _filled(row: Row) -> Row:
    return [cell for cell in row if cell != ""]


def _has_digit(cell: Any) -> bool:
    return any(map(str.isdigit, str(cell)))


class _Shape:
    """What the rows of data are like, judged by the later ones."""

    def __init__(self, rows: list[Row]) -> None:
        self.width = Counter(map(len, reversed(rows))).most_common(1)[0][0]
        body = rows[min(len(rows) // 3 + (len(rows) > 2), _MOST_TITLES) :]
        self.columns = [_filled([r[c] for r in body if c < len(r)]) for c in range(self.width)]
        self.numeric = [c for c, cells in enumerate(self.columns) if hold_numbers(cells)]
        self.used = sum(map(bool, self.columns))

    def above_numbers(self, row: Row) -> Row:
        return [row[c] for c in self.numeric if c < len(row)]

    def is_title(self, row: Row) -> bool:
        """Text that starts at the left, and is far too short for the table."""
        starts_with_text = is_word(row[0]) and not _has_digit(str(row[0])[0])
        is_short = len(_filled(row)) < min(self.used, max(2, self.used / 2))
        return starts_with_text and is_short

    def is_title_above(self, row: Row, below: Row) -> bool:
        """A row that is too long is a title too, if it is not the last before the data."""
        is_long = len(_filled(row)) > self.width and not self.is_data(below)
        return is_long or self.is_title(row)

    def is_data(self, row: Row) -> bool:
        has_numbers = any(map(is_number, self.above_numbers(row)))
        return not self.is_title(row) and (has_numbers or not self.numeric)

    def lacks_label(self, row: Row) -> bool:
        """Whether its first cell is empty, or lacks the digits that every label has."""
        labels = self.columns[0]
        return row[0] == "" or (not _has_digit(row[0]) and all(map(_has_digit, labels)))

    def gives_units(self, row: Row) -> bool:
        """Whether it has no label, and words such as "kg" above the numbers."""
        words = filter(is_word, self.above_numbers(row))
        has_units = any(re.search(r"[^\W\d]|[%°€$]", str(word)) for word in words)
        return has_units and (0 in self.numeric or self.lacks_label(row))


def _are_numbered(names: list[int], later: list[Row], shape: _Shape, is_labelled: bool) -> bool:
    """As by pandas, with 0, 1, 2, …; or by year."""
    if names != list(range(names[0], names[0] + len(names))):
        return False
    if len(names) > 2 and (is_labelled or names[0] <= 1):
        return True
    below = [str(cell) for row in later for cell in shape.above_numbers(row)]
    return names[0] == 0 and not any(re.fullmatch(r"-?\d\d?", cell) for cell in below)


def _stands_out(row: Row, later: list[Row], shape: _Shape) -> bool:
    """Whether half of its numbers lie further outside their columns' ranges than those are wide."""
    far = 0
    for c in shape.numeric:
        own, *below = to_numbers([r[c] if c < len(r) else "" for r in [row, *later]], ".")
        low, high = np.fmin.reduce(below), np.fmax.reduce(below)
        far += max(low - own, own - high) > high - low
    return 2 * far >= len(shape.numeric)


def _is_header(title: str, row: Row, later: list[Row], shape: _Shape) -> bool:
    """Of a first row that could be data: one that has numbers, or stands above symbols."""
    if not shape.numeric:  # a name is no sequence, and does not come again as a symbol
        is_short = all(len(str(cell)) < 30 for cell in row)
        return is_short and all(row[-1] != other[-1] for other in later)
    cells = shape.above_numbers(row)
    is_labelled = 0 not in shape.numeric and bool(shape.columns[0])
    has_corner = len(shape.columns[0]) == len(shape.columns[-1]) and shape.used > 2
    if (
        any(map(is_word, cells))
        or (row[0] == "" and has_corner)
        or (is_labelled and shape.lacks_label(row))
    ):
        return True
    names = [str(cell) for cell in _filled(cells)]
    if not all(map(str.isdecimal, names)):
        return False

    numbers = list(map(int, names))
    if _are_numbered(numbers, later, shape, is_labelled):
        return True
    if is_labelled and len(set(numbers)) == len(numbers) > 1 and _stands_out(row, later, shape):
        raise ValueError(
            f"{title}: does the row {', '.join(map(str, row)):.60} name the columns? "
            "Give --header or --no-header"
        )
    return False


def _header_among(headings: list[int], head: list[Row], shape: _Shape) -> int:
    """Of the rows above the data: the fullest that fits the table, since the last empty row."""

    def merit(place: int) -> tuple[bool, bool, int]:
        row = head[place]
        is_near = all(map(_filled, head[place : headings[-1]]))
        return len(row) <= shape.width + 1, is_near, sum(not is_gap(cell) for cell in row)

    # In one column, a title looks like a name, and comes before it.
    return max(headings if shape.used > 1 else reversed(headings), key=merit)


def find_layout(title: str, head: list[Row], has_header: bool | None) -> Layout:
    """Titles, a header and rows of units may stand above the data. `has_header` may be unknown."""
    places = [place for place, row in enumerate(head) if _filled(row)]
    if len(places) < 2:
        raise ValueError(f"{title} has no rows of data")
    shape = _Shape([head[place] for place in places])
    while len(places) > 2 and shape.is_title_above(head[places[0]], head[places[1]]):
        del places[0]
    first = next((place for place in places if shape.is_data(head[place])), places[0])
    headings = [
        place
        for place in places
        if place < first
        and any(re.search(r"[^\W\d]", str(c)) for c in filter(is_word, head[place]))
    ]
    if headings and has_header is not False:
        header = _header_among(headings, head, shape)
    else:
        later = [head[place] for place in places if place > first]
        if has_header is None:
            has_header = _is_header(title, head[first], later, shape)
        if not has_header:
            return Layout([str(c) for c in range(shape.width)], False, places[0])
        header = first

    start = header + 1
    for place in places:
        if header < place < first:
            if not shape.gives_units(head[place]):
                break
            start = place + 1
    names = [str(cell) for cell in head[header]]
    if len(names) == shape.width - 1 and shape.columns[-1]:  # R names no column of row names
        names.insert(0, "")
    names += [""] * (shape.width - len(names))
    return Layout([name or (str(c) if c else "") for c, name in enumerate(names)], True, start)
