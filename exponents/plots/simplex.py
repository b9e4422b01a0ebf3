"""Three symbols: the laws, KL balls and the most likely way to err, on the simplex."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from ..classical.divergences import kl
from ..core.arrays import Floats
from ..core.model import Model, require_one_point
from ..theorems import gl_exponent
from .style import axes, laws_text, legend_below, series_styles

_CORNERS = np.array([[0, 0], [1, 0], [0.5, np.sqrt(3) / 2]])
_ROLES = {
    "kept": ("outlier, found", "D", 3),
    "missed": ("outlier, missed", "s", 1),
    "named": ("typical, named", "^", 0),
    "rest": ("the other typical ones", "v", 2),
}


def _grid(steps: int = 120) -> Floats:
    i, j = np.triu_indices(steps + 1)
    return np.column_stack([i, j - i, steps - j]) / steps


def plot_simplex(model: Model, *, bits: bool = False, ax: Axes | None = None) -> Axes:
    """μ and π, and an arrow to the type of each sequence in the test's most likely error.

    The KL ball through each type shows what it costs.

    Parameters
    ----------
    model
        One pair on three symbols, and one M.
    bits
        Whether to use bits, and not nats.
    ax
        By default, new axes.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> ax = plot_simplex(Model(mu=[0.2, 0.3, 0.5], pi=[0.6, 0.25, 0.15], M=5))
    """
    require_one_point(model, "this plot")
    if len(model.pi) != 3:
        raise ValueError(f"the simplex shows 3 symbols, and the model has {len(model.pi)}")
    ax = axes(ax)
    result = gl_exponent(model)
    grid = _grid()
    worst = result.minimiser
    colours = [style["color"] for style in series_styles(4, ax)]
    ax.fill(*_CORNERS.T, facecolor="0.98", edgecolor="0.3", linewidth=1)
    for symbol, offset in enumerate([(0, -12), (0, -12), (0, 5)]):
        ax.annotate(
            f"all symbol {symbol}",
            _CORNERS[symbol],
            offset,
            textcoords="offset points",
            ha="center",
        )
    for role, type_, source in zip(worst.labels, worst.types, worst.sources, strict=True):
        label, marker, colour = *_ROLES[role][:2], colours[_ROLES[role][2]]
        if (radius := kl(type_, source)) > 1e-4:
            distances = np.minimum(kl(grid, source), 1e3)
            ax.tricontour(
                grid @ _CORNERS[:, 0],
                grid @ _CORNERS[:, 1],
                distances,
                [radius],
                colors=colour,
                linewidths=0.9,
                linestyles="--",
            )
            arrow = {"arrowstyle": "->", "color": colour, "shrinkB": 4}
            ax.annotate("", type_ @ _CORNERS, source @ _CORNERS, arrowprops=arrow)
        ax.plot(*type_ @ _CORNERS, marker, color=colour, markersize=7, zorder=4, label=label)
    outliers = (
        worst.sources[np.isin(worst.labels, ["kept", "missed"])] if model.distinct else [model.mu]
    )
    marks = [*(("μ", mu) for mu in outliers), ("π", model.pi)]
    for name, law in [("μ = π", model.pi)] if result.value == 0 else marks:
        ax.plot(*law @ _CORNERS, "o", color="black", markersize=4, zorder=5)
        ax.annotate(
            name, law @ _CORNERS, (0, 7), textcoords="offset points", fontsize="large", ha="center"
        )
    handles = [
        Line2D([], [], marker=marker, color=colours[k], linestyle="", label=name)
        for role, (name, marker, k) in _ROLES.items()
        if role in worst.labels
    ]
    handles.append(
        Line2D([], [], color="0.3", linestyle="--", label="equal divergence from the source")
    )
    legend_below(ax, 1, handles=handles, ncols=2)
    cost = f"{result.bits:.4g} bits" if bits else f"{result.value:.4g} nats"
    laws = "" if model.distinct else f"{laws_text(model.mu, model.pi)}\n"
    ax.set_title(
        f"{laws}The likeliest error at $M$ = {model.M:,}: {cost}", fontsize="medium", wrap=True
    )
    ax.set(aspect="equal", xlim=(-0.12, 1.12), ylim=(-0.07, 0.95))
    ax.set_axis_off()
    return ax
