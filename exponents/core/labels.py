"""Labelled data: dictionaries, pandas series, and data frames of any library.

Two labelled things are always matched by label, and `places` is where that is done.
"""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np


def in_nfc(label: Any) -> Any:
    """Text with its accents composed, so that text which looks equal is equal."""
    return unicodedata.normalize("NFC", label) if isinstance(label, str) else label


def is_gap(symbol: Any) -> bool:
    return symbol is None or repr(symbol) in ("nan", "<NA>", "NaT")


def is_frame(data: object) -> bool:
    if not hasattr(type(data), "columns"):
        return False
    import narwhals as nw

    return isinstance(nw.from_native(data, pass_through=True), nw.DataFrame | nw.LazyFrame)


def as_frame(data: Any) -> Any:
    """As a data frame of Narwhals."""
    import narwhals as nw

    frame = nw.from_native(data)
    return frame.collect() if isinstance(frame, nw.LazyFrame) else frame


def index_of(data: Any) -> list[Any] | None:
    """The labels of a pandas object's rows, unless they are just 0, 1, …."""
    index = getattr(data, "index", None)
    if not hasattr(index, "tolist") or np.array_equal(index, np.arange(len(data))):  # type: ignore[arg-type]
        return None
    return index.tolist()  # type: ignore[union-attr]


def labels_of(data: Any) -> list[Any] | None:
    """Those of its last axis, if it has any. A list of labelled things has its first one's."""
    if isinstance(data, list | tuple):
        return labels_of(data[0]) if data else None
    if hasattr(data, "keys"):
        return list(data.keys())
    return list(as_frame(data).columns) if is_frame(data) else None


def _spelling(label: Any) -> str:
    """Some libraries keep labels only as text, so 1, 1.0 and "1" are one label."""
    is_integer = isinstance(label, float) and label.is_integer()
    return in_nfc(str(int(label) if is_integer else label))


def places(name: str, own: Sequence[Any], wanted: Sequence[Any], kind: str) -> list[int]:
    """Where each wanted label stands among `name`'s own. They must be the same labels."""
    if list(own) == list(wanted):
        return list(range(len(own)))
    where = {_spelling(label): place for place, label in enumerate(own)}
    spellings = list(map(_spelling, wanted))
    if set(spellings) != set(where) or not len(where) == len(own) == len(wanted):
        raise ValueError(
            f"{name} has the {kind} {list(own)!r:.80}, not {list(wanted)!r:.80}; "
            "give each once, with 0 for one that does not occur"
        )
    return [where[spelling] for spelling in spellings]


def in_order(name: str, data: Any, symbols: Sequence[Any] | None) -> Any:
    """Its values, with the last axis in the order of `symbols`, if both have labels."""
    own = labels_of(data)
    if own is None:
        return data
    if isinstance(data, list | tuple):
        return [in_order(name, part, symbols or own) for part in data]
    order = places(name, own, symbols or own, "symbols")
    if isinstance(data, Mapping):
        return [data[own[place]] for place in order]
    return (as_frame(data) if is_frame(data) else data).to_numpy()[..., order]
