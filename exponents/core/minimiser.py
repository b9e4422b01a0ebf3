"""The types that attain an exponent: the most likely way to err."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from .arrays import TINY, Floats, Ints
from .cells import ANY_SEQUENCE, Cells, Role
from .model import MOST_SEQUENCES

_SUBJECTS = {
    Role.ESTIMATE: "the estimate of pi",
    Role.SAMPLE: "the sample's type",
    Role.TRAINING: "the training sequence's type",
}
_MOST_LINES = 12
_MOST_SYMBOLS_SHOWN = 8


@lru_cache(maxsize=64)
def _layout(batches: tuple[tuple[Role, ...], ...]) -> tuple[tuple[str, ...], list[Ints]]:
    """Labels for rows that can hold any of these batches' cells, and the row of each cell."""
    labels: list[str] = []
    for role in Role:
        most = max((roles.count(role) for roles in batches), default=0)
        labels += [role.value] * most
    rows = [
        np.array([labels.index(role) + roles[:c].count(role) for c, role in enumerate(roles)])
        for roles in batches
    ]
    return tuple(labels), rows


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
    def assemble(cls, batches: Sequence[Cells], pi: Floats, shape: tuple[int, ...]) -> "Minimiser":
        """Lay out the solvers' cells as users' arrays are. `pi`, (K, points), fills unused rows."""
        labels, places = _layout(tuple(cells.roles for cells in batches))
        K, points = pi.shape
        sizes = np.zeros((points, len(labels)), np.int64)
        sequences = np.full(sizes.shape, ANY_SEQUENCE)
        types = pi.T[:, None].repeat(len(labels), axis=1)
        sources = types.copy()
        for cells, rows in zip(batches, places, strict=True):
            place = cells.points[:, None], rows
            sizes[place] = cells.sizes.T
            sequences[place] = cells.sequences.T
            types[place] = cells.types.transpose(2, 0, 1)
            sources[place] = cells.sources.transpose(2, 0, 1)
        shape = (*shape, len(labels))
        return cls(
            labels,
            sizes.reshape(shape),
            types.reshape(*shape, K),
            sources.reshape(*shape, K),
            sequences.reshape(shape),
        )

    def cells(self) -> Cells:
        """The inverse of `assemble`."""
        points = int(np.prod(self.sizes.shape[:-1]))
        rows, K = self.types.shape[-2:]
        return Cells(
            roles=tuple(map(Role, self.labels)),
            sizes=self.sizes.reshape(points, rows).T.astype(float),
            sources=self.sources.reshape(points, rows, K).transpose(1, 2, 0),
            types=self.types.reshape(points, rows, K).transpose(1, 2, 0),
            sequences=self.sequences.reshape(points, rows).T,
            points=np.arange(points),
        )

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
        return type(self)(
            labels, sizes[..., rows], types, sources, self.sequences[index][..., rows]
        )

    def _sentence(self, row: int) -> str:
        role = Role(self.labels[row])
        if role in _SUBJECTS:
            return f"{_SUBJECTS[role]} is"

        size = int(self.sizes[row])
        noun = "outlier" if role in (Role.KEPT, Role.MISSED, Role.OUTLYING) else "typical sequence"
        if size > MOST_SEQUENCES:
            subject = f"the countless other {noun}s"
        elif self.sequences[row] != ANY_SEQUENCE:
            subject = f"{noun} {self.sequences[row]}"
        else:
            subject = f"{size:,} {noun}s" if size > 1 else f"{size} {noun}"

        if role in (Role.OUTLYING, Role.TYPICAL):
            return f"{subject} {'have' if size > 1 else 'has'} the type"
        fate = {
            Role.KEPT: "found",
            Role.MISSED: "missed",
            Role.NAMED: "named instead" if Role.MISSED in self.labels else "named too",
            Role.REST: "left unnamed",
        }[role]
        return f"{subject} {'are' if size > 1 else 'is'} {fate}, at type"

    def _in_words(self, type_: Floats) -> str:
        numbers = [f"{share:.4g}" for share in type_[:_MOST_SYMBOLS_SHOWN]]
        if len(type_) > _MOST_SYMBOLS_SHOWN:
            numbers.append("…")
        return f"({', '.join(numbers)})"

    def __repr__(self) -> str:
        if self.sizes.ndim > 1:
            return f"Minimisers of a batch of shape {self.sizes.shape[:-1]}; index it to read one"
        shown = enumerate(self.types[:_MOST_LINES])
        lines = [f"{self._sentence(row)} {self._in_words(type_)}" for row, type_ in shown]
        if len(self.labels) > _MOST_LINES:
            lines.append(f"… and {len(self.labels) - _MOST_LINES} more rows")
        return "\n".join(lines) or "no way to err was found"


class ChainMinimiser(Minimiser):
    """For chains. A type, or a source, is the law of a transition (x, y), at the place K·x + y."""

    @property
    def transitions(self) -> Floats:
        """Each type as a chain: the batch's shape, then rows, then K × K."""
        return _conditional(self.types)

    def _in_words(self, type_: Floats) -> str:
        rows = _conditional(type_)
        shown = [Minimiser._in_words(self, row) for row in rows[:4]] + ["…"] * (len(rows) > 4)
        return f"({', '.join(shown)})"


def _conditional(types: Floats) -> Floats:
    K = round(types.shape[-1] ** 0.5)
    pairs = types.reshape(*types.shape[:-1], K, K)
    return pairs / np.maximum(pairs.sum(-1, keepdims=True), TINY)


class Unlisted(Minimiser):
    """For laws on the line, whose minimiser is a density. The result's `tilt` gives it."""

    @classmethod
    def of_shape(cls, shape: tuple[int, ...]) -> "Unlisted":
        nothing = np.zeros((*shape, 0), np.int64)
        return cls((), nothing, np.zeros((*shape, 0, 0)), np.zeros((*shape, 0, 0)), nothing)

    def __repr__(self) -> str:
        return ""
