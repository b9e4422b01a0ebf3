"""The exponents against simulations of the tests."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..core.model import Model
from ..plots.against_n import draw_errors, errors_with_slope
from ..plots.style import axes, legend_below, series_styles
from ..simulation import cross_check
from ..tables.columns import Columns, rows_where, stack
from .entry import Entry
from .exponent_curves import MU, PI


def error_curves() -> Columns:
    n = np.array([5, 10, 20, 40, 60, 80, 120, 160, 200, 250, 300, 350, 400])
    tables = [
        {"M": np.full(len(n), M)} | errors_with_slope(Model(MU, PI, M), n, 0) for M in (3, 4, 10)
    ]
    return stack(tables)


def draw_error_curves(table: Columns, figure: Figure) -> None:
    ax = draw_errors(figure.subplots(), [(f"$M$ = {t['M'][0]}", t) for t in rows_where(table, "M")])
    ax.set_title("One outlier: μ = (0.3, 0.7), π = (0.7, 0.3)")


def cross_checks() -> Columns:
    settings: dict[int, dict[str, Any]] = {
        1: {"known": "pi"},
        2: {},
        5: {"false_alarm": "vanishing"},
        8: {"known": "pi", "T": 2, "distinct": True},
        9: {"T": 2},
        11: {"T": 2, "at_most": True},
    }
    pairs = (
        (MU, PI, 5),
        ((0.05, 0.1, 0.2, 0.25, 0.4), (0.4, 0.3, 0.15, 0.1, 0.05), 6),
    )
    rows = []
    for theorem, setting in settings.items():
        for mu, pi, M in pairs:
            laws = np.linspace(mu, np.add(mu, pi) / 2, 2 * M)[:M] if "distinct" in setting else mu
            check = cross_check(Model(laws, pi, M, **setting), rng=0, workers=-1)
            rows.append((theorem, len(pi), M, check.predicted, check.fitted, check.standard_error))
    names = "theorem", "K", "M", "predicted", "fitted", "standard_error"
    return dict(zip(names, map(np.array, zip(*rows, strict=True)), strict=True))


def draw_cross_checks(table: Columns, figure: Figure) -> None:
    figure.set_size_inches(6.4, 6)
    top, bottom = map(axes, figure.subplots(2, sharex=True, height_ratios=[2, 1]))
    ends = [0.8 * table["predicted"].min(), 1.2 * table["predicted"].max()]
    top.loglog(ends, ends, color="0.5", linewidth=1)
    bottom.axhspan(-1, 1, color="0.93", zorder=0)
    theorems = rows_where(table, "theorem")
    for rows, style in zip(theorems, series_styles(len(theorems)), strict=True):
        style |= {"linestyle": "", "mfc": "none", "markersize": 7}
        x = rows["predicted"]
        top.plot(x, rows["fitted"], **style)
        gap = 100 * (rows["fitted"] / x - 1)
        bars = 200 * rows["standard_error"] / x
        bottom.errorbar(x, gap, bars, label=f"Theorem {rows['theorem'][0]}", **style)
    top.set(ylabel="Fitted exponent (nats per sample)")
    bottom.set(
        xlabel="Predicted exponent (nats per sample)", ylabel="Difference (%),\n± 2 standard errors"
    )
    ticks = [0.02, 0.05, 0.1, 0.2, 0.5]
    for axis in top.xaxis, top.yaxis:
        axis.set_ticks(ticks, list(map(str, ticks)))
        axis.set_ticks([], minor=True)
    legend_below(bottom, ncols=3)


ENTRIES = {
    "error_curves": Entry(error_curves, draw_error_curves),
    "cross_checks": Entry(cross_checks, draw_cross_checks, "predicted fitted standard_error"),
}
