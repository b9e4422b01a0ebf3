"""Exponents against the number of sequences."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from ..core.model import Model
from ..procedures import NAMED_TESTS, Given, Test, as_procedure
from ..tables.columns import Columns, rows_where
from ..tables.comparison import Tests, by_name, compare, exponent_columns
from .style import axes, legend_below, plain_text, series_styles, styles_of_kinds

_DASHES = {"optimal": ":", "gl": "-", "bound": "--", "pi_known": "-."}
_MORE_DASHES = (0, (5, 1)), (0, (3, 1, 1, 1)), (0, (2, 2)), (0, (6, 1, 1, 1, 1, 1)), (0, (1, 3))
_NAMES = {"optimal": "optimal exponent", "gl": "GL test", "bound": "lower bound"}
_TRADE_OFFS = {"reject": "a false “none”", "sequential": "sequential test"}


def label_m_axis(ax: Axes) -> None:
    """A logarithmic axis, whose ticks are whole numbers unless it spans many decades."""
    ax.set_xscale("log")
    least, most = ax.get_xlim()
    if most > 10**4 * least:
        return
    if most > 10 * least:
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 3) if most > 50 * least else (1, 2, 5)))
    else:
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.xaxis.set_minor_locator(NullLocator())


def draw_curves(
    ax: Axes | None,
    series: Sequence[tuple[str, Columns]],
    kinds: Mapping[str, str],
    unit: str = "nats",
    dots: bool = False,
    searched: Collection[str] = (),
) -> Axes:
    """Dashes tell the `kinds` of exponent apart. Colours and markers tell the named series
    apart or, if there is only one, the kinds again. `dots` leaves the values of M unjoined. The
    `searched` kinds are upper bounds, and get thin lines and hollow markers."""
    ax = axes(ax)
    alone = len(series) == 1
    spare = cycle(_MORE_DASHES)
    dashes: dict[str, Any] = {kind: _DASHES.get(kind) or next(spare) for kind in kinds}
    styles = styles_of_kinds(list(kinds), ax) if alone else series_styles(len(series), ax)
    handles = []
    lines = []
    for s, (name, table) in enumerate(series):
        order = np.argsort(table["M"].astype(float))
        for k, (kind, label) in enumerate(kinds.items()):
            level = kind.endswith(("optimal", "pi_known")) and len(order) > 1
            style = styles[k if alone else s] | {"linestyle": dashes[kind]}
            style |= {"marker": ""} if level else {}
            style |= {"linestyle": "", "markersize": 3} if dots and not level else {}
            if kind in searched:
                style |= {"markerfacecolor": "white", "linewidth": 0.9}
                label += " (upper bound)"
            every = (0.12 * k / len(kinds), 0.12) if len(order) > 12 and not dots else None
            label += " (infinite)" * bool(np.isinf(table[kind]).all())
            ax.plot(
                table["M"][order].astype(float),
                table[kind][order],
                markevery=every,
                label=label if alone else f"{name}: {label}",
                **style,
            )
            if not s:
                key = style if alone else {"color": "black", "linestyle": dashes[kind]}
                lines.append(Line2D([], [], label=label, **key))
        handles.append(Line2D([], [], linestyle="", label=name, **styles[s]))
    if alone:
        ax.set_title(series[0][0], fontsize="medium", wrap=True)
        handles = lines[: -(-len(lines) // 2)]
        lines = lines[-(-len(lines) // 2) :]
    gaps = [Line2D([], [], linestyle="", label=" ")] * abs(len(handles) - len(lines))
    entries = handles + gaps + lines if len(handles) < len(lines) else handles + lines + gaps
    legend_below(ax, handles=entries, labels=[str(e.get_label()) for e in entries], ncols=2)
    label_m_axis(ax)
    ax.set(xlabel="Number of sequences, $M$", ylabel=f"Exponent ({unit} per sample)")
    ax.set_ylim(bottom=-0.02 * ax.get_ylim()[1])
    return ax


def by_pair(table: Columns) -> list[tuple[str, Columns]]:
    return [(f"μ = {t['mu'][0]}, π = {t['pi'][0]}", t) for t in rows_where(table, "pair")]


def title_of(name: str) -> str:
    return NAMED_TESTS[name].title if name in NAMED_TESTS else plain_text(name)


def searched_among(tests: Mapping[str, Test]) -> list[str]:
    return [name for name, test in tests.items() if as_procedure(test, Given()).is_searched]


def draw_comparison(
    ax: Axes | None,
    table: Columns,
    bits: bool,
    tests: Mapping[str, Test],
    without: Sequence[str] = (),
) -> Axes:
    kinds = {kind: name for kind, name in _NAMES.items() if not np.isnan(table[kind]).all()}
    if tests:
        kinds = {"optimal": _NAMES["optimal"]} | {name: title_of(name) for name in tests}
    kinds |= {kind: name for kind, name in _TRADE_OFFS.items() if kind in table}
    if not set(without) < kinds.keys():
        raise ValueError(f"without is {without!r:.60}; give a list of some of {list(kinds)}")
    kinds = {kind: name for kind, name in kinds.items() if kind not in without}
    unit = "bits" if bits else "nats"
    ax = draw_curves(ax, by_pair(table), kinds, unit, searched=searched_among(tests))
    title = ", ".join(filter(None, [ax.get_title(), f"T = {table['T'][0]}"]))
    ax.set_title(title, fontsize="medium", wrap=True)
    return ax


def plot_against_m(
    model: Model,
    tests: Tests | None = None,
    *,
    without: Sequence[str] = (),
    bits: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """The exponents of each of the model's pairs, against M.

    Parameters
    ----------
    model
        With several values of M.
    tests
        Tests to draw beside the optimal exponent: a list, or a dictionary by the names to show.
        By default, the GL test and its lower bound.
    without
        Curves to leave out, such as "optimal" or "bound".
    bits
        Whether to use bits, and not nats.
    ax
        By default, new axes.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> model = Model(mu=[0.3, 0.7], pi=[0.7, 0.3], M=range(3, 100))
    >>> len(plot_against_m(model).lines)
    3
    >>> [line.get_label() for line in plot_against_m(model, ["gl", "mmd"]).lines]
    ['optimal exponent', 'GL test', 'MMD test (upper bound)']
    """
    named = by_name(tests)
    table = compare(model, bits=bits)[0] | exponent_columns(model, named, bits)
    return draw_comparison(ax, table, bits, named, without)
