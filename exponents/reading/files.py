"""A file, as counts or as a series. It may be a table, FASTA or FASTQ records, or plain text."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .cells import is_number
from .counting import count_symbols
from .counts import Cells, Entries, Reading, counts_of_table
from .delimited import delimited_table, head_of, is_table
from .fasta import records_in
from .roles import Roles, Usage
from .sequences import Sequences, sequences_of_table
from .series import Series, as_bits, series_of_table
from .source import Source
from .table import Table


def _table_in(source: Source, is_series: bool, whole: bool) -> Table:
    if source.workbook is None:
        return delimited_table(source, is_series, whole)
    from .workbook import workbook_table

    return workbook_table(source, is_series, whole)


def roles_in(
    source: Source, label: str | None, columns: Sequence[str] | None, is_series: bool, whole: bool
) -> Roles:
    """`label` and `columns` name the file's own columns, even if it is then transposed.

    `whole` says that the numbers should be counts, so that 1,250 is not a decimal.
    """
    transpose = source.dialect.transpose
    roles = Roles.of(
        _table_in(source, is_series, whole), label, columns, is_series and not transpose
    )
    if not transpose:
        return roles
    roles.refuse_doubts()
    table = roles.table.transposed(roles.label, roles.data)
    return Roles(table, table.columns, None, roles.unused, is_series, data_is_given=True)


def _is_read_as_table(
    source: Source, label: str | None, columns: Sequence[str] | None, symbols: str | None
) -> bool:
    return bool(source.workbook or (symbols is None and (label or columns or is_table(source))))


def _lines(source: Source, symbols: str | None) -> list[Any]:
    lines = [line.rstrip() for line in source.text.split("\n") if line.strip()]
    return [line.split() for line in lines] if symbols == "words" else lines


def counts_in(
    source: Source,
    label: str | None,
    columns: Sequence[str] | None,
    symbols: str | None,
    entries: Entries,
    K: Cells,
) -> Reading:
    """With `symbols`, which is "characters" or "words", each line is a sequence of those."""
    ids, sequences, unknown = records_in(source)
    if ids:
        without_unknown = str.maketrans("", "", unknown)
        counts, letters = count_symbols([s.translate(without_unknown) for s in sequences])
        return Reading(counts, ids, letters, Usage.of_text(f"{len(ids):,} records"))
    if _is_read_as_table(source, label, columns, symbols):
        whole = entries != "samples" and not K
        roles = roles_in(source, label, columns, is_series=False, whole=whole)
        return counts_of_table(roles, entries, K)
    lines = _lines(source, symbols)
    counts, found = count_symbols(lines)
    amount = f"{len(lines):,} lines of {len(found):,} different {symbols or 'characters'}"
    return Reading(counts, None, found, Usage.of_text(amount, *source.notes))


def sequences_in(
    source: Source, label: str | None, columns: Sequence[str] | None, symbols: str | None
) -> Sequences:
    """Like `counts_in`, for a test that needs their order."""
    ids, records, unknown = records_in(source)
    if ids:
        rows = [[None if letter in unknown else letter for letter in record] for record in records]
        return Sequences(rows, ids, Usage.of_text(f"{len(ids):,} records"))
    if _is_read_as_table(source, label, columns, symbols):
        return sequences_of_table(roles_in(source, label, columns, is_series=False, whole=True))
    lines = _lines(source, symbols)
    return Sequences(lines, None, Usage.of_text(f"{len(lines):,} lines", *source.notes))


def _has_a_sample_a_line(source: Source) -> bool:
    """Whether most lines are numbers, or come again as symbols do."""
    lines = [line.strip() for line in head_of(source).split("\n") if line.strip()]
    return 2 * sum(map(is_number, lines)) > len(lines) or 2 * len(set(lines)) <= len(lines)


def series_in(
    source: Source, label: str | None, columns: Sequence[str] | None, symbols: bool, returns: bool
) -> Series:
    """A table of numbers, a column of symbols, one record, or running text."""
    ids, sequences, unknown = records_in(source)
    if len(ids) > 1:
        raise ValueError(f"{source.path} has {len(ids):,} records; scan one at a time")
    if not ids and (label or columns or _has_a_sample_a_line(source) or is_table(source)):
        roles = roles_in(source, label, columns, is_series=True, whole=False)
        return as_bits(series_of_table(roles, symbols, returns))
    text = sequences[0] if ids else source.text.replace("\n", "")
    letters = np.array([text]).view("U1")
    usage = Usage.of_text(f"{len(text):,} characters, without the line ends", *source.notes)
    series = Series(letters, np.arange(len(text)), None, usage)
    is_gap = np.isin(letters, [*unknown, *source.dialect.missing])
    if is_gap.any():
        return replace(series, values=np.where(is_gap, np.array(None), letters))
    return series
