"""The table in a data frame of any library."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .table import Table


def is_frame(data: object) -> bool:
    if not hasattr(type(data), "columns"):
        return False
    import narwhals as nw

    return isinstance(nw.from_native(data, pass_through=True), nw.DataFrame | nw.LazyFrame)


class FrameTable(Table):
    title = "the data frame"

    def __init__(self, data: Any) -> None:
        import narwhals as nw

        frame = nw.from_native(data)
        self.frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
        self.names, kinds = self.frame.columns, self.frame.schema.dtypes()
        self.numeric = [c for c, kind in enumerate(kinds) if kind.is_numeric()]
        self.words = [c for c, kind in enumerate(kinds) if not kind.is_numeric()]
        index = nw.maybe_get_index(self.frame)
        if index is not None and not np.array_equal(index, np.arange(len(index))):
            self.index = index.tolist()

    def __len__(self) -> int:
        return len(self.frame)

    def numbers(self, column: int) -> NDArray[Any]:
        values = self.frame.get_column(self.names[column]).to_numpy()
        return values if values.dtype.kind in "iuf" else self.text(column).astype(float)

    def text(self, column: int) -> NDArray[Any]:
        cells = self.frame.get_column(self.names[column])
        values = np.fromiter(cells.to_list(), object, len(cells))
        return np.where(cells.is_null().to_numpy(), np.array(None), values)
