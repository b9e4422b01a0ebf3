"""Where the errors lie."""

import numpy as np
from matplotlib.figure import Figure

from ..core.model import Model
from ..plots import plot_decision_regions, plot_simplex
from ..plots.binary import draw_ratios, ratios
from ..tables.columns import Columns
from ..theorems import gl_exponent
from .entry import Entry
from .exponent_curves import MU, PI

_TERNARY = Model((0.15, 0.25, 0.6), (0.55, 0.3, 0.15), 4)
_THREE = Model(MU, PI, 3)
_MAP = Model(MU, PI, 10)


def _worst_error(model: Model) -> Columns:
    worst = gl_exponent(model).minimiser
    table: Columns = {"role": np.array(worst.labels), "sequences": worst.sizes}
    for name, laws in ("source", worst.sources), ("type", worst.types):
        table |= {f"{name}_{y}": column for y, column in enumerate(laws.T)}
    return table


def _square(figure: Figure) -> Figure:
    figure.set_size_inches(5.6, 5.6)
    return figure


ENTRIES = {
    "simplex": Entry(
        lambda: _worst_error(_TERNARY),
        lambda _, figure: plot_simplex(_TERNARY, ax=_square(figure).subplots()),
        draw_in_bits=lambda _, f: plot_simplex(_TERNARY, bits=True, ax=_square(f).subplots()),
    ),
    "decision_regions": Entry(
        lambda: _worst_error(_THREE),
        lambda _, figure: plot_decision_regions(_THREE, ax=_square(figure).subplots()),
        draw_in_bits=lambda _, f: plot_decision_regions(
            _THREE, bits=True, ax=_square(f).subplots()
        ),
    ),
    "ratio_map": Entry(
        lambda: ratios(_MAP, 60),
        lambda table, figure: draw_ratios(figure.subplots(), table, _MAP.M),
    ),
}
