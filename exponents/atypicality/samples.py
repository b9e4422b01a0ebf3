"""A user's series, checked, as numbers or as symbols."""

from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Floats, Ints
from ..core.labels import as_frame, in_nfc, is_frame, is_gap, places


def names_of(data: Any) -> list[str] | None:
    return [str(name) for name in as_frame(data).columns] if is_frame(data) else None


def as_numbers(name: str, data: Any, gaps: bool = False) -> Floats:
    """The data as finite numbers, with a row for each sample."""
    data = as_frame(data).to_numpy() if is_frame(data) else data
    try:
        x: Floats = np.ma.filled(
            np.ma.asarray(data if np.ma.isMA(data) else np.asarray(data), float), np.nan
        )
    except (TypeError, ValueError):
        raise ValueError(f"{name} is not all numbers; leave out labels, dates and gaps") from None
    if x.ndim > 2 or not x.size:
        raise ValueError(f"{name} has shape {x.shape}; give a number, or a row of them, a sample")
    x = x.reshape(-1, 1) if x.ndim < 2 else x
    if (bad := np.abs(x) >= 1e100 if gaps else ~(np.abs(x) < 1e100)).any():
        row, column = np.argwhere(bad)[0]
        label = (names_of(data) or range(column + 1))[column]
        remedy = (
            "drop or fill the gaps and masked samples, or take the parts between them one by one"
        )
        if np.isfinite(x[row, column]):
            remedy = "its square would be too large, so change the unit to keep below 1e100"
        raise ValueError(f"{name} has {x[row, column]} in row {row}, column {label}; {remedy}")
    return x


def factorise(series: Any, gaps: bool = False) -> tuple[list[Any], Ints]:
    """The symbols that occur, and each sample's place among them. With `gaps`, a gap's is −1."""
    if np.ma.is_masked(series) and gaps:
        series = np.where(series.mask, np.array(None), series.data.astype(object))
    if np.ma.is_masked(series):
        raise ValueError(f"sample {series.mask.argmax()} is masked; drop or fill the gaps")
    x: NDArray[Any] = (
        np.array([in_nfc(series)]).view("U1") if isinstance(series, str) else np.asarray(series)
    )
    x = x[:, 0] if x.ndim == 2 and x.shape[1] == 1 else x
    if x.ndim != 1 or not len(series):
        raise ValueError(f"the series has shape {x.shape}; give one symbol a sample")
    codes = x.view(np.uint32) if x.dtype == "U1" and x.flags.c_contiguous else x
    if codes.dtype.kind in "biu" and codes.min() >= 0 and codes.max() < 2**21:
        present = np.bincount(codes) > 0
        symbols = np.flatnonzero(present).astype(codes.dtype).view(x.dtype).tolist()
        return symbols, (np.cumsum(present) - 1).take(codes)
    places: dict[Any, int] = {}
    samples = series if isinstance(series, list) and x.dtype.kind == "U" else x.tolist()
    found = np.array([places.setdefault(in_nfc(symbol), len(places)) for symbol in samples])
    for symbol, place in places.items():
        if is_gap(symbol) and not gaps:
            raise ValueError(f"sample {np.argmax(found == place)} is a gap; drop or fill the gaps")
    real = np.array([not is_gap(symbol) for symbol in places])
    return list(compress(places, real)), np.where(real, real.cumsum() - 1, -1)[found]


def holds_symbols(series: Any) -> bool:
    """Whether it is text, or one column of bits or of anything but numbers."""
    if isinstance(series, str):
        return True
    x = np.asarray(as_frame(series).to_numpy() if is_frame(series) else series)
    if x.dtype.kind == "O":
        return any(isinstance(cell, str | bool) for cell in x.ravel()[:1000])
    bits = x.dtype.kind in "iu" and x.size == len(x) > 0 and (x.min(), x.max()) == (0, 1)
    return x.dtype.kind in "USb" or bits


def in_columns(series: Any, names: list[str] | None, d: int, gaps: bool = False) -> Floats:
    """As numbers, in the d columns of a law. They are matched by name, if both have names."""
    x = as_numbers("the series", series, gaps)
    if x.shape[1] != d:
        raise ValueError(f"the series has {x.shape[1]} columns, and the law has {d}")
    if names and (own := names_of(series)):
        return x[:, places("the series", own, names, "columns")]
    return x
