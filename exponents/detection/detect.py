"""Find the outlying rows of a table of counts."""

from __future__ import annotations

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..classical import quantise
from ..core.arrays import Floats, Ints, Seed
from ..core.chain import count_transitions
from ..core.display import html_table
from ..core.labels import in_order, index_of, places
from ..core.laws import as_law, is_distribution
from ..core.model import (
    FalseAlarm,
    as_integers,
    check_false_alarm,
    outlier_counts,
)
from ..core.progress import ticking
from ..core.rules import NoAnswerError
from ..procedures import Given, Test
from ..procedures.gl import GL
from ..reading.counts import Cells, Entries, Reading, as_counts
from ..reading.roles import Usage
from ..reading.sequences import Sequences, as_sequences
from . import sparse
from .flags import judge_for, procedure_for
from .level import significance
from .transitions import transition_p_values, transition_scores


@dataclass(frozen=True, eq=False, repr=False)
class Detection:
    """What `detect` found.

    Attributes
    ----------
    outliers
        The rows named, in order and counted from 0. It is empty if the answer is "none".
    labels
        Their labels, or None if the input had none. `row_labels` has those of all the rows.
    p_value
        That of "no outlier", where typical rows may vary among themselves, or their samples be
        serially dependent. With a `dispersion` given, it is for that one.
    p_value_iid
        That of the paper's model, in which every typical sample is an independent draw of one law.
    suspects
        The rows whose evidence `p_value` weighs. They are usually the rows named.
    scores
        The test's score of each row. For the GL test, the log-likelihood gained by naming it
        alone, in nats.
    dispersion
        How much the rows not named vary, relative to i.i.d. samples from one law.
    exhaustive
        Whether every set was tried or ruled out. If not, a better set may exist.
    usage
        For a table, the `columns` that were used as data, the `label`, and those `unused`.
    """

    outliers: list[int]
    row_labels: Sequence[Any] | None
    p_value: float
    p_value_iid: float
    suspects: list[int]
    scores: Floats
    dispersion: float
    exhaustive: bool
    usage: Usage | None = None

    @property
    def labels(self) -> list[Any] | None:
        return None if self.row_labels is None else [self.row_labels[row] for row in self.outliers]

    def _names(self, rows: list[int]) -> str:
        return ", ".join(
            str(row if self.row_labels is None else self.row_labels[row]) for row in rows
        )

    def _repr_html_(self) -> str:
        title, _, note = repr(self).partition("\n")
        top = np.argsort(-self.scores)[:5].tolist()
        names = [self._names([row]) for row in top]
        return html_table(title, {"sequence": names, "score": self.scores[top]}, note)

    def __repr__(self) -> str:
        p, iid = (
            f"= {p:.2g}" if p > 1e-300 else "< 1e-300" for p in (self.p_value, self.p_value_iid)
        )
        lines = [
            f"Outliers among {len(self.scores):,} sequences: {self._names(self.outliers) or 'none'}"
        ]
        if self.p_value > 3 * self.p_value_iid + 1e-300:
            lines += [
                f"p {p} for no outlier, if typical rows may vary as much as the other rows do "
                f"(dispersion {self.dispersion:.3g})",
                f"p {iid} if every typical sample is an independent draw from one law",
            ]
        else:
            lines.append(f"p {p} for no outlier, at dispersion {self.dispersion:.3g}")
        if self.outliers and self.suspects != self.outliers and self.p_value < 0.1:
            lines.append(f"The evidence for an outlier comes from: {self._names(self.suspects)}")
        if not self.exhaustive:
            lines.append("The search was not exhaustive: a better set may exist")
        if self.usage is not None:
            lines.append(str(self.usage))
        return "\n".join(lines)


def cells_for(K: int | None, mu: Any, pi: Any) -> tuple[Cells, Any, Any]:
    """How to cut real-valued samples, and the known laws of the symbols that result."""
    if not (is_distribution(mu) or is_distribution(pi)):
        return K if K is None else int(as_integers("K", K, 2, 10**6)), mu, pi
    if K is None:
        raise ValueError("a law on the real line needs K, the number of symbols to put it on")
    pair = quantise(mu, pi, K, "quantiles" if mu is None else "optimal")
    return pair, pair.mu, pair.pi


def _known_law(name: str, given: ArrayLike | None, read: Reading) -> Floats | None:
    if given is None:
        return None
    counts = read.counts
    law = as_law(name, in_order(name, given, read.symbols))
    one_for_each_row = name == "mu" and law.shape == counts.shape
    if law.shape != counts.shape[1:] and not one_for_each_row:
        raise ValueError(
            f"{name} has shape {law.shape} and counts has shape {counts.shape}; "
            "give one probability for each column of counts"
        )
    if one_for_each_row and read.labels is not None and (own := index_of(given)) is not None:
        return law[places(name, own, read.labels, "rows")]
    return law


def _refuse_impossible_rows(counts: Ints, mu: Floats | None, pi: Floats | None, T: int) -> None:
    if pi is None:
        return
    atypical = counts[:, pi == 0].any(1)
    if atypical.sum() > T:
        raise ValueError(
            f"{atypical.sum()} rows have a symbol to which pi gives probability 0, "
            f"but T is {T}; give that symbol a positive probability"
        )
    if mu is not None:
        possible = ~((counts > 0) & (mu == 0)).any(1)
        if (atypical & ~possible).any() or not possible.any():
            raise ValueError("mu and pi cannot have produced these counts; check their zeros")


def _among_chains(
    read: Sequences, level: FalseAlarm, dispersion: float | None, rng: Seed
) -> Detection:
    counts, _ = count_transitions(read.rows)
    if len(counts) < 3 or not counts.any((1, 2)).all():
        raise ValueError("order=1 needs at least 3 sequences, each with two symbols in a row")
    scores = transition_scores(counts)
    best = np.flatnonzero(np.isclose(scores, scores.max(), rtol=1e-11))
    p, iid, suspect, dispersion = transition_p_values(counts, dispersion)
    is_silent = isinstance(level, Real) and p > level
    outliers = [] if is_silent else [int(np.random.default_rng(rng).choice(best))]
    return Detection(outliers, read.labels, p, iid, [suspect], scores, dispersion, True, read.usage)


@ticking("Testing")
def detect(
    counts: Any,
    T: int | Set[int] = 1,
    *,
    at_most: bool = False,
    mu: ArrayLike | None = None,
    pi: ArrayLike | None = None,
    test: Test = None,
    false_alarm: FalseAlarm = None,
    dispersion: float | None = None,
    entries: Entries = None,
    K: int | None = None,
    order: int = 0,
    label: Any = None,
    columns: Sequence[Any] | None = None,
    rng: Seed = None,
) -> Detection:
    """Name the T rows that follow another law than the rest.

    Parameters
    ----------
    counts
        A row of counts for each sequence: an array, a sparse matrix or a data frame, which may
        also have a line for each event. Strings, and other sequences of symbols, are counted
        first. Real-valued samples are cut at their pooled quantiles.
    T, at_most, false_alarm
        As in `Model`. Without `false_alarm`, outliers are always named, so read the p-value.
    mu, pi
        The laws, if they are known. `mu` may have a row for each sequence. With `K`, they may be
        laws of `scipy.stats`.
    test
        As in `error_exponent`. By default, the generalised likelihood test.
    dispersion
        By default it is estimated. Give 1 if the samples are known to be i.i.d.
    entries
        Whether a rectangle of numbers holds "counts" or "samples", where it could hold either.
    K
        The number of cells for real-valued samples. By default, about the cube root of a length.
    order
        1 takes the sequences for Markov chains, and compares their transitions. It needs the
        sequences themselves, and one outlier.
    label, columns
        Of a data frame: the column that names the sequences, and those that hold the data.
    rng
        A seed or generator, for ties.

    Returns
    -------
    Detection

    References
    ----------
    Y. Li, S. Nitinawarat and V. V. Veeravalli, "Universal outlier hypothesis testing", IEEE
    Transactions on Information Theory 60(7), 2014.

    Examples
    --------
    >>> detect([[70, 30], [68, 32], [31, 69], [146, 54]], rng=0).outliers
    [2]
    """
    from .uneven import dispersion_of  # SciPy loads on first use

    check_false_alarm(false_alarm)
    if dispersion is not None and not (isinstance(dispersion, Real) and 0 < dispersion < np.inf):
        raise ValueError(f"dispersion is {dispersion!r}; give a positive number, or None")
    if as_integers("order", order, 0, 1):
        is_plain = mu is pi is K is None and test in (None, "gl") and false_alarm != "vanishing"
        if T != 1 or not is_plain:
            raise NoAnswerError(
                "order=1 is for the GL test with one outlier, neither chain known, and a level or "
                "no false_alarm; drop T, mu, pi, K and test"
            )
        return _among_chains(as_sequences(counts, label, columns), false_alarm, dispersion, rng)

    cells, mu, pi = cells_for(K, mu, pi)
    read = as_counts(counts, entries, cells, label, columns)
    counts = read.counts
    sizes = outlier_counts(T, at_most, counts.shape[0])
    if not isinstance(counts, np.ndarray):
        if mu is not None or pi is not None or test not in (None, "gl"):
            raise ValueError(
                f"a sparse table of shape {counts.shape} is too large for any test but the GL "
                "test with no law known; merge its rare symbols"
            )
        found = detect(
            Reading(sparse.folded(counts), read.labels, None, read.usage), T, at_most=at_most,
            false_alarm=false_alarm, dispersion=dispersion, rng=rng,
        )  # fmt: skip
        scores, rows = sparse.best_rows(GL().told(Given(sizes)), counts)
        outliers = sorted(rows.tolist()) if found.outliers else []
        return replace(found, outliers=outliers, scores=scores, exhaustive=sizes[-1] == 1)
    mu = _known_law("mu", mu, read)
    pi = _known_law("pi", pi, read)
    _refuse_impossible_rows(counts, mu, pi, sizes[-1])
    given = Given(sizes, mu, pi)
    procedure = procedure_for(test, given, false_alarm, dispersion)
    verdicts = procedure.decide(counts[None], coin=np.random.default_rng(rng).random())
    rows = verdicts.named[0][verdicts.named[0] >= 0]
    outliers = [] if verdicts.silent[0] else sorted(rows.tolist())

    # Whichever test names the rows, the evidence of an outlier is the likelihood ratio.
    judge = judge_for(given).against_no_outlier
    best = verdicts.likeliest
    if best is None or judge.given.known != given.known:
        best = judge.rank(counts[None]).named
    level = false_alarm if isinstance(false_alarm, Real) else 1.0
    p, p_iid, suspects = significance(judge, counts, best[0], dispersion, level)
    return Detection(
        outliers, read.labels, p, p_iid, sorted(suspects.tolist()), verdicts.scores[0],
        dispersion or dispersion_of(counts, rows, pi), bool(verdicts.exhaustive[0]), read.usage,
    )  # fmt: skip
