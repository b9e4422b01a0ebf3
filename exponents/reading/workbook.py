"""The table in a workbook. Its cells keep their types."""

import io
import unicodedata
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from .layout import HEAD, Row, find_layout
from .source import Source
from .table import Column, Table, as_objects, listing


def _tidy(cell: Any) -> Any:
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", cell.strip())
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def _rows(book: CalamineWorkbook, name: str) -> list[Row]:
    """A label that is merged over several rows stands in each."""
    sheet = book.get_sheet_by_name(name)
    rows: list[Row] = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
        for row in rows[top + 1 : bottom + 1]:
            row[left] = rows[top][left]
    return rows


def _sheet(source: Source) -> tuple[list[Row], tuple[str, ...]]:
    """The one named, or else the visible one that has most cells filled; and a note on which."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(source.workbook or b""))
    except CalamineError:
        raise ValueError(
            f"{source.path} is not a workbook that can be read; if it is a zip archive, unpack it"
        ) from None
    if (wanted := source.dialect.sheet) is not None:
        if wanted not in book.sheet_names:
            raise ValueError(
                f"{source.path} has no sheet {wanted!r}; its sheets are {listing(book.sheet_names)}"
            )
        return _rows(book, wanted), (f"sheet {wanted!r}",)
    visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    sheets = {name: _rows(book, name) for name in visible}
    name = max(sheets, key=lambda name: sum(len(row) - row.count("") for row in sheets[name]))
    note = f"sheet {name!r} of {len(book.sheet_names)}, which --sheet changes"
    return sheets[name], (note,) if len(book.sheet_names) > 1 else ()


def workbook_table(source: Source, is_series: bool, whole: bool) -> Table:
    rows, notes = _sheet(source)
    skip = source.dialect.skip
    rows = [list(map(_tidy, row)) for row in rows[skip:]]
    in_use = [any(cell != "" for cell in cells) for cells in zip(*rows, strict=True)]
    rows = [[cell for cell, is_used in zip(row, in_use, strict=True) if is_used] for row in rows]
    layout = find_layout(source.path, rows[:HEAD], source.dialect.header)
    kept = [i for i in range(layout.start, len(rows)) if rows[i].count("") < len(rows[i])]
    if not kept:
        raise ValueError(f"{source.path} has no rows of data")
    if is_series and len(layout.names) == 1:  # an empty row is a gap
        kept = list(range(kept[0], kept[-1] + 1))
    columns = [
        Column(name, as_objects([None if rows[i][c] == "" else rows[i][c] for i in kept]))
        for c, name in enumerate(layout.names)
    ]
    return Table(
        source.path,
        columns,
        lambda row: f"row {skip + kept[row] + 1}",
        notes=notes,
        has_header=layout.has_header,
        may_have_formulas=True,
        decimal=source.dialect.decimal,
        delimiter="",
        whole=whole,
        missing=source.dialect.missing,
    )
