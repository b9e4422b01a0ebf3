"""Two symbols: the test's decision regions, and a map of every pair of laws."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from scipy.ndimage import gaussian_filter

from ..classical.divergences import kl
from ..core.arrays import Floats
from ..core.model import Model, require_one_point
from ..procedures import Given, as_procedure
from ..tables.columns import Columns
from ..theorems import gl_exponent, optimal_exponent
from .style import axes, laws_text, legend_below, series_styles

_SHADES = "#FFFFFF", "#F6D9A8", "#9CC4DE"


def binary_laws(first: Floats) -> Floats:
    return np.stack([first, 1 - first], axis=-1)


def require_binary(model: Model) -> None:
    require_one_point(model, "this plot")
    if len(model.pi) != 2 or model.distinct:
        raise ValueError("this plot is for two symbols and one outlier law")


def plot_decision_regions(model: Model, *, bits: bool = False, ax: Axes | None = None) -> Axes:
    """Which of three sequences the test names, with contours of the rate function.

    Sequence 0 is the outlier. The slice fixes sequence 2 at its type in the most likely error,
    which is where the exponent's contour touches the region of sequence 1.

    Parameters
    ----------
    model
        With two symbols, and M = 3.
    bits
        Whether to use bits, and not nats.
    ax
        By default, new axes.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> ax = plot_decision_regions(Model(mu=[0.3, 0.7], pi=[0.7, 0.3], M=3))
    """
    require_binary(model)
    result = gl_exponent(model)
    if model.M != 3 or not 0 < result.value < np.inf:
        raise ValueError("this plot is for M = 3 and an exponent that is positive and finite")
    missed, named, rest = result.minimiser.types
    x, y = np.meshgrid(*[np.linspace(0.001, 0.999, 400)] * 2)
    types = binary_laws(np.stack([x, y, np.full_like(x, rest[0])], axis=-1))
    counts = np.rint(10**6 * types).reshape(-1, 3, 2)
    scores = as_procedure(None, Given.of(model)).decide(counts).scores.reshape(*x.shape, 3)
    rate = kl(types, [model.mu, model.pi, model.pi]).sum(-1) / (np.log(2) if bits else 1)
    exponent, unit = (result.bits, "bits") if bits else (result.value, "nats")

    ax = axes(ax)
    ax.grid(False)
    for row, shade in enumerate(_SHADES):
        lead = scores[..., row] - np.delete(scores, row, -1).max(-1)
        ax.contourf(x, y, lead, [0, np.inf], colors=[shade])
        ax.contour(x, y, lead, [0], colors="0.35", linewidths=0.7)
    levels = exponent * np.array([2.5, 5, 10])
    ax.clabel(
        ax.contour(x, y, rate, levels, colors="0.3", linewidths=0.6, linestyles="--"), fmt="%.2g"
    )
    ax.contour(x, y, rate, [exponent], colors="black", linewidths=1.5)
    ax.plot(model.mu[0], model.pi[0], "o", color="black", label="the laws, (μ, π)")
    ax.plot(
        missed[0],
        named[0],
        "*",
        color=series_styles(2, ax)[1]["color"],
        markersize=13,
        label="most likely error",
    )
    ax.plot([], [], color="black", label=f"rate = exponent, {exponent:.3g} {unit}")
    for row, shade in enumerate(_SHADES):
        verdict = "rightly" if row == 0 else "wrongly"
        ax.plot([], [], "s", mfc=shade, mec="0.35", markersize=9, label=f"names {row}, {verdict}")
    ax.set(
        xlabel="Symbol 0 in the outlier, sequence 0",
        ylabel="Symbol 0 in sequence 1",
        aspect="equal", xlim=(0, 1), ylim=(0, 1),
    )  # fmt: skip
    title = f"{laws_text(model.mu, model.pi)}\nSequence 2 has the share {rest[0]:.3f}"
    ax.set_title(title, fontsize="medium")
    legend_below(ax, ncols=2)
    return ax


def every_pair(model: Model, steps: int) -> Model:
    """The model on a grid of binary pairs, which steps around μ = π."""
    grid = (np.arange(steps) + 0.5) / steps
    pi, mu = (axis.ravel() for axis in np.meshgrid(grid, grid + 1e-4))
    return replace(model, mu=binary_laws(mu), pi=binary_laws(pi))


def ratios(model: Model, steps: int) -> Columns:
    """The GL exponent over the optimal one, for every pair."""
    pairs = every_pair(model, steps)
    gl = gl_exponent(pairs)
    return {
        "mu": pairs.mu[:, 0],
        "pi": pairs.pi[:, 0],
        "ratio": gl.value / optimal_exponent(pairs).value,
        "convex": gl.convex,
    }


def draw_ratios(ax: Axes | None, table: Columns, M: int) -> Axes:
    ax = axes(ax)
    side = round(len(table["mu"]) ** 0.5)
    ratio, convex = (table[name].reshape(side, side) for name in ("ratio", "convex"))
    ax.grid(False)
    shading: dict[str, Any] = {"cmap": "cividis", "interpolation": "bicubic", "origin": "lower"}
    mesh = ax.imshow(ratio, extent=(0, 1, 0, 1), **shading)
    ax.figure.colorbar(mesh, ax=ax, label="GL exponent / optimal exponent")
    if not convex.all():
        edged = np.pad(gaussian_filter(1.0 - convex, 0.9), 1)  # it rounds off the grid's steps
        ticks = (np.arange(side + 2) - 0.5) / side
        for colour, width in ("white", 3), ("black", 1.2):
            ax.contour(ticks, ticks, edged, [0.5], colors=colour, linewidths=width)
    legend_below(ax, handles=[Line2D([], [], color="black", label="edge of the non-convex regime")])
    ax.set(
        xlabel="π(0)",
        ylabel="μ(0)",
        title=f"All binary pairs at $M$ = {M:,}",
        aspect="equal",
        xlim=(0, 1),
        ylim=(0, 1),
    )
    return ax


def plot_ratio_map(model: Model, *, steps: int = 60, ax: Axes | None = None) -> Axes:
    """GL exponent / optimal exponent for all binary pairs, with the model's own pair marked.

    Parameters
    ----------
    model
        One pair on two symbols, and the M and T of the map.
    steps
        The pairs along each side.
    ax
        By default, new axes.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> ax = plot_ratio_map(Model(mu=[0.3, 0.7], pi=[0.7, 0.3], M=5), steps=10)
    """
    require_binary(model)
    ax = draw_ratios(ax, ratios(model, steps), model.M)
    ax.plot(model.pi[0], model.mu[0], "o", color="white", mec="black")
    return ax
