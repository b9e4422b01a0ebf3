"""Cells: sequences that share a role, a source and a type.

Every exponent here is a least cost F = Σ_c n_c D(q_c‖p_c) over the types q_c of a few cells, where
cell c holds n_c sequences that were drawn from p_c. By Sanov's theorem, sequences of length n show
those types with a probability of about exp(−nF).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from typing import Any, NamedTuple, Self

import numpy as np

from .arrays import Batch, Floats, Ints


class Role(StrEnum):
    """What becomes of a cell's sequences. A minimiser lists its cells in this order."""

    KEPT = auto()  # outliers that the test names
    MISSED = auto()  # outliers that it does not name
    NAMED = auto()  # typical sequences that it names
    REST = auto()  # typical sequences that it does not name
    ESTIMATE = auto()  # in a lower bound, the test's estimate of π
    SAMPLE = auto()  # the one sample of a classical result
    TRAINING = auto()  # Gutman's training sequence
    OUTLYING = auto()  # outliers, where the test names no set
    TYPICAL = auto()  # typical sequences, likewise


ANY_SEQUENCE = -1
"""The `sequence` of a cell whose sequences are interchangeable."""


class Cell(NamedTuple):
    """One cell, across a batch of B problems."""

    role: Role
    size: Floats | Ints | int
    source: Floats  # (K, B)
    sequence: Ints | int = ANY_SEQUENCE  # with distinct outliers, which one it is


@dataclass(frozen=True)
class Cells(Batch):
    """The C cells of each of B problems, which all have the same roles."""

    roles: tuple[Role, ...]
    sizes: Floats  # (C, B): n_c
    sources: Floats  # (C, K, B): p_c
    types: Floats  # (C, K, B): q_c, which is p_c until a solver has chosen it
    sequences: Ints  # (C, B)
    points: Ints  # (B,): the point of the model that each problem belongs to

    @classmethod
    def of(cls, cells: Sequence[Cell], points: Ints, **more: Any) -> Self:
        sizes = np.empty((len(cells), len(points)))
        sequences = np.empty(sizes.shape, np.int64)
        for c, cell in enumerate(cells):
            sizes[c] = cell.size
            sequences[c] = cell.sequence
        roles = tuple(cell.role for cell in cells)
        sources = np.array([cell.source for cell in cells])
        return cls(roles, sizes, sources, sources, sequences, points, **more)

    def __len__(self) -> int:
        return len(self.points)

    def at(self, types: Floats) -> Self:
        """The same cells, showing these types."""
        return replace(self, types=types)

    def where_finite(self, costs: Floats) -> "list[Cells]":
        """The problems of finite cost, as a list of one batch or of none."""
        finite = np.flatnonzero(costs < np.inf)
        return [self.take(finite)] if len(finite) else []
