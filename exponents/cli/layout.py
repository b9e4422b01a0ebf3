"""The layout of a table, as spreadsheets and people save it, judged from its first lines."""

import csv
import io
import re
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

# What a person would call a number. Such a cell is read or refused, but never taken for a label.
_NUMBER = re.compile(
    r"[($€£]?[+\-−]?[$€£]?(\d[\d.,'’ \xa0\u202f]*|[.,]\d+)([eE][+-]?\d+)?\s?[%€)]?"
)
_DATE = re.compile(r"\d{1,4}\.\d\d?\.\d{2,4}")
_COULD_BE_THOUSANDS = re.compile(r"[+\-−]?[1-9]\d{0,2}[.,]\d{3}")
_DECIMAL_COMMA = re.compile(r"[^,]*,(\d{1,2}|\d{4,})([eE][+-]?\d+)?|[^,]*\.\d{3},\d+|-?0,\d+")
_NOT_DATA = re.compile(r"^(```.*|#[ #].*|\|?( *:?-{3,}:? *\|?)+)$", re.MULTILINE)
_GAP = re.compile(r"n/?a|nan|null|none|missing|-?inf|[-–?.]+|#.+", re.IGNORECASE)
_HEAD = 300


def read_text(path: str) -> str:
    """The text of a file, or of standard input for "-", with every line end made "\\n"."""
    data = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8'") from None
    if not text or text.isspace():
        raise ValueError(f"{path} is empty")
    return text


def without_markup(text: str) -> str:
    """Blank the comments and Markdown's fences and rules, keeping the lines' numbers."""
    return _NOT_DATA.sub("", text) if any(mark in text for mark in ("```", "#", "---")) else text


def is_number(cell: str) -> bool:
    return len(cell) < 40 and bool(_NUMBER.fullmatch(cell)) and not _DATE.fullmatch(cell)


def _rows(text: str, delimiter: str) -> list[tuple[int, list[str]]]:
    """The first rows, each with the number of lines before it."""
    lines = text[: 10**7].split("\n", _HEAD)[:_HEAD]
    lines = [" ".join(line.split()) if delimiter == " " else line for line in lines]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows, before = [], 0
    for row in reader:
        rows.append((before, [cell.strip() for cell in row]))
        before = reader.line_num
    return [(before, row) for before, row in rows if any(row)]


def find_delimiter(text: str) -> str | None:
    """The delimiter that gives most lines equally many cells. A line of prose has none."""
    text = without_markup(text[: 10**7])
    for delimiter in "\t;|, ":
        try:
            rows = [row for _, row in _rows(text, delimiter)]
        except csv.Error:  # a cell too long for any table
            continue
        if delimiter == " ":
            tabular = [
                row for row in rows if len(row) > 1 and 2 * sum(map(is_number, row)) >= len(row)
            ]
        elif len({len(row) for row in rows}) == 1 and len(rows) > 2:
            tabular = [row for row in rows if len(row) > 1]
        else:
            tabular = [row for row in rows if len(row) > 1 and any(map(is_number, row))]
        if 2 * len(tabular) >= len(rows) > 0:
            return delimiter
    return None


def is_table(path: str, text: str) -> bool:
    return Path(path).suffix.lower() in (".csv", ".tsv") or find_delimiter(text) is not None


@dataclass(frozen=True)
class Layout:
    delimiter: str
    header: list[str]  # empty if there is none
    width: int
    skip: int  # the lines before the data
    numeric: list[int]  # the columns that hold mostly numbers
    decimal: str

    @property
    def names(self) -> list[str]:
        padded = self.header + [""] * (self.width - len(self.header))
        return [name or str(c) for c, name in enumerate(padded)]


def _decimal_mark(path: str, cells: list[str], delimiter: str) -> str:
    marked = [cell for cell in cells if is_number(cell) and re.search("[.,]", cell)]
    if any(map(_DECIMAL_COMMA.fullmatch, marked)):
        return ","
    doubtful = marked and all(map(_COULD_BE_THOUSANDS.fullmatch, marked))
    if doubtful and ("," in marked[0] or delimiter == ";"):
        raise ValueError(
            f"{path}: is {marked[0]!r} a decimal or a thousand? Save the numbers with decimal "
            "points and no thousands separators, and commas between the columns"
        )
    return "."


def _is_header_of_numbers(row: list[str], numeric: list[int]) -> bool:
    """As pandas writes by default: the columns' numbers, perhaps after an empty corner."""
    cells, count = [row[c] for c in numeric if c < len(row) and row[c]], range(len(row) + 1)
    numbering = [str(k) for k in count[: len(cells) + 1]]
    return len(cells) > 2 - (not row[0]) and cells in (numbering[:-1], numbering[1:])


def _holds_numbers(cells: list[str]) -> bool:
    """Gaps and a stray word are faults in a column of numbers; many words make it text."""
    numbers = sum(map(is_number, cells))
    words = len(cells) - numbers - sum(bool(_GAP.fullmatch(cell)) for cell in cells)
    return numbers > words and words <= 2 + numbers / 10


def find_layout(path: str, text: str) -> Layout:
    delimiter = find_delimiter(text) or ";"
    try:
        rows = _rows(text, delimiter)
    except csv.Error as error:
        raise ValueError(f"{path} is not a table: {error}") from None
    if len(rows) < 2:
        raise ValueError(f"{path} has no rows of data")
    width = Counter(len(row) for _, row in reversed(rows)).most_common(1)[0][0]
    body = [row for _, row in rows[min(len(rows) // 3, 20) :]]
    columns = [[row[c] for row in body if c < len(row) and row[c]] for c in range(width)]
    numeric = [c for c, cells in enumerate(columns) if _holds_numbers(cells)]
    full = sum(map(bool, columns))

    def has_number(row: list[str]) -> bool:
        return any(is_number(row[c]) for c in numeric if c < len(row))

    def is_title(i: int) -> bool:
        """Text that is too short to be the header, or is parted from it by a blank line."""
        (line, row), (next_line, next_row) = rows[i : i + 2]
        if is_number(row[0]) or (not row[0] and any(row[1:])):
            return False
        filled = sum(map(bool, row))
        short = filled < (
            full if not has_number(next_row) and numeric else min(full, max(2, full // 2))
        )
        return short or (bool(numeric) and next_line > line + 1 and not has_number(next_row))

    top = next((i for i in range(min(len(rows) - 1, 20)) if not is_title(i)), 0)
    line, first = rows[top]
    named = not has_number(first) or _is_header_of_numbers(first, numeric)
    if width == 1 and not numeric:  # among symbols, a heading is a line that does not come again
        named = first not in (row for _, row in rows[top + 1 :])
    if not named and top and len(rows[top - 1][1]) == 1 and (width, delimiter) == (2, ","):
        raise ValueError(
            f"{path}, line {line + 1}: is {','.join(first)!r} one number or two? "
            "Use decimal points, or give each column a name"
        )
    header = [""] * (len(first) == width - 1 and 0 not in numeric) + first if named else []
    cells = [row[c] for _, row in rows[top + named :] for c in numeric if c < len(row)]
    return Layout(
        delimiter, header, max(width, len(header)), rows[top + named][0], numeric,
        _decimal_mark(path, cells, delimiter),
    )  # fmt: skip
