"""What a lesson shows, and the ways of writing and drawing that the lessons share."""

import math
import textwrap
from collections.abc import Callable
from threading import Lock
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ..core.arrays import Floats
from ..plots.style import COLOURS, axes, new_figure, picture
from ..tables.columns import Columns

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_DRAWING = Lock()  # Matplotlib serves one thread at a time


def _left_margin(ax: Axes) -> float:
    """As a share of the figure's width, of which a character takes a fiftieth at most."""
    labels = ax.yaxis.get_major_formatter().format_ticks(list(ax.get_yticks()))
    widest = max(len(line) for label in labels for line in label.split("\n"))
    return 0.02 * widest + (0.08 if ax.get_ylabel() else 0.02)


class Shown(NamedTuple):
    facts: list[str]
    table: Columns
    """What is drawn. Each column's name ends in its unit, or starts with log10."""

    draw: Callable[[Axes], object]

    def picture(self, kind: str, title: str = "") -> bytes:
        """The figure is small, so that its text is still large on a phone."""
        with _DRAWING:
            figure = new_figure(4.8, 3.7, layout=None)  # a computed one would double the time
            self.draw(ax := axes(figure.subplots()))
            heading = textwrap.wrap(title.replace(" = ", "\xa0=\xa0"), 60)
            figure.suptitle("\n".join(heading), fontsize="small")
            if own_legend := ax.get_legend():
                own_legend.remove()
            if entries := len(ax.get_legend_handles_labels()[1]):
                figure.legend(loc="lower center", ncols=2, frameon=False, columnspacing=1)
            figure.subplots_adjust(
                left=_left_margin(ax),
                right=0.95,
                bottom=0.15 + 0.065 * math.ceil(entries / 2),
                top=0.94 - 0.045 * len(heading),
            )
            return picture(figure, kind)


def nats(value: float) -> str:
    return "infinite" if value == np.inf else f"{value:.6g} nats"


def probability(log10: float) -> str:
    """Always as 1.3 × 10⁻⁶¹."""
    if log10 == -np.inf:
        return "0"
    if log10 > math.log10(0.995):
        return "about 1"
    power = math.floor(log10 - math.log10(0.995))  # so that 9.96 becomes 1.0
    return f"{10 ** (log10 - power):.1f} × 10{str(power).translate(_SUPERSCRIPTS)}"


def ceiling_of(*values: Floats | float) -> float:
    """The height at which infinity is drawn."""
    every = np.hstack(values)
    return 1.3 * every[np.isfinite(every)].max(initial=0) or 1.0


def mark_infinity(ax: Axes, ceiling: float) -> None:
    ticks = [tick for tick in MaxNLocator(4).tick_values(0, ceiling) if tick < 0.9 * ceiling]
    ax.set_yticks([*ticks, ceiling], [*(f"{tick:g}" for tick in ticks), "∞"])


def draw_trade_off(
    ax: Axes, x: Floats, y: Floats, label: str, points: dict[str, tuple[float, float]]
) -> None:
    """A curve of exponents and some points beside it. An infinite one runs along the top."""
    ceiling = ceiling_of(y, *(height for _, height in points.values()))
    ax.plot(x, np.minimum(y, ceiling), label=label)
    for (name, (place, height)), marker in zip(points.items(), "os", strict=False):
        if place < np.inf:
            ax.plot(place, min(height, ceiling), marker, label=name)
    if np.isinf(y).any():
        mark_infinity(ax, ceiling)
    ax.xaxis.set_major_locator(MaxNLocator(4))


def draw_bars(ax: Axes, names: list[str], exponents: Floats) -> None:
    """The first is the optimum, in grey. An infinite bar is hatched, and fills the width."""
    ceiling = ceiling_of(exponents)
    colours = ["0.6"] + [COLOURS[0]] * (len(names) - 1)
    bars = ax.barh(names, np.minimum(exponents, ceiling), color=colours)
    for bar, exponent in zip(bars, exponents, strict=True):
        if exponent == np.inf:
            bar.set(hatch="//", edgecolor="white")
    ax.bar_label(bars, ["∞" if e == np.inf else f"{e:.4g}" for e in exponents], padding=3)
    ax.set(xlabel="Exponent (nats)", xlim=(0, 1.1 * ceiling))
    ax.xaxis.set_major_locator(MaxNLocator(3))
    ax.invert_yaxis()
