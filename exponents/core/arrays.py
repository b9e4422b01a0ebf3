"""Names for the array types, and the slicing of batches.

Users' arrays have symbols on the last axis. The solvers put the batch last instead, so that
NumPy's inner loops run over the points of a curve and not over an alphabet of two.
"""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

Shaped = Any
"""A Python number for one point, and an array of the batch's shape for many."""

Seed: TypeAlias = "np.random.Generator | np.random.SeedSequence | int | None"

TINY = 5e-324
"""The least positive float."""

_BLOCK = 2**15


class Batch:
    """A base for dataclasses whose arrays all have the batch on their last axis."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def take(self, index: Ints) -> Self:
        """Keep the points at `index`."""
        kept = object.__new__(type(self))  # `dataclasses.replace` would take longer than the rest
        for name in self.__dataclass_fields__:
            part = getattr(self, name)
            if isinstance(part, np.ndarray):
                part = part.take(index, -1)
            elif isinstance(part, Batch):
                part = part.take(index)
            vars(kept)[name] = part
        return kept

    @classmethod
    def join(cls, batches: Sequence[Self]) -> Self:
        """Lay batches end to end."""
        fields = []
        for name in cls.__dataclass_fields__:
            parts = [getattr(batch, name) for batch in batches]
            is_a_batch = isinstance(parts[0], Batch)
            fields.append(parts[0].join(parts) if is_a_batch else np.concatenate(parts, -1))
        return cls(*fields)

    def put(self, index: Ints, other: Self) -> None:
        """Overwrite the points at `index` with those of `other`."""
        for name in self.__dataclass_fields__:
            getattr(self, name)[..., index] = getattr(other, name)


def shaped(flat: NDArray[Any], shape: tuple[int, ...]) -> Shaped:
    """Give one number a point the batch's shape."""
    return flat.reshape(shape) if shape else flat.item()


def some(mask: Bools) -> bool:
    """`mask.any()`, in a quarter of the time on the few entries of a single point."""
    return bool(np.count_nonzero(mask))


def every(mask: Bools) -> bool:
    """`mask.all()`, likewise."""
    return bool(np.count_nonzero(mask) == mask.size)


def total(array: NDArray[Any]) -> NDArray[Any]:
    """The sum along the last axis, several times faster than `sum` if that axis is short."""
    return np.einsum("...k->...", array)


def take(index: Ints, *arrays: NDArray[Any]) -> list[NDArray[Any]]:
    """Keep the points at `index` of each array."""
    return [array.take(index, -1) for array in arrays]


def blocks(count: int, size: int) -> Iterator[Ints]:
    """Split `count` points of `size` numbers each into runs that fit the processor's cache."""
    step = max(1, _BLOCK // size)
    for start in range(0, count, step):
        yield np.arange(start, min(start + step, count))


def rounded_counts(types: Floats, n: int) -> Ints:
    """Counts that sum to n along the last axis, each within 1 of n times its type."""
    return np.diff(np.rint(n * types.cumsum(-1)), prepend=0).astype(np.int64)


def ranks(groups: Ints, keys: Floats) -> Ints:
    """Each entry's place within its group, in rising order of `keys`, from 0."""
    order = np.lexsort((keys, groups))
    places = np.empty_like(order)
    places[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return places
