"""The table in a text, whose cells are parted by a delimiter."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Bools, Ints
from .cells import decimal_mark, hold_numbers, is_number
from .layout import HEAD, find_layout
from .roles import IDENTIFIER
from .source import Source
from .table import Column, Table, as_objects

if TYPE_CHECKING:
    from pandas import DataFrame

_MARKUP = re.compile(r"^(```.*|sep=.|#[ #].*|\|?( *:?-{3,}:? *\|?)+)$\n?", re.MULTILINE)
_NO_MARK = "\x01"  # as the decimal mark, it leaves a column that has any other as text


def _is_markup(line: str, delimiter: str) -> bool:
    """A comment, or a rule of Markdown's. A line such as "# 4 shop,36,204" is a row."""
    if not _MARKUP.fullmatch(line):
        return False
    cells = line.split(delimiter)[1:]
    return not cells or delimiter == " " or not all(is_number(cell.strip()) for cell in cells)


def _without_markup(text: str, delimiter: str) -> str:
    if not any(mark in text for mark in ("`", "#", "=", "|")) and "---" not in text[:10_000]:
        return text
    return _MARKUP.sub(lambda line: "" if _is_markup(line[0], delimiter) else line[0], text)


def _records(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The line on which each row starts, and its cells."""
    csv.field_size_limit(2**31 - 1)  # a cell may hold a whole sequence
    lines = [(i, s) for i, s in enumerate(text.split("\n"), 1) if not _is_markup(s, delimiter)]
    tidy = (f"{' '.join(s.split()) if delimiter == ' ' else s}\n" for _, s in lines)
    reader = csv.reader(tidy, delimiter=delimiter, skipinitialspace=True)
    lines_read = 0
    for row in reader:
        yield lines[lines_read][0], [cell.strip() for cell in row]
        lines_read = reader.line_num


def head_of(source: Source) -> str:
    return "\n".join(source.text[: 10**7].split("\n", 2 * HEAD)[: 2 * HEAD])


def _delimiter_of(source: Source) -> str | None:
    """None for a single column, and for running text."""
    if source.dialect.delimiter:
        return source.dialect.delimiter
    lines = [line.strip(" ") for line in _MARKUP.sub("", head_of(source)).split("\n")]
    lines = list(filter(None, lines))
    body = lines[min(len(lines) // 3, 20) :][:20]  # titles may have other marks than the table
    shortened = [re.sub(r"[A-Za-z]{30,}", "word", line)[:300] for line in body]
    sample = re.sub(r"(?<=[,;| \t]) +", "", "\n".join(shortened))
    marks = [mark for mark in "\t;|, " if mark in sample and mark != source.dialect.decimal]
    # Spaces part the cells only if no other mark is in every line, but as a decimal comma.
    bare = [re.sub(r"(?<=\d),(?=\d)", "", line) for line in shortened]
    if any(all(mark in line for line in bare) for mark in marks if mark != " "):
        marks = [mark for mark in marks if mark != " "]
    if not marks:
        return None
    from clevercsv import Detector

    dialect = Detector().detect(sample, marks)
    return (dialect and dialect.delimiter) or None


def _is_numeral(cell: str) -> bool:
    return is_number(cell) or bool(re.fullmatch(r"\d[\d/:.T-]+", cell))


def is_table(source: Source) -> bool:
    """Whether it has columns: of numbers, or with one number of cells in every line."""
    if source.must_be_table:
        return True
    if (delimiter := _delimiter_of(source)) is None:
        return False
    rows = [row for _, row in _records(head_of(source), delimiter) if any(row)]
    if delimiter == " ":  # as in prose, so half of a line must be numbers, dates or times
        tabular = [row for row in rows if 2 * sum(map(_is_numeral, row)) >= len(row) > 1]
    elif len(rows) > 2 and len(set(map(len, rows))) == 1:
        tabular = rows
    else:
        tabular = [row for row in rows if len(row) > 1 and any(map(is_number, row))]
    return 2 * len(tabular) >= len(rows)


class _Text:
    """The rows of data, which pandas parses."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.delimiter = _delimiter_of(source) or ";"
        head = [row for _, row in islice(_records(head_of(source), self.delimiter), HEAD)]
        missing = source.dialect.missing
        head = [["n/a" if cell in missing else cell for cell in row] for row in head]
        self.layout = find_layout(source.path, head, source.dialect.header)
        self.width = len(self.layout.names)
        self.start = next((i for i in range(self.layout.start, len(head)) if head[i]), None)
        if self.start is None:
            raise ValueError(f"{source.path} has no rows of data")
        self.above = head[: self.start]
        self.first_cells = [
            [row[c] for row in head[self.start :] if c < len(row) and row[c]]
            for c in range(self.width)
        ]
        self._bytes = _without_markup(source.text, self.delimiter).encode()

    def records(self) -> Iterator[tuple[int, list[str]]]:
        for line, row in islice(_records(self.source.text, self.delimiter), self.start, None):
            yield line + self.source.dialect.skip, row

    def parse(self, decimal: str | None, dtype: Any) -> "DataFrame":
        import pandas as pd

        with suppress(pd.errors.ParserError):
            cells = pd.read_csv(
                io.BytesIO(self._bytes),
                sep=r"\s+" if self.delimiter == " " else self.delimiter,
                decimal=decimal or _NO_MARK,
                dtype=dtype,
                header=None,
                names=range(self.width + 1),  # one more, to catch a row that is too long
                skiprows=self.start,
                skip_blank_lines=False,
                skipinitialspace=True,
                keep_default_na=False,
                na_values=[""],
                low_memory=False,
            )
            if isinstance(cells.index, pd.RangeIndex) and cells[self.width].isna().all():
                return cells
        for line, row in self.records():
            if any(row[self.width :]) or len(row) > self.width + 1:
                raise ValueError(
                    f"{self.source.path}, line {line} has more than {self.width} cells. If it is "
                    "above the table give --skip; or else check --delimiter"
                )
        raise ValueError(f"{self.source.path} has a quotation mark that is never closed")

    def rows_of_series(self, is_filled: Bools) -> Ints:
        """An empty row is a gap, if no label can show where the gaps are."""
        filled = np.flatnonzero(is_filled)
        is_double_spaced = (np.diff(filled) > 1).all()
        if is_filled.all() or is_double_spaced:
            return filled
        if self.width == 1:
            return np.arange(filled[-1] + 1)
        return np.flatnonzero([len(row) > 1 for _, row in islice(self.records(), filled[-1] + 1)])

    def refuse_two_readings(self) -> None:
        """One word above lines like 1,5 may be a title over two columns, or the name of one."""
        has_title = {len(row) for row in self.above if row} == {1}
        are_pairs = self.width == 2 and all(map(is_number, chain(*self.first_cells)))
        if has_title and are_pairs and self.delimiter == "," != self.source.dialect.delimiter:
            line, row = next(self.records())
            raise ValueError(
                f"{self.source.path}, line {line}: is {','.join(row)!r} one number or two? "
                "Give --decimal , or --delimiter ,"
            )


def _as_text(cells: "DataFrame", column: int, rows: Ints | slice) -> NDArray[Any]:
    text = np.where(cells[column].isna(), np.array(None), cells[column].to_numpy(object))[rows]
    if any(cell and cell != cell.strip() for cell in text[:1000]):
        return as_objects([cell and (cell.strip() or None) for cell in text])
    return text


def delimited_table(source: Source, is_series: bool, whole: bool) -> Table:
    text = _Text(source)
    text.refuse_two_readings()
    names = text.layout.names
    words = [c for c, cells in enumerate(text.first_cells) if cells and not hold_numbers(cells)]
    if text.width > 1 and IDENTIFIER.fullmatch(names[0]):  # which saves reading the labels again
        words.append(0)
    numbers = [cell for c, cells in enumerate(text.first_cells) if c not in words for cell in cells]
    decimal = source.dialect.decimal
    decimal = decimal or decimal_mark(source.path, numbers, text.delimiter, whole)
    cells = text.parse(decimal, dict.fromkeys(words, object))

    is_filled = np.asarray(cells[0].notna())
    if not is_filled.all():
        is_filled = np.asarray(cells.notna().to_numpy().any(1))
    is_labelled = bool(words) and text.width > 1
    kept = np.flatnonzero(is_filled)
    if is_series and not is_labelled:
        kept = text.rows_of_series(is_filled)
    rows = slice(None) if len(kept) == len(cells) else kept

    def reread(c: int) -> NDArray[Any]:
        return _as_text(text.parse(None, {c: object}), c, rows)

    def column(c: int) -> Column:
        if cells[c].dtype.kind in "iuf":
            return Column(names[c], cells[c].to_numpy()[rows], partial(reread, c))
        is_text = c in words or cells[c].dtype == "str"
        return Column(names[c], _as_text(cells, c, rows) if is_text else reread(c))

    return Table(
        source.path,
        [column(c) for c in range(text.width)],
        lambda row: f"line {next(islice(text.records(), kept[row], None))[0]}",
        notes=source.notes,
        has_header=text.layout.has_header,
        decimal=decimal,
        delimiter=text.delimiter,
        whole=whole,
        missing=source.dialect.missing,
    )
