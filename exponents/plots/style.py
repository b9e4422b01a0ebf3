"""The look of the figures. Colour is never the only cue, so they read in grey too."""

import io
from collections.abc import Sequence
from itertools import count, cycle
from typing import Any, Literal

import numpy as np
from cycler import cycler
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..core.arrays import Floats
from ..tables.comparison import law_text

# From the palette of Okabe and Ito, which people with any kind of colour blindness can tell apart.
COLOURS = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"
MARKERS = "os^DvP"
_PLACES = {"optimal": 0, "gl": 1, "mean": 2, "median": 3, "leave-one-out": 4, "mmd": 5}


_OURS = "exponents"  # the gid of a figure that was made here


def series_styles(number: int, ax: Axes | None = None) -> list[dict[str, Any]]:
    """With the next colours of the axes' own cycle, if there are axes."""
    colours: list[Any] = [COLOURS[k % len(COLOURS)] for k in range(number)]
    for k, line in enumerate(ax.plot(np.empty((0, number))) if ax else ()):
        colours[k] = line.get_color()
        line.remove()
    styles = zip(colours, cycle(MARKERS), strict=False)
    return [{"color": colour, "marker": marker, "markersize": 4.5} for colour, marker in styles]


def styles_of_kinds(kinds: Sequence[str], ax: Axes) -> list[dict[str, Any]]:
    """A named test has the same style in every plot. Other curves take the styles left over."""
    taken = {_PLACES[kind] for kind in kinds if kind in _PLACES}
    spare = (place for place in count() if place not in taken)
    places = [_PLACES[kind] if kind in _PLACES else next(spare) for kind in kinds]
    styles = series_styles(max(places) + 1, ax)
    return [styles[place] for place in places]


def new_figure(
    width: float = 6.4, height: float = 4.4, layout: Literal["constrained"] | None = "constrained"
) -> Figure:
    """A figure that belongs to no window, for saving."""
    return Figure(figsize=(width, height), layout=layout, gid=_OURS)


def picture(figure: Figure, kind: str) -> bytes:
    """The figure as a file. Its fonts are TrueType, since many journals refuse Type 3."""
    try:
        with rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
            figure.savefig(data := io.BytesIO(), format=kind, dpi=160)
    except RuntimeError as error:  # a format that needs a program, as PGF needs TeX
        raise ValueError(f"cannot draw a {kind} file: {error}") from None
    return data.getvalue()


def _is_ours(ax: Axes) -> bool:
    return ax.figure.get_gid() == _OURS


def axes(ax: Axes | None) -> Axes:
    """New axes in a pyplot figure, or the given ones. A user's own keep their style."""
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(layout="constrained", gid=_OURS)
    if _is_ours(ax):
        ax.spines[["top", "right"]].set_visible(False)
        ax.grid(color="0.9", linewidth=0.6)
        ax.set(axisbelow=True, prop_cycle=cycler(color=COLOURS))
    return ax


def legend_below(ax: Axes, borderaxespad: float = 4.2, **options: Any) -> None:
    """A legend under the axes, where it cannot hide a curve. A user's figure may have no room
    there, so it gets one inside."""
    if _is_ours(ax):
        options |= {
            "loc": "upper center",
            "bbox_to_anchor": (0.5, 0),
            "borderaxespad": borderaxespad,
        }
        ax.legend(frameon=False, fontsize="small", handlelength=3, **options)
    else:
        handles = options.get("handles") or ax.get_legend_handles_labels()[0]
        ax.legend(handles=[h for h in handles if str(h.get_label()).strip()], fontsize="x-small")


def laws_text(mu: Floats, pi: Floats) -> str:
    return f"μ = {law_text(mu, 3)}, π = {law_text(pi, 3)}"


def plain_text(text: str) -> str:
    """A user's label, with nothing in it taken for mathematics."""
    return text.replace("$", r"\$")
