"""The table in a file."""

import io
import re
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .cells import GAP, decimal_mark, hold_numbers
from .layout import find_layout, records, without_markup
from .source import Source
from .table import Table, identifies_rows

_NO_MARK = "\x01"  # as the decimal mark, it leaves a column that has any other as text


def _to_numbers(text: "pd.Series[str]", decimal: str) -> NDArray[Any]:
    """NaN marks a cell that is not a number. Thousands separators must stand every three digits."""
    text = text.str.normalize("NFKC").str.strip().str.replace("−", "-")
    mark, separators = re.escape(decimal), "[,'’ ]" if decimal == "." else "[.'’ ]"
    grouped = text.str.fullmatch(rf"[+-]?\d{{1,3}}({separators}\d{{3}})+({mark}\d*)?", na=False)
    text = text.where(~grouped, text.str.replace(separators, "", regex=True))
    swapped = text.str.translate(str.maketrans(",.", ".,")) if decimal == "," else text
    return pd.to_numeric(swapped, errors="coerce").to_numpy(np.float64, na_value=np.nan)


class FileTable(Table):
    """`series` says that it holds a series, and not counts."""

    def __init__(self, source: Source, series: bool) -> None:
        self.title, self._source, self._series = source.path, source, series
        self._layout = layout = find_layout(source)
        header = layout.header + [""] * (layout.width - len(layout.header))
        self.names = [
            name or (str(c) if c or not layout.header else "") for c, name in enumerate(header)
        ]
        first = [
            [row[c] for row in layout.rows if c < len(row) and row[c]] for c in range(len(header))
        ]
        self.has_header = bool(layout.header)
        self.words = [c for c, cells in enumerate(first) if cells and not hold_numbers(cells)]
        keys = self.words.copy()
        with suppress(ValueError):  # labels are read as text at once, which saves a second pass
            if len(first) > 1 and identifies_rows(
                self.names[0], np.array(first[0], float), True, series
            ):
                keys.append(0)
        numbers = [cell for c, cells in enumerate(first) if c not in keys for cell in cells]
        self._decimal = self._mark(numbers)
        self._bytes = without_markup(source.text, layout.delimiter).encode()
        self._cells = cells = self._parse(dtype=dict.fromkeys(keys, object))
        present = cells.notna().to_numpy()
        self._rows = self._kept(np.asarray(present.any(1)), bool(keys))
        self.numeric = []
        for c in np.flatnonzero(present.any(0)).tolist():
            late = not first[c] and cells[c].dtype.kind not in "iuf"
            if late and not hold_numbers(cells[c].dropna().astype(str).tolist()[:300]):
                self.words.append(c)
            self.numeric += [c] * (c not in self.words)
        self.note, self._numbers = source.note, dict[int, NDArray[Any]]()
        self.keys = [c for c in keys if c not in self.words]

    def _mark(self, cells: list[str]) -> str | None:
        whole = not self._series
        return self._source.decimal or decimal_mark(
            self.title, cells, self._layout.delimiter, whole
        )

    def _parse(self, **options: Any) -> pd.DataFrame:
        layout = self._layout
        with suppress(pd.errors.ParserError):
            cells = pd.read_csv(
                io.BytesIO(self._bytes), sep={" ": r"\s+"}.get(layout.delimiter, layout.delimiter),
                decimal=self._decimal or _NO_MARK, header=None, names=range(layout.width + 1),
                skiprows=layout.skip, skip_blank_lines=False, skipinitialspace=True,
                keep_default_na=False, na_values=[""], low_memory=False, **options,
            )  # fmt: skip
            if isinstance(cells.index, pd.RangeIndex) and cells.pop(layout.width).isna().all():
                return cells
        for line, row in islice(records(self._source.text, layout.delimiter), layout.skip, None):
            if any(row[layout.width :]) or len(row) > layout.width + 1:
                raise ValueError(f"{self.title}, line {line} has more than {layout.width} cells")
        raise ValueError(f"{self.title} has a quotation mark that is never closed")

    def _kept(self, filled: NDArray[np.bool_], labelled: bool) -> NDArray[np.intp] | slice:
        """The rows. An empty one is a gap in a series that has no labels to show where gaps are."""
        if filled.all():
            return slice(None)
        rows = np.flatnonzero(filled)
        double_spaced = (np.diff(rows) > 1).all()
        if not self._series or labelled and self._layout.width > 1 or double_spaced:
            return rows
        if self._layout.width == 1:
            return slice(rows[-1] + 1)
        found = islice(records(self._source.text, self._layout.delimiter), self._layout.skip, None)
        return np.flatnonzero([len(row) > 1 for _, row in islice(found, rows[-1] + 1)])

    def __len__(self) -> int:
        return len(self._cells.index[self._rows])

    def place(self, row: int) -> str:
        record = self._layout.skip + self._cells.index[self._rows][row]
        found = records(self._source.text, self._layout.delimiter)
        return f"line {next(islice(found, record, None))[0]}"

    def text(self, column: int) -> NDArray[Any]:
        cells = self._cells[column]
        if cells.dtype.kind in "iufb":
            cells = self._parse(dtype=object)[column]
        text = np.where(cells.isna(), np.array(None), cells.to_numpy(object))[self._rows]
        padded = any(cell and cell != cell.strip() for cell in text[:1000])
        return (
            np.array([cell and (cell.strip() or None) for cell in text], object) if padded else text
        )

    def numbers(self, column: int) -> NDArray[Any]:
        if self._cells[column].dtype.kind in "iuf":
            return self._cells[column].to_numpy()[self._rows]
        if column not in self._numbers:
            codes, cells = pd.factorize(self.text(column))
            self._decimal = self._decimal or self._mark(cells.tolist())
            values = _to_numbers(pd.Series(cells, dtype=str), self._decimal or ".")
            good = ~np.isnan(values)
            good[~good] = [bool(GAP.fullmatch(cell.strip())) for cell in cells[~good]]
            self.require(np.append(good, True)[codes], [column], "a plain number")
            self._numbers[column] = np.append(values, np.nan)[codes]
        return self._numbers[column]
