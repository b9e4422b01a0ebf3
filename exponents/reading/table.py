"""A table from a file or a data frame, and the part that each of its columns plays."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Bools, Floats

_IDENTIFIER = re.compile(r"#|(.*[ _])?id|index|label|user|unnamed: 0", re.IGNORECASE)
_ORDINAL = re.compile(r"(.*[ _])?(no\.|nr\.?|number)|row|sample|sequence|step", re.IGNORECASE)
TIME = re.compile(r"(t|time(stamp)?|date(time)?|day|year|seconds)([ _(\[].*)?", re.IGNORECASE)


def listing(names: Sequence[Any]) -> str:
    return ", ".join(map(str, names if len(names) <= 8 else [*names[:4], "…", *names[-3:]]))


class Table(ABC):
    """Columns are known by their places."""

    title: str
    names: list[Any]
    numeric: list[int]  # the columns that hold numbers,
    words: list[int]  # and those that hold anything else; the others are empty
    keys: Sequence[int] = ()  # columns of numbers that are already known to be labels
    index: list[Any] | None = None  # labels that stand outside the columns
    note: str = ""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def numbers(self, column: int) -> NDArray[Any]:
        """With NaN for the gaps."""

    @abstractmethod
    def text(self, column: int) -> NDArray[Any]:
        """The cells just as they were given, with None for the gaps."""

    def place(self, row: int) -> str:
        return f"row {self.index[row]!r}" if self.index else f"row {row}"

    def find(self, wanted: Sequence[str]) -> list[int]:
        for name in wanted:
            if self.names.count(name) != 1:
                fault = "several columns" if name in self.names else "no column"
                raise ValueError(
                    f"{self.title} has {fault} {name!r}; its columns are {listing(self.names)}"
                )
        return [self.names.index(name) for name in wanted]

    def require(self, good: Bools, columns: Sequence[int], need: str) -> None:
        """Point at the first cell of these columns that is not `good`."""
        if not good.all():
            row, c = np.argwhere(~good.reshape(len(good), -1))[0]
            cell = self.text(columns[c])[row]
            found = "is empty" if cell is None else f"has {str(cell)!r}"
            place = f"{self.place(row)}, column {self.names[columns[c]]!r}"
            raise ValueError(f"{self.title}, {place} {found}; it needs {need}")

    def matrix(self, columns: Sequence[int]) -> NDArray[Any]:
        parts = [self.numbers(c) for c in columns]
        found = np.empty((len(self), len(parts)), np.result_type(*{part.dtype for part in parts}))
        for start in range(0, len(found), 4096):  # a block stays in the processor's cache
            found[start : start + 4096] = np.array([p[start : start + 4096] for p in parts]).T
        return found

    def filled_text(self, column: int, need: str) -> NDArray[Any]:
        self.require(np.not_equal(cells := self.text(column), np.array(None)), [column], need)
        return cells


def drift(values: Floats) -> int:
    """1 if nearly all the changes are rises, −1 if they are falls, and otherwise 0."""
    steps = np.sign(np.diff(values[~np.isnan(values)]))
    return int(np.sign(steps.sum())) * bool(abs(steps.sum()) > 0.9 * np.count_nonzero(steps))


def identifies_rows(name: Any, values: Floats, first: bool, series: bool) -> bool:
    """Whether a column of numbers is no measurement: by its name, or because it orders the rows."""
    name, steps = str(name), np.diff(values)
    if first and (not name or _IDENTIFIER.fullmatch(name)):
        return True
    ordered = bool(drift(values) if series else (steps > 0).all())
    if any(kind.fullmatch(name) for kind in (_IDENTIFIER, _ORDINAL, TIME)):
        return ordered
    counts_rows = len(steps) > 3 and bool((steps == 1).all())
    return counts_rows or (series and first and ordered and bool(np.count_nonzero(steps) > 20))


@dataclass(frozen=True)
class Roles:
    table: Table
    used: list[int]
    others: list[int]  # the first names the rows, if `labelled`
    labelled: bool

    @classmethod
    def of(
        cls, table: Table, label: str | None, columns: Sequence[str] | None, series: bool
    ) -> "Roles":
        """Use the named `columns`; or else every column of measurements; or else the text."""
        chosen, filled = table.find([label] if label else []), sorted(table.numeric + table.words)
        keys = [
            c
            for c in (table.numeric if len(filled) > 1 else [])
            if c in table.keys
            or identifies_rows(table.names[c], table.numbers(c)[:1000], c == filled[0], series)
            # A number before a name, with the data after both, is part of that name.
            or (c == filled[0] and filled[1] in table.words and filled[-1] in table.numeric[2:])
        ]
        used = table.find(columns or []) or [c for c in table.numeric if c not in keys + chosen]
        used = used or [
            c for c in table.words[not keys + chosen and len(table.words) > 1 :] if c not in chosen
        ]
        if not used:
            raise ValueError(f"{table.title} has only labels; choose the data with --columns")
        keys = chosen + [c for c in sorted(keys + table.words) if c not in used + chosen]
        return cls(table, used, keys + [c for c in filled if c not in used + keys], bool(keys))

    @property
    def columns(self) -> list[Any]:
        return [self.table.names[c] for c in self.used]

    def labels(self) -> Any:
        return self.table.text(self.others[0]) if self.labelled else self.table.index

    def summary(self) -> str:
        names = [self.table.names[c] or str(c) for c in self.others]
        parts = f"{len(self.table):,} rows", f"columns used: {listing(self.columns)}"
        labels = f"labels: {names.pop(0)}" if self.labelled else ""
        unused = f"not used: {listing(names)}" if names else ""
        return "; ".join(filter(None, (*parts, labels, unused, self.table.note)))
