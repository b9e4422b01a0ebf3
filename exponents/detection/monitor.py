"""The sequential test, run on counts as they come."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core.arrays import Ints
from ..core.labels import in_order, is_frame, labels_of, places
from ..core.model import as_integers, error_level
from ..procedures.gl.sequential import State, decide
from ..reading.counting import rows_and_labels
from ..reading.counts import MOST_SAMPLES
from ..reading.frames import frame_table
from ..reading.roles import Roles

_MOST_COUNTS = 10**8  # 800 MB


def _taken_apart(
    counts: Any, label: Any, columns: Sequence[Any] | None
) -> tuple[Any, list[Any] | None, list[Any] | None]:
    """The values, and the labels of their rows and of their columns."""
    if is_frame(counts):
        roles = Roles.of(frame_table(counts), label, columns, is_series=False)
        roles.refuse_doubts()
        labels = getattr(counts, "index", None) if roles.labels is None else roles.labels
        return roles.table.matrix(roles.data), None if labels is None else list(labels), roles.names
    rows, labels = rows_and_labels(counts)
    return in_order("counts", rows, None), labels, labels_of(rows)


class Monitor:
    """Watch M sequences, and name the one outlier as soon as that is safe.

    It clears a row once the data contradict "this row is the outlier", and names the last one left.
    The chance that it ever names a wrong row is at most `error`, for any laws and any amounts of
    data. With no outlier, the chance that it ever names a row is at most `error`·M/(M − 1).

    Parameters
    ----------
    M, K
        The numbers of sequences and of symbols. M·K is at most 10⁸.
    error
        The probability of error that is allowed.

    Attributes
    ----------
    suspects
        The rows that have not been cleared.
    outlier
        The row named, or None.
    counts
        All the counts so far.
    labels, symbols
        Those of the first update that had any, or None. Later updates are matched to them.

    References
    ----------
    The problem is that of Li, Nitinawarat and Veeravalli, arXiv:1411.7324. The rule mixes as
    Krichevsky and Trofimov do (IEEE Transactions on Information Theory 27(2), 1981).

    Examples
    --------
    >>> monitor = Monitor(M=3, K=2, error=1e-3)
    >>> monitor.update([[14, 6], [6, 14], [15, 5]])
    >>> monitor.update([[56, 24], [24, 56], [0, 0]]), monitor.suspects
    (None, [0, 1])
    >>> monitor.update([[0, 0], [0, 0], [55, 25]])
    1
    """

    def __init__(self, M: int, K: int, error: float) -> None:
        M = int(as_integers("M", M, 3, 10**8))
        K = int(as_integers("K", K, 2, 10**8))
        if M * K > _MOST_COUNTS:
            raise ValueError(
                f"M·K is {M * K:,}, and a monitor keeps at most {_MOST_COUNTS:,} counts; "
                "merge the rare symbols"
            )
        self.labels: list[Any] | None = None
        self.symbols: list[Any] | None = None
        self.error = error_level(error)
        self._state = State.start(M, K)

    @property
    def counts(self) -> Ints:
        return self._state.counts.copy()

    @property
    def suspects(self) -> list[int]:
        return np.flatnonzero(self._state.suspected).tolist()

    @property
    def outlier(self) -> int | None:
        return self.suspects[0] if np.count_nonzero(self._state.suspected) == 1 else None

    def update(
        self, counts: Any, *, label: Any = None, columns: Sequence[Any] | None = None
    ) -> int | None:
        """Take new counts, M × K, in any amounts. Return the outlier's row, or None to go on.

        `label` and `columns` are for a data frame, as in `detect`.
        """
        values, labels, symbols = _taken_apart(counts, label, columns)
        new = as_integers("a count", values, 0, MOST_SAMPLES)
        so_far = self._state.counts
        if new.shape != so_far.shape:
            raise ValueError(f"counts has shape {new.shape}; give the new ones, {so_far.shape}")
        if labels and self.labels:
            new = new[places("counts", labels, self.labels, "rows")]
        if symbols and self.symbols:
            new = new[:, places("counts", symbols, self.symbols, "symbols")]
        self.labels = self.labels or labels
        self.symbols = self.symbols or symbols

        so_far += new
        row = int(decide(self._state, -np.log(self.error)))
        return None if row < 0 else row

    def __repr__(self) -> str:
        suspects = self.suspects
        M, _ = self._state.counts.shape
        shown = ", ".join(
            str(self.labels[row] if self.labels else row) for row in suspects[:10]
        ) + (", …" if len(suspects) > 10 else "")
        verdict = "the outlier is row" if len(suspects) == 1 else "still suspect:"
        return f"After {self._state.counts.sum():,} samples of {M:,} sequences, {verdict} {shown}"
