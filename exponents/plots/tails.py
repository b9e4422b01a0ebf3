"""The tail of one law's mean, with its approximations."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike
from scipy.special import log_ndtr

from ..classical import sanov, sanov_log_probability
from ..core.arrays import Floats, Ints
from ..tables.columns import Columns
from .style import axes, legend_below, series_styles


def tail_table(p: ArrayLike, f: Floats, level: float, n: Ints) -> Columns:
    """The log of the chance that the mean of f is at least `level`, which is above its mean."""
    mean = np.dot(p, f)
    return {
        "n": n,
        "exact": sanov_log_probability(p, f, level, n=n),
        "chernoff": -n * sanov(p, f, level).value,
        "bahadur_rao": sanov_log_probability(p, f, level, n=n, method="saddlepoint"),
        "normal": log_ndtr((mean - level) * np.sqrt(n / np.dot(p, (f - mean) ** 2))),
    }


def draw_tail(ax: Axes | None, table: Columns) -> Axes:
    ax = axes(ax)
    n = table["n"]
    ax.plot(n, table["exact"] / np.log(10), "o", color="black", markersize=3.5, label="exact")
    lines = {
        "chernoff": ("Chernoff's bound", "--"),
        "bahadur_rao": ("saddlepoint", "-"),
        "normal": ("normal approximation", ":"),
    }
    for (name, (label, dashes)), style in zip(lines.items(), series_styles(3, ax), strict=True):
        ax.plot(n, table[name] / np.log(10), dashes, color=style["color"], label=label)
    ax.set(xlabel="Length of the sample, n", ylabel="log₁₀ of the probability")
    legend_below(ax, ncols=2)
    return ax
