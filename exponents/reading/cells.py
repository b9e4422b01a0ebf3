"""What a cell's text means: a number, a gap, or a word."""

import re
from collections.abc import Sequence

# What a person would call a number. Such a cell is read or refused, but never taken for a label.
_NUMBER = re.compile(
    r"[($€£]?[+\-−]?[$€£]?(\d[\d.,'’ \xa0\u202f]*|[.,]\d+)([eE][+-]?\d+)?\s?[%€)\-]?"
)
_CODE = re.compile(r"\d{1,4}\.\d\d?\.\d{2,4}|\d{17,}")  # a date, or too many digits to measure
_PADDED = re.compile(r"0\d+")
_COULD_BE_THOUSANDS = re.compile(r"[+\-−]?[1-9]\d{0,2}[.,]\d{3}")
_DECIMAL_COMMA = re.compile(
    r"[^,]*,(\d{1,2}|\d{4,})([eE][+-]?\d+)?|[^,]*\.\d{3}[.,]\d+|[-−]?(0|\d{4,}),\d+"
)
GAP = re.compile(r"|n/?a|nan|null|none|missing|[-–—?.]+|#[A-Z/0]+[!?]?", re.IGNORECASE)


def is_number(cell: str) -> bool:
    return len(cell) < 40 and bool(_NUMBER.fullmatch(cell)) and not _CODE.fullmatch(cell)


def hold_numbers(cells: Sequence[str]) -> bool:
    """A stray word among numbers is a fault. Many words, or leading zeros, make them text."""
    numbers = sum(map(is_number, cells))
    words = len(cells) - numbers - sum(bool(GAP.fullmatch(cell)) for cell in cells)
    return numbers > words and words <= 2 + numbers / 10 and not any(map(_PADDED.fullmatch, cells))


def decimal_mark(path: str, cells: Sequence[str], delimiter: str, whole: bool) -> str | None:
    """That of these cells, or None if they have none. `whole` says that they should be counts."""
    numbers = list(filter(is_number, cells))
    marked = [cell for cell in numbers if "." in cell or "," in cell]
    if not marked or any(map(_DECIMAL_COMMA.fullmatch, marked)):
        return "," if marked else None
    if not all(map(_COULD_BE_THOUSANDS.fullmatch, marked)):
        return "."
    mark, all_marked = marked[0][-4], len(marked) == len(numbers)
    if whole and not (all_marked and all(cell.endswith("000") for cell in marked)):
        return "." if mark == "," else ","
    if whole or (mark == "." and (delimiter == "," or (all_marked and delimiter != ";"))):
        return mark
    raise ValueError(
        f"{path}: is {marked[0]!r} a decimal or a thousand? Give the decimal mark, "
        "with --decimal . or --decimal ,"
    )
