"""The one reader of tables. It says which columns it used, and points at a cell it cannot read."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..core.arrays import Bools, Floats
from .layout import Layout, find_layout, without_markup

_IDENTIFIER = re.compile(r"#|(.*[ _])?id|index|label|paper|unnamed: 0", re.IGNORECASE)
_IDENTIFIER_IF_RISING = re.compile(
    r"(.*[ _])?(no\.?|nr|number)|row|sample|sequence|step|t|time(stamp)?|date|day|year",
    re.IGNORECASE,
)
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)


def _listing(names: Sequence[str]) -> str:
    return ", ".join(names if len(names) <= 8 else [*names[:4], "…", *names[-3:]])


@dataclass(frozen=True)
class Table:
    """A file's cells, indexed by line, and the part that each column plays."""

    path: str
    layout: Layout
    cells: pd.DataFrame
    used: list[int]
    key: int | None  # the column that names the rows
    unused: list[int]

    @property
    def columns(self) -> list[str]:
        names = self.layout.names
        return [names[c] for c in self.used]

    @property
    def is_text(self) -> bool:
        return not set(self.used) & set(self.layout.numeric)

    def labels(self) -> "Labels | None":
        return None if self.key is None else Labels(self.cells[self.key])

    def summary(self) -> str:
        names = self.layout.names
        parts = [f"{len(self.cells):,} rows", f"columns used: {_listing(self.columns)}"]
        if self.key is not None:
            parts.append(f"labels: {names[self.key]}")
        if self.unused:
            parts.append(f"not used: {_listing([names[c] for c in self.unused])}")
        if blank := self.cells.index[-1] - self.cells.index[0] + 1 - len(self.cells):
            parts.append(f"empty lines skipped: {blank:,}")
        return "; ".join(parts)

    def require(self, good: Bools, need: str) -> None:
        """Point at the first of the used cells that is not `good`."""
        if not good.all():
            row, column = np.argwhere(~good)[0]
            cell = self.cells[self.used[column]].iloc[row]
            found = "is empty" if pd.isna(cell) else f"has {str(cell)!r}"
            place = f"line {self.cells.index[row]}, column {self.columns[column]!r}"
            raise ValueError(f"{self.path}, {place} {found}; it needs {need}")

    def numbers(self) -> Floats:
        if self.is_text:
            raise ValueError(
                f"{self.path} has no column of numbers to use; it has {self.summary()}"
            )
        values = np.column_stack([_numbers(self.cells[c], self.layout.decimal) for c in self.used])
        self.require(np.isfinite(values), "a plain number")
        return values

    def symbols(self) -> list[str]:
        if len(self.used) > 1:
            raise ValueError(
                f"{self.path}: choose the symbols with --columns, from {_listing(self.columns)}"
            )
        self.require(self.cells[self.used].notna().to_numpy(), "a symbol")
        return self.cells[self.used[0]].astype(str).str.strip().tolist()


class Labels(Sequence[str]):
    """A column's cells as text, made only when they are asked for."""

    def __init__(self, column: "pd.Series[Any]") -> None:
        self._column = column

    def __len__(self) -> int:
        return len(self._column)

    def __getitem__(self, row: Any) -> Any:
        cell = self._column.iloc[row]
        if isinstance(row, slice):
            return Labels(cell)
        return (
            ""
            if pd.isna(cell)
            else f"{cell:.15g}"
            if isinstance(cell, float)
            else str(cell).strip()
        )


def _numbers(column: "pd.Series[Any]", decimal: str) -> Floats:
    """NaN marks a cell that is not a number. Thousands separators must stand every three digits."""
    if not pd.api.types.is_numeric_dtype(column):
        text = column.astype(str).str.normalize("NFKC").str.strip().str.replace("−", "-")
        mark = re.escape(decimal)
        separators = "[,'’ ]" if decimal == "." else "[.'’ ]"
        grouped = text.str.fullmatch(rf"[+-]?\d{{1,3}}({separators}\d{{3}})+({mark}\d*)?", na=False)
        text = text.where(~grouped, text.str.replace(separators, "", regex=True))
        swapped = text.str.translate(str.maketrans(",.", ".,")) if decimal == "," else text
        column = pd.to_numeric(swapped, errors="coerce")
    return column.to_numpy(np.float64, na_value=np.nan)


def _identifies_rows(layout: Layout, cells: pd.DataFrame, c: int, filled: list[int]) -> bool:
    """Whether a column of numbers is no measurement: by its name, or because it counts the rows."""
    name = layout.names[c]
    unnamed = c == 0 and layout.header[:1] == [""]
    if c == filled[0] and (unnamed or _IDENTIFIER.fullmatch(name)):
        return True
    if len(filled) == 1:
        return False
    steps = np.diff(_numbers(cells[c].iloc[:1000], layout.decimal))
    if _IDENTIFIER.fullmatch(name) or _IDENTIFIER_IF_RISING.fullmatch(name):
        return bool((steps > 0).all())
    return len(steps) > 3 and bool((steps == 1).all())


def _places(path: str, names: list[str], wanted: Sequence[str]) -> list[int]:
    for name in wanted:
        if names.count(name) != 1:
            fault = "several columns" if name in names else "no column"
            raise ValueError(f"{path} has {fault} {name!r}; its columns are {_listing(names)}")
    return [names.index(name) for name in wanted]


def _cells(path: str, text: str, layout: Layout, as_text: list[int]) -> pd.DataFrame:
    try:
        cells = pd.read_csv(
            io.BytesIO(text.split("\n", layout.skip)[-1].encode()),
            sep=r"\s+" if layout.delimiter == " " else layout.delimiter, decimal=layout.decimal,
            header=None, names=range(layout.width), dtype=dict.fromkeys(as_text, str),
            skip_blank_lines=False, skipinitialspace=True, keep_default_na=False, na_values=[""],
            low_memory=False,
        )  # fmt: skip
    except pd.errors.ParserError as error:
        cause = re.sub(r"(?<=line )\d+", lambda n: str(int(n[0]) + layout.skip), str(error))
        raise ValueError(f"{path}: {cause.split('error: ')[-1]}") from None
    if not isinstance(cells.index, pd.RangeIndex):
        raise ValueError(f"{path}, line {layout.skip + 1} has more cells than the lines after it")
    cells.index += layout.skip + 1
    return cells.dropna(how="all")


def parse_table(
    path: str, text: str, label: str | None = None, columns: Sequence[str] | None = None
) -> Table:
    """Use the named `columns`; or else every column of measurements; or else the text."""
    text = without_markup(text)
    layout = find_layout(path, text)
    names, numeric = layout.names, set(layout.numeric)
    chosen = _places(path, names, [label] if label else [])
    words = [c for c in range(layout.width) if c not in numeric]
    cells = _cells(path, text, layout, words + chosen)
    filled = np.flatnonzero(cells.notna().any()).tolist()
    words = [c for c in words if c in filled]
    identifiers = [c for c in layout.numeric if _identifies_rows(layout, cells, c, filled)]
    used = _places(path, names, columns or [])
    used = used or [c for c in layout.numeric if c not in identifiers + chosen]
    used = used or [
        c for c in words[not identifiers and not chosen and len(words) > 1 :] if c not in chosen
    ]
    if not used:
        raise ValueError(f"{path} has nothing but labels; choose the data with --columns")
    others = [c for c in filled if c not in used]
    key = next(iter(chosen + sorted(set(others) & {*identifiers, *words})), None)
    if any(_TOTAL.fullmatch(str(cells[c].iloc[-1]).strip()) for c in others):
        raise ValueError(f"{path}, line {cells.index[-1]} is a total; remove it")
    return Table(path, layout, cells, used, key, [c for c in others if c != key])
