"""The look of the figures. Colour is never the only cue, so they read in grey too."""

import io
from itertools import cycle
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# From the palette of Okabe and Ito, which people with any kind of colour blindness can tell apart.
COLOURS = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"
MARKERS = "os^DvP"


def series_styles(count: int) -> list[dict[str, Any]]:
    styles = zip(range(count), cycle(COLOURS), cycle(MARKERS), strict=False)
    return [{"color": colour, "marker": marker, "markersize": 4.5} for _, colour, marker in styles]


def new_figure(width: float = 6.4, height: float = 4.4) -> Figure:
    """A figure that belongs to no window, for saving."""
    return Figure(figsize=(width, height), layout="constrained")


def picture(figure: Figure, kind: str) -> bytes:
    """The figure as a file. Its fonts are TrueType, since many journals refuse Type 3."""
    try:
        with rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
            figure.savefig(data := io.BytesIO(), format=kind, dpi=160)
    except RuntimeError as error:  # a format that needs a program, as PGF needs TeX
        raise ValueError(f"cannot draw a {kind} file: {error}") from None
    return data.getvalue()


def axes(ax: Axes | None) -> Axes:
    """The given axes, or new ones in a pyplot figure, with a light frame and grid."""
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="0.9", linewidth=0.6)
    ax.set_axisbelow(True)
    return ax


def legend_below(ax: Axes, borderaxespad: float = 4.2, **options: Any) -> None:
    """A legend under the axes, where it cannot hide a curve."""
    ax.legend(
        loc="upper center", bbox_to_anchor=(0.5, 0), borderaxespad=borderaxespad, frameon=False,
        fontsize="small", handlelength=3, **options,
    )  # fmt: skip


def plain_text(text: str) -> str:
    """A user's label, with nothing in it taken for mathematics."""
    return text.replace("$", r"\$")
