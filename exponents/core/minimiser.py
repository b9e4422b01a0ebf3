"""The types that attain an exponent: the most likely way to err."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from .arrays import Floats, Ints
from .events import Events
from .model import MOST_SEQUENCES

_ORDER = (
    "kept",
    "missed",
    "named",
    "rest",
    "estimate",
    "sample",
    "training",
    "outlying",
    "typical",
)
_SINGLE = {
    "estimate": "the estimate of pi",
    "sample": "the sample's type",
    "training": "the training sequence's type",
}
_MOST_LINES = 12


class Part(NamedTuple):
    """The minimisers of some points of a batch, with the points on the last axis."""

    labels: tuple[str, ...]
    points: Ints
    sizes: Floats
    types: Floats
    sources: Floats
    sequences: Ints

    @classmethod
    def of(cls, events: Events, types: Floats) -> "Part":
        labels = tuple(role.name.lower() for role in events.roles)
        return cls(labels, events.owners, events.sizes, types, events.sources, events.sequences)


@lru_cache(maxsize=64)
def _rows(parts: tuple[tuple[str, ...], ...]) -> tuple[tuple[str, ...], list[Ints]]:
    """The labels of the rows that hold these parts, and the rows in which each part goes."""
    counts = {label: max((part.count(label) for part in parts), default=0) for label in _ORDER}
    labels = tuple(label for label in _ORDER for _ in range(counts[label]))
    return labels, [
        np.array([labels.index(x) + part[:c].count(x) for c, x in enumerate(part)])
        for part in parts
    ]


@dataclass(frozen=True, eq=False, repr=False)
class Minimiser:
    """Rows of sequences that share a role and a type. Print it to read it in words.

    Attributes
    ----------
    labels
        Each row's role. "missed": outliers that the test passes over. "named": typical sequences
        that it names. "kept": outliers that it names rightly, if they have to stray for the
        error to occur. "rest": the other typical sequences. "estimate": in a lower bound, the
        test's estimate of π. "sample": the one sample of a classical result, and "training":
        Gutman's other one. "outlying", "typical": the sequences in a false "none".
    sizes
        The number of sequences in each row: the batch's shape, then rows. In a batch, a row that
        a point does not need has size 0.
    types, sources
        Each row's empirical distribution, and the law that it was drawn from: the batch's shape,
        then rows, then symbols.
    sequences
        With distinct outliers, which sequence a row is, counted from 0; otherwise −1.
    """

    labels: tuple[str, ...]
    sizes: Ints
    types: Floats
    sources: Floats
    sequences: Ints

    @classmethod
    def assemble(cls, parts: Sequence[Part], pi: Floats, shape: tuple[int, ...]) -> "Minimiser":
        """Merge parts into one set of rows. `pi`, of shape (K, points), fills the gaps."""
        labels, places = _rows(tuple(part.labels for part in parts))
        K, P = pi.shape
        sizes = np.zeros((P, len(labels)), np.int64)
        types = pi.T[:, None].repeat(len(labels), axis=1)
        sources = types.copy()
        sequences = sizes - 1
        for part, rows in zip(parts, places, strict=True):
            place = part.points[:, None], rows
            sizes[place] = part.sizes.T
            sequences[place] = part.sequences.T
            types[place] = part.types.transpose(2, 0, 1)
            sources[place] = part.sources.transpose(2, 0, 1)
        shape = (*shape, len(labels))
        return cls(
            labels, sizes.reshape(shape), types.reshape(*shape, K), sources.reshape(*shape, K),
            sequences.reshape(shape),
        )  # fmt: skip

    @classmethod
    def of_sample(cls, types: Floats, sources: Floats, shape: tuple[int, ...]) -> "Minimiser":
        """The minimiser of a result about one sample, from arrays of shape (K, points)."""
        ones = np.ones((*shape, 1), np.int64)
        types, sources = (a.T.reshape(*shape, 1, len(a)) for a in (types, sources))
        return cls(("sample",), ones, types, sources, -ones)

    def __getitem__(self, index: Any) -> "Minimiser":
        """The minimisers of some points, without the rows that none of them needs."""
        index = (*np.index_exp[index], slice(None))
        sizes = self.sizes[index]
        rows = np.flatnonzero(sizes.any(tuple(range(sizes.ndim - 1))))
        types, sources = (
            a[(*index, slice(None))][..., rows, :] for a in (self.types, self.sources)
        )
        labels = tuple(self.labels[row] for row in rows)
        return Minimiser(labels, sizes[..., rows], types, sources, self.sequences[index][..., rows])

    def _sentence(self, row: int) -> str:
        label = self.labels[row]
        size = int(self.sizes[row])
        sequence = int(self.sequences[row])
        if label in _SINGLE:
            return f"{_SINGLE[label]} is"
        noun = "outlier" if label in ("kept", "missed", "outlying") else "typical sequence"
        subject = f"{noun} {sequence}" if sequence >= 0 else f"{size:,} {noun}{'s' * (size > 1)}"
        subject = subject if size <= MOST_SEQUENCES else f"the countless other {noun}s"
        if label in ("outlying", "typical"):
            return f"{subject} {'have' if size > 1 else 'has'} the type"
        fate = {
            "kept": "found",
            "missed": "missed",
            "named": "named instead" if "missed" in self.labels else "named too",
            "rest": "left unnamed",
        }[label]
        return f"{subject} {'are' if size > 1 else 'is'} {fate}, at type"

    def __repr__(self) -> str:
        if self.sizes.ndim > 1:
            return f"Minimisers of a batch of shape {self.sizes.shape[:-1]}; index it to read one"
        lines = []
        for row, type_ in enumerate(self.types[:_MOST_LINES]):
            numbers = [f"{share:.4g}" for share in type_[:8]] + ["…"] * (len(type_) > 8)
            lines.append(f"{self._sentence(row)} ({', '.join(numbers)})")
        if len(self.labels) > _MOST_LINES:
            lines.append(f"… and {len(self.labels) - _MOST_LINES} more rows")
        return "\n".join(lines) or "no way to err was found"
