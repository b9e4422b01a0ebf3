"""Find the outlying rows of a table of counts."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import TINY, Floats, Ints, Seed
from ..core.laws import as_law, in_order
from ..core.model import FalseAlarm, check_false_alarm, outlier_count
from ..core.rules import Fit, rule_for
from ..reading.counting import as_counts
from .gl_test import GLTest, vanishing_threshold
from .p_value import among_uneven_rows, dispersions, p_value


@dataclass(frozen=True, eq=False, repr=False)
class Detection:
    """What `detect` found.

    Attributes
    ----------
    outliers
        The rows named, in order and counted from 0. It is empty if the answer is "none".
    labels
        Their labels, or None if the input had none.
    p_value
        That of "no outlier". It allows for `dispersion`.
    scores
        For each row, the log-likelihood gained by naming it alone, in nats.
    dispersion
        How much the rows not named vary, relative to i.i.d. samples from one law.
    exhaustive
        Whether every set was tried or ruled out. If not, a better set may exist.
    """

    outliers: list[int]
    labels: list[Any] | None
    p_value: float
    scores: Floats
    dispersion: float
    exhaustive: bool

    def __repr__(self) -> str:
        names = ", ".join(map(str, self.labels or self.outliers)) or "none"
        p = f"= {self.p_value:.2g}" if self.p_value > 1e-300 else "< 1e-300"
        lines = [
            f"Outliers among {len(self.scores):,} sequences: {names}",
            f"p {p} for no outlier, at dispersion {self.dispersion:.3g}",
        ]
        if not self.exhaustive:
            lines.append("The search was not exhaustive: a better set may exist")
        return "\n".join(lines)


def _known_law(
    name: str, law: ArrayLike | None, counts: Ints, symbols: list[Any] | None
) -> Floats | None:
    if law is None:
        return None
    law = as_law(name, in_order(name, law, symbols))
    shapes = [counts.shape[1:], counts.shape][: 1 + (name == "mu")]
    if law.shape not in shapes:
        raise ValueError(
            f"{name} has shape {law.shape} and counts has shape {counts.shape}; "
            "give one probability for each column of counts"
        )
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


def _concentrate(counts: Ints, test: GLTest, rows: Ints) -> Ints:
    """Refit the laws to the two sides and choose the rows again, while that changes them."""

    def log_type(c: Ints) -> Floats:
        return np.log(np.maximum(c / c.sum(-1, keepdims=True), TINY))

    whole, own = counts.sum(0), (counts * log_type(counts)).sum(1)
    for _ in range(100):
        inside = counts[rows].sum(0)
        fitted = counts @ log_type(inside) if test.rule.outliers is Fit.POOLED else own
        gains = fitted - counts @ log_type(whole - inside)
        chosen = np.argsort(-gains, kind="stable")[: test.T]
        chosen = chosen[: max(test.sizes[0], np.count_nonzero(gains[chosen] > 0))]
        if set(chosen) == set(rows):
            break
        rows = chosen
    return rows


def detect(
    counts: Any,
    T: int = 1,
    *,
    at_most: bool = False,
    mu: ArrayLike | None = None,
    pi: ArrayLike | None = None,
    false_alarm: FalseAlarm = None,
    dispersion: float | None = None,
    rng: Seed = None,
) -> Detection:
    """Name the T rows that follow another law than the rest, by the generalised likelihood test.

    Parameters
    ----------
    counts
        A row of counts for each sequence, as an array, lists or a data frame. Strings, and other
        sequences that are not a rectangle of numbers, go through `count_symbols` first.
    T, at_most, false_alarm
        As in `Model`. Without `false_alarm`, outliers are always named, so read the p-value.
    mu, pi
        The laws, if they are known. `mu` may have a row for each sequence.
    dispersion
        By default it is estimated. Give 1 if the samples are known to be i.i.d.
    rng
        A seed or generator, for ties and for the p-value.

    Examples
    --------
    >>> detect([[70, 30], [68, 32], [31, 69], [146, 54]], rng=0).outliers
    [2]
    """
    counts, labels, symbols = as_counts(counts)
    M, K = counts.shape
    T = outlier_count(T, M)
    check_false_alarm(false_alarm)
    if dispersion is not None and not (isinstance(dispersion, Real) and 0 < dispersion < np.inf):
        raise ValueError(f"dispersion is {dispersion!r}; give a positive number, or None")
    mu, pi = _known_law("mu", mu, counts, symbols), _known_law("pi", pi, counts, symbols)
    _refuse_impossible_rows(counts, mu, pi, T)
    known = (None, "pi", "mu", "both")[2 * (mu is not None) + (pi is not None)]
    at_most = at_most and T > 1
    test = GLTest(rule_for(known, T, at_most, mu is not None and mu.ndim > 1), T, at_most, mu, pi)
    if false_alarm == "vanishing":
        test = replace(test, spread=vanishing_threshold(M, K, counts.sum() / M))

    rng = np.random.default_rng(rng)
    scores = replace(test, budget=10**8 // (K + 10))(counts[None], coin=rng.random())
    rows = scores.named[0][scores.named[0] >= 0]
    if not scores.exhaustive[0] and known is None:
        rows = _concentrate(counts, test, rows)
    level = false_alarm if isinstance(false_alarm, Real) else 1.0
    p = p_value(counts, test, dispersion, level, rng)
    spread = dispersion or float(dispersions(counts[None], rows[None], pi)[0])
    if dispersion is None:
        p = max(p, among_uneven_rows(scores.singles[0], rows, spread, K, test))
    too_alike = false_alarm == "vanishing" and scores.best[0] - scores.low[0] <= test.spread
    outliers = [] if p > level or too_alike else sorted(rows.tolist())
    named = None if labels is None else [labels[row] for row in outliers]
    return Detection(outliers, named, p, scores.singles[0], spread, bool(scores.exhaustive[0]))
