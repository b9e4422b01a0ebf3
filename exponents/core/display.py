"""Results as small tables, for notebooks."""

from collections.abc import Mapping
from html import escape
from typing import Any

import numpy as np

_MOST_ROWS = 20


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return escape(f"{value:.6g}" if isinstance(value, float) else str(value))


def html_table(title: str, columns: Mapping[str, Any], note: str = "") -> str:
    """The columns are numbers or texts, or arrays of them that broadcast."""
    arrays = np.broadcast_arrays(*columns.values())
    rows = zip(*(array.ravel()[:_MOST_ROWS].tolist() for array in arrays), strict=True)
    head = "".join(f"<th>{escape(name)}</th>" for name in columns)
    body = "".join(f"<tr>{''.join(f'<td>{_cell(v)}</td>' for v in row)}</tr>" for row in rows)
    hidden = arrays[0].size - _MOST_ROWS
    more = [f"… and {hidden:,} more"] if hidden > 0 else []
    foot = "<br>".join(map(escape, more + note.splitlines()))
    return f"<div><b>{escape(title)}</b><table><tr>{head}</tr>{body}</table>{foot}</div>"
