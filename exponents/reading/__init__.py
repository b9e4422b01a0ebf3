"""From a user's data to counts, or to a series, by the rules in docs/reading.md.

1. `source` turns a file into text, or into a sheet's cells.
2. `layout` finds the header. `delimited`, `workbook` and `frames` each make a `Table`.
3. `roles` says which columns are data, and which names the rows.
4. `counts` makes the counts for `detect`, and `series` the series for `scan`.
"""
