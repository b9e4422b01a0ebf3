"""The one reader of tables of numbers, as spreadsheets and people save them."""

import csv
import io
import re
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_LABEL_NAMES = re.compile(
    r"|#|(.*[ _])?(id|no\.?|nr|number)|index|label|name|row|paper|sequence|time|date|year", re.I
)
_HEAD = 200  # the lines from which the layout is judged


@dataclass(frozen=True)
class Table:
    """The numbers of a file, and what the reader made of its other cells."""

    path: str
    values: Floats  # (rows, columns)
    columns: list[str]
    lines: Ints  # each row's line in the file, from 1
    labels: list[str] | None
    label_column: str | None
    unused: list[str]

    def require(self, good: Bools, need: str) -> None:
        """Point at the first cell that is not `good`."""
        if not good.all():
            row, column = np.argwhere(~good)[0]
            raise ValueError(
                f"{self.path}, line {self.lines[row]}, column {self.columns[column]!r} has "
                f"{self.values[row, column]:g}; it needs {need}"
            )

    def refuse_totals(self) -> None:
        """A last row or column that adds up the others would be read as data."""
        for values, name in (
            (self.values, f"line {self.lines[-1]}"),
            (self.values.T, f"column {self.columns[-1]!r}"),
        ):
            if len(values) > 2 and values.size > 9 and (2 * values[-1] == values.sum(0)).all():
                raise ValueError(f"{self.path}, {name} is the total of the others; remove it")

    def summary(self) -> str:
        """Which columns were used, so that no misreading goes unnoticed."""

        def listing(names: list[str]) -> str:
            return ", ".join(names if len(names) <= 8 else [*names[:4], "…", *names[-3:]])

        parts = [f"{len(self.values):,} rows", f"columns used: {listing(self.columns)}"]
        parts += [f"labels: {self.label_column}"] * (self.label_column is not None)
        return "; ".join(parts + [f"not used: {listing(self.unused)}"] * bool(self.unused))


def read_text(path: str) -> str:
    """The text of a file, or of standard input for "-", with any line ends made "\\n"."""
    data = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8'") from None


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.strip()))


def _split(line: str, delimiter: str) -> list[str]:
    line = " ".join(line.split()) if delimiter == " " else line
    return [
        cell.strip()
        for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    ]


def find_delimiter(text: str) -> str | None:
    """The delimiter that gives most lines several cells, a number among them."""
    lines = [line for line in text.split("\n", _HEAD)[:_HEAD] if line.strip(" \t,;|")]
    for delimiter in "\t;|, ":
        rows = [_split(line, delimiter) for line in lines if delimiter in line.strip(" ")]
        share = 0.5 if delimiter == " " else 0
        tabular = [row for row in rows if sum(map(_is_number, row)) > share * len(row)]
        if 2 * len(tabular) >= len(lines) > 0:
            return delimiter
    return None


def _layout(path: str, text: str, delimiter: str) -> tuple[list[str], int, int]:
    """The header's cells (none if there is no header), the width, and the first line of data."""
    head = text.split("\n", _HEAD)[:_HEAD]
    rows = [
        (n, _split(line, delimiter)) for n, line in enumerate(head) if line[:1] not in ("", "#")
    ]
    rows = [(n, row) for n, row in rows if any(row)]
    if not any(_is_number(cell) for _, row in rows for cell in row):
        raise ValueError(f"{path} has no numbers")
    width = Counter(len(row) for _, row in reversed(rows)).most_common(1)[0][0]
    numeric = [
        c for c in range(width)
        if 2 * sum(_is_number(row[c]) for _, row in rows if len(row) > c) >= len(rows)
    ]  # fmt: skip
    # A title has text in its first cell, and fills less than half of the width or is followed
    # by a header. The data begin at the first other row that has a number where numbers belong.
    starts = (
        i for i, (_, row) in enumerate(rows)
        if any(_is_number(row[c]) for c in numeric if c < len(row))
        and (_is_number(row[0]) or 2 * sum(map(bool, row)) > width)
    )  # fmt: skip
    first = next(starts, 0)
    row = rows[first][1]
    numbering = [str(k) for k in range(len(numeric) + 1)]
    cells = [row[c] for c in numeric if c < len(row)]
    counts_up = len(cells) > 2 and cells in (numbering[:-1], numbering[1:])
    if first == 0 and len(rows) > 1 and (not row[0] or counts_up):
        first = 1  # a header of numbers
    header = rows[first - 1][1] if first else []
    if len(header) == 1 and width == 2 and delimiter == ",":
        raise ValueError(
            f"{path}, line {rows[first][0] + 1}: is {head[rows[first][0]]!r} one number or two? "
            "Use decimal points, or give each column a name"
        )
    if len(header) == width - 1 > 1:
        header = ["", *header]  # R leaves the row names without a heading
    is_title = width > 1 and not any(header[1:])
    return [] if is_title else header, max(width, len(header)), rows[first][0]


def _numbers(path: str, name: str, column: "pd.Series[str]", decimal: str) -> Floats:
    """The column's numbers, or an error that points at the first cell that is not one."""
    numbers = column
    if not pd.api.types.is_numeric_dtype(column):
        swapped = column.str.translate(str.maketrans(",.", ".,")) if decimal == "," else column
        numbers = pd.to_numeric(swapped, errors="coerce")
    values = numbers.to_numpy(np.float64, na_value=np.nan)
    if not np.isfinite(values).all():
        row = int(np.argmin(np.isfinite(values)))
        found = "is empty" if pd.isna(cell := column.iloc[row]) else f"has {str(cell)!r}"
        raise ValueError(
            f"{path}, line {column.index[row]}, column {name!r} {found}; it needs a plain number"
        )
    return values


def _decimal_mark(path: str, body: str, delimiter: str) -> str:
    """A comma, if the numbers use one. Refuse 1,234 and 1.234 where they could be thousands."""
    cells = [c for line in body.split("\n", _HEAD)[:_HEAD] if line for c in _split(line, delimiter)]
    numbers = [cell for cell in cells if _is_number(cell)]
    marked = [cell for cell in numbers if re.search("[.,]", cell)]
    comma = any("," in cell for cell in marked)
    doubtful = marked and all(_THOUSANDS.fullmatch(cell.lstrip("+-")) for cell in marked)
    if doubtful and (comma or delimiter == ";"):
        raise ValueError(
            f"{path}: is {marked[0]!r} a decimal or a thousand? "
            "Save the numbers without thousands separators, with commas between the columns"
        )
    return "," if comma else "."


def _is_text(column: "pd.Series[str]") -> bool:
    cells = column.dropna().iloc[:_HEAD]
    return 2 * sum(_is_number(str(cell)) for cell in cells) < len(cells)


def _numbers_the_rows(name: str | None, column: "pd.Series[str]") -> bool:
    """Whether a first column of numbers is an identifier, by its name or by its steady rise."""
    if name is not None and _LABEL_NAMES.fullmatch(name):
        return True
    if not column.str.fullmatch(r"\d+", na=False).all():
        return False
    steps = np.diff(column.to_numpy(np.float64))
    return bool((steps > 0).all() and len(steps) >= (4 if (steps == 1).all() else 9))


def _places(path: str, names: list[str], wanted: Sequence[str]) -> list[int]:
    for name in wanted:
        if names.count(name) != 1:
            fault = "several columns" if name in names else "no column"
            raise ValueError(
                f"{path} has {fault} {name!r}; its columns are {', '.join(names):.200}"
            )
    return [names.index(name) for name in wanted]


def _cells(
    path: str, text: str, delimiter: str, layout: tuple[list[str], int, int], label: str | None
) -> tuple[pd.DataFrame, list[str], str]:
    """The rows that are not empty, indexed by line; the columns' names; and the decimal mark."""
    header, width, start = layout
    names = [header[c] if c < len(header) and header[c] else str(c) for c in range(width)]
    body = text.split("\n", start)[-1]
    decimal = _decimal_mark(path, body, delimiter)
    chosen = _places(path, names, [label] if label else [])
    try:
        frame = pd.read_csv(
            io.StringIO(body), sep=r"\s+" if delimiter == " " else delimiter, decimal=decimal,
            header=None, names=range(width), dtype=dict.fromkeys([0, *chosen], str),
            skip_blank_lines=False, skipinitialspace=True, keep_default_na=False, na_values=[""],
            low_memory=False,
        )  # fmt: skip
    except pd.errors.ParserError as error:
        cause = re.sub(r"(?<=line )\d+", lambda n: str(int(n[0]) + start), str(error))
        raise ValueError(f"{path}: {cause.split('error: ')[-1]}") from None
    if not isinstance(frame.index, pd.RangeIndex):
        raise ValueError(f"{path}, line {start + 1} has more than the {width} cells of the others")
    frame.index += start + 1
    frame = frame.dropna(how="all")
    return frame, names, decimal


def parse_table(
    path: str, text: str, label: str | None = None, columns: Sequence[str] | None = None
) -> Table:
    """Read the named `columns`, or else every column of numbers that is not a label."""
    delimiter = find_delimiter(text) or ";"
    header, width, _ = layout = _layout(path, text, delimiter)
    frame, names, decimal = _cells(path, text, delimiter, layout, label)
    chosen = _places(path, names, [label] if label else [])
    filled = [c for c in range(width) if frame[c].notna().any()]
    text_columns = [c for c in filled if _is_text(frame[c])]
    used = _places(path, names, columns or [])
    first = filled[0]
    if len(filled) > 1 and first not in used + text_columns:
        cells = frame[first].astype(str)
        if _numbers_the_rows(header[first] if header else None, cells):
            text_columns.insert(0, first)
    used = used or [c for c in filled if c not in text_columns + chosen]
    if not used:
        raise ValueError(f"{path} has no column of numbers")
    key = next(iter(chosen + [c for c in text_columns if c not in used]), None)
    return Table(
        path=path,
        values=np.column_stack([_numbers(path, names[c], frame[c], decimal) for c in used]),
        columns=[names[c] for c in used],
        lines=frame.index.to_numpy(),
        labels=None if key is None else frame[key].fillna("").astype(str).str.strip().tolist(),
        label_column=None if key is None else names[key],
        unused=[names[c] for c in filled if c not in used and c != key],
    )


class Symbols(NamedTuple):
    """A series of symbols, the labels of its samples, and a sentence on how it was read."""

    values: str | list[str]
    labels: list[str] | None
    summary: str


def parse_symbols(
    path: str, text: str, label: str | None, columns: Sequence[str] | None, insist: bool
) -> Symbols | None:
    """Read a column of symbols, a symbol a line, or a text. Give None if the file holds numbers.

    With `insist`, numbers are symbols too.
    """
    head = [line.strip() for line in text.split("\n", _HEAD)[:_HEAD] if line.strip(" \t,;|")]
    if not head:
        raise ValueError(f"{path} is empty")
    delimiter = find_delimiter(text)
    if delimiter:
        layout = _layout(path, text, delimiter)
    else:  # a table with no numbers has equally many cells in every line, and a header
        widths = {d: {len(_split(line, d)) for line in head} for d in "\t;,"}
        delimiter = next((d for d, w in widths.items() if len(w) == 1 < min(w) < len(head)), None)
        layout = _split(head[0], delimiter or ";"), len(_split(head[0], delimiter or ";")), 1
    if delimiter is None:
        short = 2 * sum(_is_number(line) and len(line) < 25 for line in head) > len(head)
        if short and not insist:
            return None
        lines = [line.strip() for line in text.split("\n") if line.strip()]
        if not short and 2 * len(set(lines)) > len(lines):
            characters = text.replace("\n", "")
            return Symbols(
                characters, None, f"{len(characters):,} characters, without the line ends"
            )
        named = not _is_number(lines[0]) and lines.count(lines[0]) == 1
        return Symbols(
            lines[named:], None, f"{len(lines) - named:,} symbols" + f" under {lines[0]!r}" * named
        )

    frame, names, _ = _cells(path, text, delimiter, layout, label)
    filled = [c for c in range(len(names)) if frame[c].notna().any()]
    *_, last = used = _places(path, names, columns or []) or filled[1:] or filled
    if not insist and not all(_is_text(frame[c]) for c in used):
        return None
    if len(used) > 1:
        raise ValueError(
            f"{path}: choose one column of symbols with --columns, from {', '.join(names):.200}"
        )
    if frame[last].isna().any():
        raise ValueError(
            f"{path}, line {frame[last].isna().idxmax()}, column {names[last]!r} is empty"
        )
    (key,) = _places(path, names, [label]) if label else filled[:1]
    labels = None if key == last else frame[key].fillna("").astype(str).tolist()
    values = frame[last].astype(str).str.strip().tolist()
    return Symbols(values, labels, f"{len(values):,} symbols from the column {names[last]}")


def read_table(path: str) -> Table:
    return parse_table(path, read_text(path))
