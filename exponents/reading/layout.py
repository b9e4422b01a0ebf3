"""Where a file's table starts, and what its columns are called."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from .cells import GAP, hold_numbers, is_number
from .source import Source

_MARKUP = re.compile(r"^(```.*|sep=.|#[ #].*|\|?( *:?-{3,}:? *\|?)+)$\n?", re.MULTILINE)
_HEAD, _MOST_TITLES = 300, 20  # rows

Record = tuple[int, list[str]]
"""The line on which a row starts, and its cells."""


def _is_markup(line: str, delimiter: str) -> bool:
    """A comment, or a rule of Markdown's. A line such as "# 4 shop,36,204" is a row."""
    if not _MARKUP.fullmatch(line):
        return False
    cells = line.split(delimiter)[1:]
    return not cells or delimiter == " " or not all(is_number(cell.strip()) for cell in cells)


def without_markup(text: str, delimiter: str) -> str:
    if not any(mark in text for mark in ("`", "#", "=", "|")) and "---" not in text[:10_000]:
        return text
    return _MARKUP.sub(lambda line: "" if _is_markup(line[0], delimiter) else line[0], text)


def records(text: str, delimiter: str) -> Iterator[Record]:
    lines = [(i, s) for i, s in enumerate(text.split("\n"), 1) if not _is_markup(s, delimiter)]
    tidy = (f"{' '.join(s.split()) if delimiter == ' ' else s}\n" for _, s in lines)
    reader, before = csv.reader(tidy, delimiter=delimiter, skipinitialspace=True), 0
    for row in reader:
        yield lines[before][0], [cell.strip() for cell in row]
        before = reader.line_num


def head_of(source: Source) -> str:
    return "\n".join(source.text[: 10**7].split("\n", 2 * _HEAD)[: 2 * _HEAD])


def delimiter_of(source: Source) -> str | None:
    """None for a single column, and for running text."""
    if source.delimiter:
        return source.delimiter
    lines = [line.strip(" ") for line in _MARKUP.sub("", head_of(source)).split("\n")]
    lines = list(filter(None, lines))
    body = lines[min(len(lines) // 3, _MOST_TITLES) :][:20]
    sample = re.sub(r"(?<=[,;| \t]) +", "", "\n".join(line[:300] for line in body))
    if not (marks := [mark for mark in "\t;|, " if mark in sample and mark != source.decimal]):
        return None
    from clevercsv import Detector

    dialect = Detector().detect(sample, marks)
    return (dialect and dialect.delimiter) or None


def is_table(source: Source) -> bool:
    """Whether it has columns: of numbers, or with one number of cells in every line."""
    if source.must_be_table:
        return True
    if (delimiter := delimiter_of(source)) is None:
        return False
    try:
        rows = [row for _, row in records(head_of(source), delimiter) if any(row)]
    except csv.Error:  # a cell too long for any table
        return False
    if delimiter == " ":
        return 2 * sum(2 * sum(map(is_number, row)) >= len(row) > 1 for row in rows) >= len(rows)
    even = len({len(row) for row in rows}) == 1 and len(rows) > 2
    return even or 2 * sum(len(row) > 1 and any(map(is_number, row)) for row in rows) >= len(rows)


@dataclass(frozen=True)
class Layout:
    delimiter: str
    header: list[str]  # empty if there is none
    width: int
    skip: int  # the records before the data
    rows: list[list[str]]  # the first of the data


def _numbers_its_columns(cells: list[str], below: list[str], corner: bool) -> bool:
    """Whether a row is the header that pandas writes by default: 0, 1, 2, …."""
    numbering = [str(k) for k in range(len(cells) + 1)]
    if cells == numbering[:-1] and below and not any(re.fullmatch(r"-?\d\d?", c) for c in below):
        return True
    return len(cells) > 2 - 2 * corner and cells in (numbering[:-1], numbering[1:])


def _gives_units(row: list[str], numeric: list[int]) -> bool:
    """Whether a row has no label, and words such as "kg" or "-" above the numbers."""
    filled = [c for c, cell in enumerate(row) if cell == "-" or not GAP.fullmatch(cell)]
    return bool(filled) and set(filled) <= set(numeric) and not any(map(is_number, row))


def find_layout(source: Source) -> Layout:
    delimiter = delimiter_of(source) or ";"
    try:
        head = list(islice(records(head_of(source), delimiter), _HEAD))
    except csv.Error as error:
        raise ValueError(f"{source.path} is not a table: {error}") from None
    places = [i for i, (_, row) in enumerate(head) if any(row)]
    rows = [head[i][1] for i in places]
    if len(rows) < 2:
        raise ValueError(f"{source.path} has no rows of data")
    width = Counter(map(len, reversed(rows))).most_common(1)[0][0]
    body = rows[min(len(rows) // 3 + (len(rows) > 2), _MOST_TITLES) :]
    columns = [[row[c] for row in body if c < len(row) and row[c]] for c in range(width)]
    numeric = [c for c, cells in enumerate(columns) if hold_numbers(cells)]
    full = sum(map(bool, columns))

    def numbers_in(row: list[str]) -> list[str]:
        return [row[c] for c in numeric if c < len(row) and is_number(row[c])]

    def is_heading(row: list[str]) -> bool:
        """Words, and not a row of data that has gaps or faults in place of its numbers."""
        if full > 1:
            return not numbers_in(row)
        return not GAP.fullmatch(cell := "".join(row)) and not re.search(r"\d|^-?inf", cell, re.I)

    def is_title(i: int) -> bool:
        """Text that is too short to be the header, or that has another line of text below it."""
        row, text_below = rows[i], bool(numeric) and is_heading(rows[i + 1])
        if is_number(row[0]) or (not row[0] and any(row[1:])):
            return False
        short = sum(map(bool, row)) < (full if text_below else min(full, max(2, full // 2)))
        return short or (text_below and (full == 1 or places[i + 1] > places[i] + 1))

    top = next((i for i in range(min(len(rows) - 1, _MOST_TITLES)) if not is_title(i)), 0)
    first, below = rows[top], [cell for row in rows[top + 1 :] for cell in numbers_in(row)]
    named = not numbers_in(first) or _numbers_its_columns(numbers_in(first), below, not first[0])
    if not numeric:  # among symbols, a heading is a line that does not come again
        named = all(first[-1] != row[-1] for row in rows[top + 1 :])
    titled = not named and top and len(rows[top - 1]) == 1 and not source.delimiter
    if titled and (width, delimiter, len(numeric)) == (2, ",", 2):
        raise ValueError(
            f"{source.path}, line {head[places[top]][0]}: is {','.join(first)!r} one number or "
            "two? Give --decimal , or --delimiter ,"
        )
    # R writes no name above the column of row names.
    header = [""] * (len(first) == width - 1 and bool(columns[-1])) + first if named else []
    start = top + named
    start += named and full > 1 and len(rows) > start + 1 and _gives_units(rows[start], numeric)
    after = places[start - 1] + 1 if named else places[top]
    skip = next(i for i in range(after, len(head)) if head[i][1])
    width, data = max(width, len(header)), rows[start:]
    return Layout(delimiter, header, width, skip, data)
