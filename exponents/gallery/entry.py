"""What a figure of the gallery consists of."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.text import Text

from ..plots.style import new_figure
from ..tables.columns import Columns


class Entry(NamedTuple):
    table: Callable[[], Columns]
    draw: Callable[[Columns, Figure], object]
    in_nats: str = ""  # the names of the columns that have a unit
    draw_in_bits: Callable[[Columns, Figure], object] | None = None  # if it does not use those

    def make(self, bits: bool) -> tuple[Columns, Figure]:
        table = self.table()
        figure = new_figure()
        table |= {name: table[name] / np.log(2) for name in self.in_nats.split() if bits}
        (self.draw_in_bits if bits and self.draw_in_bits else self.draw)(table, figure)
        for text in figure.findobj(Text) if bits else ():
            text.set_text(text.get_text().replace("nats", "bits"))
        return table, figure
