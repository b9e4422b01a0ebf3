"""What a cell holds: a number, a gap, or a word. It is text, or else has a type of its own."""

import re
from collections.abc import Collection, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from ..core.arrays import Floats

# What a person would call a number. Such a cell is read or refused, but never taken for a label.
_NUMBER = re.compile(
    r"[($€£]?[+\-−]?[$€£]?(\d[\d.,'’ \xa0\u202f]*|[.,]\d+)([eE][+-]?\d+)?\s?[%€)\-]?"
)
_CODE = re.compile(r"\d{1,4}\.\d\d?\.\d{2,4}( [\d.]+)?|\d{17,}")  # a date, or too many digits
_PADDED = re.compile(r"0\d+")
_COULD_BE_THOUSANDS = re.compile(r"[+\-−]?[1-9]\d{0,2}[.,]\d{3}")
_DECIMAL_COMMA = re.compile(
    r"[^,]*,(\d{1,2}|\d{4,})([eE][+-]?\d+)?|[^,]*\.\d{3}[.,]\d+|[-−]?(0|\d{4,}),\d+"
)
_GAP = re.compile(r"|n/?a|nan|null|none|missing|[-–—?.]+|#[A-Z/0]+[!?]?", re.IGNORECASE)


def is_number(cell: Any) -> bool:
    if not isinstance(cell, str):
        return isinstance(cell, Real | Decimal) and not isinstance(cell, bool)
    return len(cell) < 40 and bool(_NUMBER.fullmatch(cell)) and not _CODE.fullmatch(cell)


def is_gap(cell: Any) -> bool:
    """In a column of numbers."""
    return cell is None or (isinstance(cell, str) and bool(_GAP.fullmatch(cell.strip())))


def is_word(cell: Any) -> bool:
    return not is_number(cell) and not is_gap(cell)


def hold_numbers(cells: Sequence[Any]) -> bool:
    """Whether numbers outnumber words, with or without the repeats. Leading zeros make codes."""

    def mostly_numbers(some: Collection[Any]) -> bool:
        return sum(map(is_number, some)) > sum(map(is_word, some))

    if any(isinstance(cell, str) and _PADDED.fullmatch(cell) for cell in cells):
        return False
    return mostly_numbers(cells) or mostly_numbers(set(map(str, cells)))


def decimal_mark(title: str, cells: Sequence[Any], delimiter: str, whole: bool) -> str | None:
    """That of these cells, or None if they show none. `whole` says that they may be counts."""
    numbers = list(filter(is_number, cells))
    marked = [cell for cell in numbers if isinstance(cell, str) and ("." in cell or "," in cell)]
    if not marked:
        return None
    if any(map(_DECIMAL_COMMA.fullmatch, marked)):
        return ","
    if not all(map(_COULD_BE_THOUSANDS.fullmatch, marked)):
        return "."

    # Every mark now has three digits after it, as in 1.250.
    mark = marked[0][-4]
    is_usual_decimal = mark == ("," if delimiter == ";" else ".")
    has_fixed_places = len(marked) == len(numbers)
    if has_fixed_places and (is_usual_decimal or all(cell.endswith("000") for cell in marked)):
        return mark
    if whole:
        return "." if mark == "," else ","
    if is_usual_decimal and delimiter == ",":
        return mark
    raise ValueError(
        f"{title}: is {marked[0]!r} a decimal or a thousand? Give the decimal mark, "
        "with --decimal . or --decimal ,"
    )


def to_numbers(cells: Sequence[Any], decimal: str) -> Floats:
    """NaN marks a cell that is not a number. Thousands separators must stand every three digits."""
    import pandas as pd

    text = pd.Series([cell if isinstance(cell, str) else "" for cell in cells], dtype=str)
    text = text.str.normalize("NFKC").str.strip().str.replace("−", "-")
    if decimal == ",":
        text = text.str.translate(str.maketrans(",.", ".,"))
    is_grouped = text.str.fullmatch(r"[+-]?\d{1,3}([,'’ ]\d{3})+(\.\d*)?")
    text = text.where(~is_grouped, text.str.replace("[,'’ ]", "", regex=True))
    parsed = pd.to_numeric(text, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    typed = [np.nan if isinstance(cell, str) or not is_number(cell) else cell for cell in cells]
    return np.where(np.isnan(parsed), np.array(typed, float), parsed)
