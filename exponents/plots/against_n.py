"""Error probabilities against the length of the sequences."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from ..core.arrays import Floats, Seed
from ..core.model import Model, require_one_point
from ..core.rules import NoAnswerError
from ..procedures import Test, error_exponent
from ..simulation import error_probability
from ..tables.columns import Columns
from ..tables.comparison import Tests, by_name, error_columns
from .against_m import title_of
from .style import axes, legend_below, series_styles


def draw_errors(ax: Axes | None, series: Sequence[tuple[str, Columns]]) -> Axes:
    """Exact points are filled and sampled ones open. An `exponent` column adds its slope, and a
    `saddlepoint` column a line."""
    ax = axes(ax)
    handles = []
    lines = {}
    keys = {"exact": ("black", "exact"), "sampled": ("white", "sampled, ± 2 standard errors")}
    for (name, table), style in zip(series, series_styles(len(series), ax), strict=True):
        n = table["n"]
        y = table["log_error"] / np.log(10)
        error = table["relative_error"]
        limits = error == np.inf
        exact = error == 0
        sampled = ~limits & ~exact
        ax.plot(n[exact], y[exact], linestyle="", label=f"{name}, exact", **style)
        bars = 2 * error[sampled] / np.log(10)
        ax.errorbar(
            n[sampled],
            y[sampled],
            bars,
            linestyle="",
            label=f"{name}, sampled",
            mfc="white",
            capsize=4,
            **style,
        )
        ax.plot(n[limits], y[limits], linestyle="", color=style["color"], marker=r"$\downarrow$")
        order = n.argsort()
        line = {"color": style["color"], "linewidth": 1, "zorder": 1}
        if "exponent" in table and np.isfinite(table["exponent"][0]):
            slope = y[order[-1]] + (n[order[-1]] - n) * table["exponent"] / np.log(10)
            ax.plot(n, slope, ":", label=f"{name}, slope", **line)
            lines[":"] = "the exponent's slope"
        if "saddlepoint" in table and not np.isnan(table["saddlepoint"]).all():
            ax.plot(
                n[order],
                table["saddlepoint"][order] / np.log(10),
                label=f"{name}, saddlepoint",
                **line,
            )
            lines["-"] = "saddlepoint"
        handles.append(Line2D([], [], linestyle="", label=name, **style))
    handles += [
        Line2D([], [], linestyle="", marker="o", color="black", mfc=face, label=text)
        for face, text in keys.values()
    ]
    handles += [
        Line2D([], [], ls=ls, color="black", lw=1, label=text) for ls, text in lines.items()
    ]
    legend_below(ax, handles=handles, ncols=2)
    ax.set(
        xlabel="Length of each sequence, $n$ (samples)",
        ylabel="log$_{10}$ of the error",
    )
    return ax


def saddlepoint_line(model: Model, n: ArrayLike, test: Test = None) -> Floats:
    """Its log-probabilities, with NaN wherever it refuses."""
    found = np.full(np.size(n), np.nan)
    for i, length in enumerate(np.ravel(n)):
        with suppress(NoAnswerError):
            found[i] = error_probability(model, length, method="saddlepoint", test=test).log_value
    return found


def errors_with_slope(model: Model, n: ArrayLike, rng: Seed, test: Test = None) -> Columns:
    table = error_columns(error_probability(model, n, test=test, rng=rng))
    exponent = np.full(len(table["n"]), error_exponent(model, test).value)
    return table | {"exponent": exponent, "saddlepoint": saddlepoint_line(model, n, test)}


def plot_error_probability(
    model: Model,
    n: ArrayLike,
    *,
    tests: Tests | None = None,
    without: Sequence[str] = (),
    rng: Seed = None,
    ax: Axes | None = None,
) -> Axes:
    """The GL test's error probability against n, beside those of other tests, with their slopes.

    Parameters
    ----------
    model, n, rng
        As in `error_probability`, with one pair and one M.
    tests
        More tests: a list, or a dictionary by the names to show.
    without
        What to leave out, of "gl", "exponent" (the slopes) and "saddlepoint".
    ax
        By default, new axes.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> model = Model(mu=[0.3, 0.7], pi=[0.7, 0.3], M=3)
    >>> ax = plot_error_probability(model, [5, 10, 20], tests={"most ones": lambda c: c[..., 1]})
    """
    require_one_point(model, "this plot")
    series = [] if "gl" in without else [("GL test", errors_with_slope(model, n, rng))]
    for name, test in by_name(tests).items():
        if test not in (None, "gl"):
            series.append((title_of(name), errors_with_slope(model, n, rng, test)))
    kept = [(name, {k: v for k, v in t.items() if k not in without}) for name, t in series]
    return draw_errors(ax, kept)
