"""Exponents against the number of sequences."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from ..core.model import Model
from ..tables.comparison import Columns, compare, rows_where
from .style import axes, legend_below, series_styles

_DASHES = {"optimal": ":", "gl": "-", "bound": "--", "pi_known": "-."}
_NAMES = {"optimal": "optimal exponent", "gl": "GL test", "bound": "lower bound"}


def draw_curves(
    ax: Axes | None,
    series: Sequence[tuple[str, Columns]],
    kinds: Mapping[str, str],
    unit: str = "nats",
) -> Axes:
    """Colour and marker tell the named series apart, and dashes the `kinds` of exponent."""
    ax = axes(ax)
    handles = []
    for (name, table), style in zip(series, series_styles(len(series)), strict=True):
        order = np.argsort(table["M"])
        for kind in kinds:
            level = kind in ("optimal", "pi_known") and len(order) > 1
            ax.plot(
                table["M"][order], table[kind][order], linestyle=_DASHES[kind],
                markevery=[] if level else 0.12 if len(order) > 12 else None, **style,
            )  # fmt: skip
        handles.append(Line2D([], [], linestyle="", label=name, **style))
    colour = "black" if len(series) > 1 else handles[0].get_color()
    lines = [Line2D([], [], color=colour, ls=_DASHES[k], label=name) for k, name in kinds.items()]
    gaps = [Line2D([], [], linestyle="", label=" ")] * abs(len(handles) - len(lines))
    entries = handles + gaps + lines if len(handles) < len(lines) else handles + lines + gaps
    legend_below(ax, handles=entries, labels=[str(e.get_label()) for e in entries], ncols=2)
    ax.set(
        xscale="log",
        xlabel="Number of sequences, $M$",
        ylabel=f"Error exponent ({unit} per sample)",
    )
    ax.set_ylim(bottom=-0.02 * ax.get_ylim()[1])
    return ax


def by_pair(table: Columns) -> list[tuple[str, Columns]]:
    return [(f"μ = {t['mu'][0]}, π = {t['pi'][0]}", t) for t in rows_where(table, "pair")]


def draw_comparison(ax: Axes | None, table: Columns, bits: bool) -> Axes:
    kinds = {kind: name for kind, name in _NAMES.items() if np.isfinite(table[kind]).any()}
    return draw_curves(ax, by_pair(table), kinds, "bits" if bits else "nats")


def plot_against_m(model: Model, *, bits: bool = False, ax: Axes | None = None) -> Axes:
    """The optimal exponent, the GL exponent and the lower bound of each of the model's pairs.

    >>> ax = plot_against_m(Model(mu=[0.3, 0.7], pi=[0.7, 0.3], M=range(3, 100)))
    >>> len(ax.lines)
    3
    """
    return draw_comparison(ax, compare(model, bits=bits)[0], bits)
