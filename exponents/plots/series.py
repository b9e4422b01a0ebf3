"""A series, with its atypical stretches shaded."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ..atypicality import Segment
from ..core.arrays import Ints
from ..reading.series import ABSENT, series_of_frame
from .style import axes, legend_below, plain_text, series_styles

_MOST_POINTS = 20_000
_MOST_LANES = 12


def _thin(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The extremes of short runs, which look the same as all the points."""
    if len(y) <= _MOST_POINTS:
        return np.arange(len(y)), y
    starts = np.arange(0, len(y), 2 * len(y) // _MOST_POINTS)
    extremes = np.column_stack([np.fmin.reduceat(y, starts), np.fmax.reduceat(y, starts)])
    return np.repeat(starts, 2), extremes.ravel()


def plot_scan(
    x: Any,
    segments: Sequence[Segment],
    *,
    labels: Sequence[Any] | None = None,
    rows: Ints | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A series, with its stretches shaded. Several columns get a lane each, with its own scale.

    Parameters
    ----------
    x, segments
        The series, and what `scan` or `rank` found. Those that do not pass are only outlined.
    labels
        Such as dates, to mark the axis.
    rows
        The row that each sample came from, if not 0, 1, …. The marks and labels go by those.
    ax
        By default, new axes.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> ax = plot_scan([0.1, -0.3, 9.0, 8.5, 0.2], [Segment(2, 4, 100.0)])
    """
    ax = axes(ax)
    if labels is None and rows is None and (read := series_of_frame(x)) is not None:
        read = read.take(np.argsort(read.rows)[np.count_nonzero(read.rows == ABSENT) :])
        x = read.values
        labels = read.labels
    values = np.asarray(list(x) if isinstance(x, str) else x)
    values = values.reshape(len(values), -1)[:, :_MOST_LANES]
    names = [plain_text(str(name)) for name in getattr(x, "columns", [])][:_MOST_LANES]
    ink, shade = (style["color"] for style in series_styles(2, ax))
    line: dict[str, Any] = {"color": ink, "linewidth": 0.7}
    if values.dtype.kind not in "biuf":
        symbols, codes = np.unique(values[:, 0].astype(str), return_inverse=True)
        step = len(codes) // _MOST_POINTS + 1
        ax.plot(np.arange(0, len(codes), step), codes[::step], "|", color=ink, markersize=4)
        ticks = range(0, len(symbols), len(symbols) // 30 + 1)
        ax.set_yticks(ticks, [plain_text(symbols[y]) for y in ticks], fontsize="small")
        ax.set_ylabel("Symbol")
    elif values.shape[1] == 1:
        ax.plot(*_thin(values[:, 0]), **line)
        ax.set_ylabel(names[0] if names else "Value")
    else:
        for lane, y in enumerate(values.T):
            low = np.nanmin(y)
            high = np.nanmax(y)
            ax.plot(*_thin((y - (high + low) / 2) / (high - low or 1) - lane), **line)
        ax.set_yticks(-np.arange(len(values.T)), names or list(map(str, range(len(values.T)))))
        ax.set_ylabel("Column, each on its own scale")
    passing = [(start - 0.5, stop - start) for start, stop, bits in segments if bits > 0]
    others = [(start - 0.5, stop - start) for start, stop, bits in segments if bits <= 0]
    band: dict[str, Any] = {"linewidth": 0.8, "transform": ax.get_xaxis_transform()}
    ax.broken_barh(passing, (0, 1), color=shade, alpha=0.25, label="atypical stretch", **band)
    if others:
        outline: dict[str, Any] = {"facecolor": "none", "edgecolor": "0.45", "linestyle": ":"}
        ax.broken_barh(others, (0, 1), label="next best, below the level", **outline, **band)
    ax.set(xlim=(-0.5, len(values) - 0.5), xlabel="Sample")
    if labels is not None or rows is not None:
        ax.xaxis.set_major_locator(MaxNLocator(4 if labels is not None else 8, integer=True))
        marks = [int(t) for t in ax.get_xticks() if 0 <= t < len(values)]
        marks = [mark for mark in marks if rows is None or rows[mark] >= 0]
        places = marks if rows is None else rows[marks]
        texts = (f"{r}" if labels is None else f"{r}\n{plain_text(str(labels[r]))}" for r in places)
        ax.set_xticks(marks, list(texts))
    legend_below(ax, borderaxespad=5.2)
    return ax
