"""Error probabilities against the length of the sequences."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from ..core.arrays import Seed
from ..core.model import Model, require_one_point
from ..procedures import Test
from ..simulation import error_probability
from ..tables.columns import Columns
from ..tables.comparison import Tests, by_name, error_columns
from ..theorems import error_exponent
from .against_m import title_of
from .style import axes, legend_below, series_styles


def draw_errors(ax: Axes | None, series: Sequence[tuple[str, Columns]]) -> Axes:
    """Exact points are filled and sampled ones open. An `exponent` column adds its slope."""
    ax, handles = axes(ax), []
    keys = {"exact": ("black", "exact"), "sampled": ("white", "sampled, ± 2 standard errors")}
    for (name, table), style in zip(series, series_styles(len(series)), strict=True):
        n, y, error = table["n"], table["log_error"] / np.log(10), table["relative_error"]
        limits, exact = error == np.inf, error == 0
        sampled = ~limits & ~exact
        ax.plot(n[exact], y[exact], linestyle="", **style)
        bars = 2 * error[sampled] / np.log(10)
        ax.errorbar(n[sampled], y[sampled], bars, linestyle="", mfc="white", capsize=4, **style)
        ax.plot(n[limits], y[limits], linestyle="", color=style["color"], marker=r"$\downarrow$")
        if "exponent" in table and np.isfinite(table["exponent"][0]):
            last = n.argmax()
            slope = y[last] + (n[last] - n) * table["exponent"] / np.log(10)
            ax.plot(n, slope, color=style["color"], linewidth=1, zorder=1)
        handles.append(Line2D([], [], linestyle="", label=name, **style))
    handles += [
        Line2D([], [], linestyle="", marker="o", color="black", mfc=face, label=text)
        for face, text in keys.values()
    ]
    handles.append(Line2D([], [], color="black", linewidth=1, label="predicted slope"))
    legend_below(ax, handles=handles, ncols=2)
    ax.set(
        xlabel="Length of each sequence, $n$ (samples)",
        ylabel="log$_{10}$ of the error probability",
    )
    return ax


def errors_with_slope(model: Model, n: ArrayLike, rng: Seed, test: Test = None) -> Columns:
    table = error_columns(error_probability(model, n, test=test, rng=rng))
    return table | {"exponent": np.full(len(table["n"]), error_exponent(model, test).value)}


def plot_error_probability(
    model: Model,
    n: ArrayLike,
    *,
    tests: Tests | None = None,
    rng: Seed = None,
    ax: Axes | None = None,
) -> Axes:
    """The GL test's error probability against n, beside those of other tests, with their slopes.

    >>> model = Model(mu=[0.3, 0.7], pi=[0.7, 0.3], M=3)
    >>> ax = plot_error_probability(model, [5, 10, 20], tests={"most ones": lambda c: c[..., 1]})
    """
    require_one_point(model, "this plot")
    series = [("GL test", errors_with_slope(model, n, rng))]
    for name, test in by_name(tests).items():
        if test not in (None, "gl"):
            series.append((title_of(name), errors_with_slope(model, n, rng, test)))
    return draw_errors(ax, series)
