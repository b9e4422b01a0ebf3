"""The part that each column plays. The numbers are those of the rules in docs/reading.md."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Floats
from .table import Column, Table, listing

IDENTIFIER = re.compile(r"|#|unnamed: 0|index|(.*[ _])?id|(?-i:.*[a-z]I[Dd])", re.IGNORECASE)
"""The names of a first column that leave no doubt."""

ROW_NAME = re.compile(
    r"(.*[ _])?(no\.|nr\.?|number)|row|sample|sequence|label|user|step|time|date|day|year",
    re.IGNORECASE,
)
"""Names that are as good for the rows' labels as for a symbol."""

_TIME = re.compile(r"(t|time(stamp)?|date(time)?|day|year|seconds)([ _(\[].*)?", re.IGNORECASE)

_CALENDAR = re.compile(r"year|month|day|hour|minute", re.IGNORECASE)

_FEWEST_RISING = 7  # so many counts are in order by chance once in 7! = 5,040 tables
_SEQUENCE = re.compile(r"\D{30,}|.{100,}", re.DOTALL)  # too long for a label


def drift(values: Floats) -> int:
    """1 if 95% of the changes are rises, −1 if they are falls, and otherwise 0."""
    changes = np.sign(np.diff(values[~np.isnan(values)]))
    changes = changes[changes != 0]
    return int(np.sign(changes.sum())) if abs(changes.sum()) > 0.9 * len(changes) else 0


def _is_ordered(values: Floats) -> bool:
    """Unlike a level that changes a few times."""
    return drift(values) != 0 and len(np.unique(values[:10_000])) >= _FEWEST_RISING


def _has_equal_steps(values: Floats) -> bool:
    """Most of them, since rows may be absent."""
    steps = np.diff(values)
    steps = steps[np.abs(steps) > 0]
    return bool(np.isclose(steps, np.median(steps), rtol=1e-3, atol=0).mean() > 0.75)


def _labels_the_rows(table: Table, first: Column, is_series: bool) -> bool:
    """Rule 3, for a first column of numbers."""
    if IDENTIFIER.fullmatch(str(first.name)):
        return True
    if not is_series or not _is_ordered(values := table.numbers(first)):
        return False
    return bool(_TIME.fullmatch(str(first.name))) or _has_equal_steps(values)


def _counts_the_rows(column: Column) -> bool:
    """As a logger's record number does."""
    return column.is_parsed and bool((np.diff(column.cells[:1000]) == 1).all())


def _holds_sequences(column: Column) -> bool:
    sequences = [cell for cell in column.sample if _SEQUENCE.fullmatch(str(cell))]
    return 2 * len(sequences) > len(column.sample)


def _best_label(candidates: list[Column], times_first: bool) -> Column | None:
    """The first that varies; or the one that varies most, as times do. Row numbers come last."""

    def numbers_the_rows(column: Column) -> bool:
        is_numeric = column.holds_numbers or column.is_index
        if times_first and column.holds_numbers and not _TIME.fullmatch(str(column.name)):
            return bool(IDENTIFIER.fullmatch(str(column.name))) or column is not candidates[0]
        return is_numeric and column.name in ("", "Unnamed: 0")

    usable = [column for column in candidates if column.varies and not _holds_sequences(column)]
    if times_first and len(usable) > 1:
        usable.sort(key=lambda column: -len(set(column.cells[:10_000].tolist())))
    return min(usable, key=numbers_the_rows, default=None)


@dataclass(frozen=True, repr=False)
class Usage:
    """What was read.

    Attributes
    ----------
    columns
        The names of the columns that were used as data.
    label
        That of the column which names the rows, or None.
    unused
        Those of the others.
    notes
        Whatever else was done.
    """

    amount: str
    columns: list[Any]
    label: Any
    unused: list[Any]
    notes: tuple[str, ...]

    @classmethod
    def of_text(cls, amount: str, *notes: str) -> "Usage":
        return cls(amount, [], None, [], notes)

    def noting(self, note: str) -> "Usage":
        return replace(self, notes=(*self.notes, note))

    def __repr__(self) -> str:
        parts = [self.amount]
        if self.columns:
            parts.append(f"columns used: {listing(self.columns)}")
        if self.label is not None:
            parts.append(f"labels: {self.label}")
        if self.unused:
            parts.append(f"not used: {listing(self.unused)}")
        return "Read " + "; ".join([*parts, *self.notes])


@dataclass(frozen=True)
class Roles:
    table: Table
    data: list[Column]
    label: Column | None
    unused: list[Column]
    is_series: bool
    data_is_given: bool = False
    label_is_given: bool = False

    @classmethod
    def of(
        cls, table: Table, label: Any, columns: Sequence[Any] | None, is_series: bool
    ) -> "Roles":
        """By rules 1 to 4. Rule 5 is `refuse_doubts`."""
        # 1. The user's word comes first.
        label_column = None if label is None else table.find(label)
        names = [columns] if isinstance(columns, str) else [] if columns is None else columns
        data = [table.find(name) for name in names]
        data_is_given = bool(data)
        taken = {label_column, *data}
        if len(taken) <= len(data):
            raise ValueError(f"{table.title}: a column is named twice, as data or as the label")
        filled = [column for column in table.columns if column.sample]
        free = [column for column in filled if column not in taken]

        # 2. Numbers are data. 3. But a first column of them may be the rows' ids or times.
        numbers = [column for column in free if column.holds_numbers]
        own = [column for column in filled if not column.is_index]
        is_first = len(own) > 1 and own[0] in numbers[:1]
        keys = own[:1] if is_first and _labels_the_rows(table, own[0], is_series) else []
        if is_series and len(numbers) > len(keys) + 1:
            keys += list(filter(_counts_the_rows, numbers[len(keys) :]))
        data = data or [column for column in numbers if column not in keys]

        # 4. Another column names the rows. If none has numbers, the rest of the text is data.
        text = [column for column in free if not column.holds_numbers and not column.is_index]
        index = [column for column in free if column.is_index]
        if not data and (len(text) == 1 or (not keys and _share_symbols(text))):
            data = text
        if label_column is None:
            candidates = [c for c in free if c in index + keys + text and c not in data]
            label_column = _best_label(candidates, is_series)
        if not data:
            text = [column for column in text if column is not label_column and column.varies]
            data = list(filter(_holds_sequences, text)) or text
        if not data:
            raise ValueError(
                f"{table.title} has only labels; give the data with {table.spelled('columns', '…')}"
            )
        used = {label_column, *data}
        unused = [c for c in table.columns if c not in used and (c.sample or _is_named(table, c))]
        return cls(table, data, label_column, unused, is_series, data_is_given, label is not None)

    @property
    def _first(self) -> Column | None:
        """The first column, or the one after row numbers, if nothing else names the rows."""
        if self.label_is_given:
            return None
        named = (c for c in self.table.columns if c.name not in ("", "Unnamed: 0") and c.sample)
        return next(named, None)

    def _could_be_times(self, column: Column) -> bool:
        name = str(column.name)
        is_likely = self.label is None or column is self._first or _TIME.fullmatch(name)
        is_ordered = bool(is_likely) and _is_ordered(self.table.numbers(column))
        return is_ordered or bool(_CALENDAR.fullmatch(name))

    def _could_be_labels(self, column: Column) -> bool:
        """Of a column among counts."""
        table = self.table
        if column is not self._first:
            return False
        if not table.is_file and not column.is_parsed and self.data[1].is_parsed:
            return True  # digits as text, beside numbers as numbers
        values = table.numbers(column)
        if not ((values[1:] > values[:-1]).all() or (values[1:] < values[:-1]).all()):
            return False
        following = table.columns[table.columns.index(column) + 1]
        if ROW_NAME.fullmatch(str(column.name)) or following not in self.data:
            return True
        # In a table that is sorted by length, every column is in order.
        others = table.matrix(self.data[1:]).sum(1)
        others_follow = others.std() > 0 and np.corrcoef(values, others)[0, 1] > 0.9
        return len(values) >= _FEWEST_RISING and not others_follow

    def _doubt_about_unused(self, column: Column) -> str | None:
        if not column.sample:
            is_formula = self.table.may_have_formulas
            return "is empty, or has formulas with no stored values" if is_formula else None
        if not self.is_series and _holds_sequences(column) and self.data[0].holds_numbers:
            return "may hold the sequences"
        is_padded = not (column.holds_numbers or column.is_index)
        if is_padded and all(str(cell).isdecimal() for cell in column.sample):
            return "may hold numbers, or codes with leading zeros"
        return None

    def refuse_doubts(self) -> None:
        """Rule 5."""
        if self.data_is_given:
            return
        table = self.table
        all_data = table.spelled("columns", self.names)
        for column in self.unused:
            if doubt := self._doubt_about_unused(column):
                raise ValueError(
                    f"{table.title}: the column {column.name!r} {doubt}. List the data yourself; "
                    f"{all_data} leaves it out"
                )
        if len(self.data) < 2 or not self.data[0].holds_numbers:
            return
        could_be = self._could_be_times if self.is_series else self._could_be_labels
        doubtful = [c for c in self.data if IDENTIFIER.fullmatch(str(c.name)) or could_be(c)]
        if not doubtful:
            return
        rest = [column.name for column in self.data if column not in doubtful]
        not_data = table.spelled("label", doubtful[0].name)
        if rest and (self.label_is_given or len(doubtful) > 1):
            not_data = table.spelled("columns", rest)
        raise ValueError(
            f"{table.title}: does the column {doubtful[0].name!r} hold "
            f"{'times' if self.is_series else 'labels'} or data? Give {not_data} or {all_data}"
        )

    @property
    def names(self) -> list[Any]:
        return [column.name for column in self.data]

    @property
    def labels(self) -> NDArray[Any] | None:
        if self.label is None or (self.label.is_index and not self.is_series):
            return self.table.index  # which has every level
        return self.label.text

    @property
    def usage(self) -> Usage:
        unnamed = "0" if self.table.is_file else "the index"
        label = None if self.label is None else self.label.name or unnamed
        unused = [c.name or unnamed for c in self.unused if c.name != "" or not c.is_index]
        return Usage(f"{len(self.table):,} rows", self.names, label, unused, self.table.notes)


def _is_named(table: Table, column: Column) -> bool:
    return column.name not in ("", str(table.columns.index(column)))


def _share_symbols(text: list[Column]) -> bool:
    """Whether the first of these columns is like the others, and so cannot be their labels."""
    if len(text) < 3:
        return False
    later = {cell for column in text[1:] for cell in column.sample}
    return not later.isdisjoint(text[0].sample)
