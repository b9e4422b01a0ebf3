"""Two symbols: which test has the greatest exponent, for every pair of laws."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, to_rgb
from matplotlib.patches import Patch

from ..core.arrays import TINY, Floats
from ..core.model import Model
from ..tables.columns import Columns
from ..tables.comparison import Tests, by_name, exponent_columns
from .against_m import title_of
from .binary import binary_laws, require_binary
from .style import axes, legend_below, styles_of_kinds

FIVE_TESTS = "gl", "mean", "median", "leave-one-out", "mmd"
_PIXELS = 480
_DRAW = 1e-4  # a relative lead that the search cannot vouch for


def exponents_of_every_pair(model: Model, tests: Tests, steps: int) -> Columns:
    """The grid steps around μ = π. Read backwards, it has the two symbols exchanged."""
    grid = (np.arange(steps) + 0.5) / steps
    pi, mu = np.meshgrid(grid, 0.5 + 0.999 * (grid - 0.5))
    pairs = replace(model, mu=binary_laws(mu.ravel()), pi=binary_laws(pi.ravel()))
    return {"mu": pairs.mu[:, 0], "pi": pairs.pi[:, 0]} | exponent_columns(pairs, by_name(tests))


def _interpolated(exponents: Floats) -> Floats:
    """From (tests, pairs) to (tests, pixels, pixels). Their shares of the sum vary slowly."""
    from scipy import ndimage

    side = round(exponents.shape[1] ** 0.5)
    finite = np.minimum(exponents, 1e6)
    shares = (finite / np.maximum(finite.sum(0), TINY)).reshape(-1, side, side)
    zoom = (1, _PIXELS / side, _PIXELS / side)
    return ndimage.zoom(shares, zoom, order=1, mode="nearest", grid_mode=True)


def draw_best_test(ax: Axes, table: Columns, names: Sequence[str], M: int) -> list[Patch]:
    """Colour each pair by its winner, name the large regions, and return the legend's keys."""
    values = _interpolated(np.array([table[name] for name in names]))
    level = (values >= values.max(0) * (1 - _DRAW)).sum(0) > 1
    winner = np.where(level, len(names), values.argmax(0))
    colours = [0.3 + 0.7 * np.array(to_rgb(s["color"])) for s in styles_of_kinds(names, ax)]
    shades = ListedColormap([*colours, np.full(3, 0.93)])
    ax.grid(False)
    ax.imshow(
        winner,
        shades,
        vmin=-0.5,
        vmax=len(names) + 0.5,
        origin="lower",
        extent=(0, 1, 0, 1),
        interpolation="nearest",
    )
    _name_regions(ax, winner, names)
    ax.set(xlabel="π(0)", ylabel="μ(0)", title=f"$M$ = {M:,}")
    labels = [*map(title_of, names), "a draw"]
    return [Patch(color=shades(k), label=label) for k, label in enumerate(labels)]


def _name_regions(ax: Axes, winner: np.ndarray, names: Sequence[str]) -> None:
    from scipy import ndimage

    for k, name in enumerate(names):
        regions, count = ndimage.label(winner == k)
        depth = ndimage.distance_transform_edt(np.pad(regions, 1))[1:-1, 1:-1]
        for place in (
            ndimage.maximum_position(depth, regions, np.arange(count) + 1) if count else ()
        ):
            if depth[place] > 0.045 * len(winner):
                y, x = (np.array(place) + 0.5) / len(winner)
                text = title_of(name).removesuffix(" test").replace("-one-", "-\none-")
                ax.text(x, y, text, ha="center", va="center", fontsize="x-small")


def plot_best_test(
    model: Model, tests: Tests = FIVE_TESTS, *, steps: int = 24, ax: Axes | None = None
) -> Axes:
    """The test of greatest exponent for all binary pairs, with the model's own pair marked.

    Parameters
    ----------
    model
        One pair on two symbols, and the M and T of the map.
    tests
        A list, or a dictionary by the names to show.
    steps
        The pairs along each side.
    ax
        By default, new axes.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> ax = plot_best_test(Model(mu=[0.3, 0.7], pi=[0.7, 0.3], M=3), ["gl", "mmd"], steps=10)
    """
    require_binary(model)
    ax = axes(ax)
    table = exponents_of_every_pair(model, tests, steps)
    legend_below(ax, handles=draw_best_test(ax, table, list(by_name(tests)), model.M), ncols=3)
    ax.plot(model.pi[0], model.mu[0], "o", color="white", mec="black")
    return ax
