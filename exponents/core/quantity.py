"""Results that stand for their value in arithmetic."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike, NDArray

from .arrays import Shaped


class Quantity(NDArrayOperatorsMixin):
    """A number, or an array of them, that knows how sure it is.

    Operators, comparisons, `round`, formats, NumPy's functions and an array's methods all see
    `value`, and give plain numbers.
    """

    if TYPE_CHECKING:

        @property
        def value(self) -> Shaped: ...

        def __getitem__(self, index: Any) -> Self: ...

    __hash__ = object.__hash__

    @property
    def shape(self) -> tuple[int, ...]:
        return np.shape(self.value)

    def __float__(self) -> float:
        return float(self.value)

    def __bool__(self) -> bool:
        return bool(self.value)

    def __len__(self) -> int:
        return len(self.value)

    def __iter__(self) -> Iterator[Self]:
        return map(self.__getitem__, range(len(self)))

    def __round__(self, digits: int | None = None) -> Shaped:
        return np.round(self.value, digits or 0) if self.shape else round(self.value, digits)

    def __format__(self, spec: str) -> str:
        return format(self.value, spec) if spec else repr(self)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.value, dtype=dtype, copy=copy or None)

    def __array_ufunc__(self, ufunc: np.ufunc, method: Any, *inputs: Any, **options: Any) -> Any:
        # A result never changes, so `x += 1` makes a new number, as it does for a float.
        if any(isinstance(out, Quantity) for out in options.get("out", ())):
            del options["out"]
        values = (x.value if isinstance(x, Quantity) else x for x in inputs)
        return getattr(ufunc, method)(*values, **options)

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name.startswith("_") or not hasattr(np.ndarray, name):
                raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
            return getattr(np.asarray(self), name)
