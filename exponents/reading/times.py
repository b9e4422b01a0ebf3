"""The times of a series: which way they run, and where rows are absent."""

import re
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.tseries.api import guess_datetime_format

from ..core.arrays import Floats, Ints
from .cells import hold_numbers, to_numbers
from .roles import drift

_DAY = 86_400.0  # seconds
_DIGITS = "%Y%m%d%H%M%S"


def _seconds(cells: Any, spelling: str, dayfirst: bool = False) -> Floats | None:
    """None if over 2% of the cells are not times in this spelling."""
    times = pd.to_datetime(cells, errors="coerce", format=spelling, dayfirst=dayfirst, utc=True)
    if times.isna().mean() > 0.02:
        return None
    return np.asarray((times - pd.Timestamp(0, tz="UTC")).total_seconds())


def _spellings(sample: NDArray[Any]) -> Iterator[list[tuple[str, bool]]]:
    """Groups of formats, with whether the day comes first. The quickest to parse come first."""
    yield [("ISO8601", False)]
    texts = [cell for cell in sample if isinstance(cell, str)]
    some = texts[:: len(texts) // 5 + 1]
    guessed = {guess_datetime_format(text, dayfirst) for text in some for dayfirst in (False, True)}
    guessed.add("%b-%y")  # Excel's, for a month
    yield [(form, False) for form in guessed if form and not re.match(r"%Y.?%d", form)]

    # Each cell is now read by itself, which would swap a day and a month where it had to.
    fields = [found for text in texts if (found := re.match(r"(\d\d?)\D(\d\d?)\D", text))]
    month_fits = [all(int(found[place]) <= 12 for found in fields) for place in (1, 2)]
    yield [("mixed", dayfirst) for dayfirst in (False, True) if month_fits[dayfirst]]


def _dates(cells: NDArray[Any]) -> list[Floats]:
    """The seconds, in each spelling that fits the whole column."""
    sample = cells[:: len(cells) // 100 + 1]
    for group in _spellings(sample):
        readings = [_seconds(cells, *way) for way in group if _seconds(sample, *way) is not None]
        if found := [seconds for seconds in readings if seconds is not None]:
            return found
    return []


def _slots(times: Floats, are_dates: bool) -> Ints:
    """For rising times: each row's place on their regular grid, or else 0, 1, …."""
    irregular = np.arange(len(times))
    intervals = np.nan_to_num(np.diff(times))
    step = np.median(intervals)
    if step <= 0:
        return irregular
    steps = np.maximum(np.rint(intervals / step), 1)
    is_on_grid = np.abs(intervals / step - steps) < 0.2  # months differ by a tenth
    most_slots = len(times) * (20 if are_dates else 2)  # 2024.12 is not 89 steps from 2025.01
    if is_on_grid.mean() < 0.95 or steps.sum() > most_slots:
        return irregular
    slots = np.append(0, steps.cumsum()).astype(np.int64)

    # A time of the week, or of the day, that never has a row is no gap: the market is closed.
    for period in 7 * _DAY, _DAY:
        slots_per_period = period / step
        if are_dates and slots_per_period.is_integer() and slots[-1] > 2 * slots_per_period:
            phases = np.arange(slots[-1] + 1) % int(slots_per_period)
            return np.isin(phases, phases[slots]).cumsum()[slots] - 1
    return slots


def _readings(labels: NDArray[Any]) -> tuple[list[Floats], bool]:
    """Each way to read the labels as times, and whether they are dates."""
    sample = labels[:: len(labels) // 100 + 1].tolist()
    if not hold_numbers(sample):
        if found := _dates(labels):
            return found, True
        starts_with_year = all(re.match(r"(19|20)\d\d\D", str(cell)) for cell in sample)
        ranks = np.unique(labels.astype(str), return_inverse=True)[1] if starts_with_year else None
        return [] if ranks is None else [ranks.astype(float)], False
    digits = len(str(sample[0]))
    if digits in (6, 8, 10, 12, 14) and all(re.fullmatch(r"(19|20)\d+", str(c)) for c in sample):
        seconds = _seconds(labels.astype(str), _DIGITS[: digits - 2])
        if seconds is not None:
            return [seconds], True
    try:
        return [labels.astype(float)], False
    except ValueError:
        return [to_numbers(labels.tolist(), ",")], False


def in_order_of_time(title: str, labels: NDArray[Any], are_ids: bool) -> tuple[Ints, Ints]:
    """The rows, oldest first, and the slot of each. Labels that are not times leave them alone.

    Ids show absent rows if they rise, and say nothing of the order.
    """
    rows = np.arange(len(labels))
    with warnings.catch_warnings(action="ignore"):  # pandas warns of each spelling that it tries
        readings, are_dates = _readings(labels)
    drifts = {drift(times) for times in readings}
    if -1 in drifts and len(drifts) > 1:
        raise ValueError(
            f"{title}: the order of the rows depends on whether {labels[0]!r} starts with the day "
            "or the month; write the dates like 2024-03-31"
        )
    if are_dates and drifts == {0} and len(np.unique(readings[0])) > 0.9 * len(rows):
        raise ValueError(f"{title}: the rows are not in the order of their dates; sort them")
    if drifts == {-1} and (are_dates or not are_ids):
        rows = rows[::-1]
    grids = [_slots(times[rows], are_dates) for times in readings if drift(times[rows]) > 0]
    return rows, min(grids, key=lambda slots: slots[-1], default=np.arange(len(rows)))
