"""The p-value of "no outlier" in the paper's model, where every sample is i.i.d.

The evidence is the GL test's best score. It is compared with that of tables drawn under "no
outlier": from π if the test knows it, and otherwise by permuting the pooled samples, which
is exact whatever π is. The draws are seeded by the table's margins, so a table has one p-value.
"""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.method_of_types import log_choose, log_divergence_tail
from ..core.rules import Fit
from ..procedures.gl import GL

MOST_NULL_COUNTS = 5 * 10**6
"""The counts that may be drawn for one p-value."""

MOST_CACHED_NULLS = 1000

_MOST_PERMUTED = 10**6  # with more samples than this, their pooled type stands for π
_MOST_SETS = 2000  # that are tried in a drawn table, and so too in the one that it is compared with
_CLEAR = 1e-6  # below this, the tail bound needs no draws
_FIRST = 128  # draws


def _rounding(evidence: Floats) -> Floats:
    """Values that are this close are tied."""
    return 1e-9 * (1 + np.abs(evidence))


def log_sets(M: int, sizes: Sequence[int]) -> float:
    return np.logaddexp.reduce([log_choose(M, size) for size in sizes])


def tail_bound(scores: Floats, judge: GL, lengths: Ints, K: int) -> Floats:
    """A bound on the chance, with no outlier, that some set scores this much.

    A set's score is at most a sum over symbols of independent multinomial divergences, given
    the rows' lengths. Then comes the union bound.
    """
    T = judge.given.T
    parts = 1 if judge.rule.outliers is Fit.POOLED else T  # that the set is scored in
    conditioning = parts * (np.log(2 * np.pi * lengths.max() * T / parts) / 2 + 1 / 6)
    logs = log_sets(len(lengths), judge.given.sizes) + conditioning
    return np.exp(np.minimum(logs + log_divergence_tail(scores, K * parts), 0))


def comparable(judge: GL, tables: Ints, best: Floats) -> Floats:
    """The evidence as it is measured in drawn tables, given the best score of a full search."""
    T = judge.given.T
    few_sets = log_sets(tables.shape[1], range(1, T + 1)) < np.log(_MOST_SETS)
    return best if T == 1 or few_sets else judge.rank(tables, most_sets=_MOST_SETS).best


@dataclass(frozen=True)
class Null:
    """The law of the evidence in tables that have no outlier, given their margins."""

    seed: int
    judge: GL = field(compare=False)
    lengths: Ints = field(compare=False)
    totals: Ints = field(compare=False)  # of the symbols that occur; or any, if π is known

    @classmethod
    def of(cls, judge: GL, lengths: Ints, totals: Ints) -> "Null":
        sizes, mu, pi = judge.given
        totals = np.sort(totals[totals > 0]) if pi is None else (pi > 0).astype(np.int64)
        digest = hashlib.blake2b(f"{list(sizes)} {len(lengths)}".encode(), digest_size=16)
        for part in lengths, totals, mu, pi:
            digest.update(b"" if part is None else part.tobytes())
        return cls(int.from_bytes(digest.digest()), judge, lengths, totals)

    def draws_for(self, level: float) -> int:
        """Enough for 100 of them to pass the threshold, which puts it within 10% of the level.

        Those errors average out over the margins. With π known they cannot, so it takes 1,000.
        """
        passing = 100 if self.judge.given.pi is None else 1000
        affordable = MOST_NULL_COUNTS // (len(self.lengths) * len(self.totals))
        if affordable < 20:  # too few for any p-value below 5%
            return 0
        return min(int(passing / min(level, 0.05)) - 1, affordable)

    def _stages(self, level: float) -> Iterator[Floats]:
        """The evidence of the drawn tables. Each stage is sorted, and doubles their number."""
        done = 0
        most = self.draws_for(level)
        while done < most:
            drawn = _draw(self, done, min(max(done, _FIRST), most - done))
            done += len(drawn)
            yield drawn

    def critical_value(self, level: float) -> float:
        """The evidence at which the draws' p-value reaches the level, or infinity if none does.

        It is interpolated between the values that were drawn. On few symbols those are far apart,
        and tables with other margins have theirs elsewhere. Such a table passes from the first of
        its values beyond the quantile, which on average is half a step beyond it, as this is.
        """
        draws = self.draws_for(level)
        if (draws + 1) * level < 1 or np.count_nonzero(self.totals) < 2:
            return np.inf
        drawn = np.sort(np.concatenate(list(self._stages(level))))
        below = np.flatnonzero(np.diff(drawn, prepend=-np.inf) > _rounding(drawn))
        p_values = (draws - below + 1) / (draws + 1)
        return float(np.interp(-np.log(level), -np.log(p_values), drawn[below]))

    def p_values(self, best: Floats, evidence: Floats, level: float) -> Floats:
        """For tables with these margins, from their `best` scores and `comparable` evidence.

        The draws stop early for a p-value that is plainly above `level`.
        """
        bound = tail_bound(best, self.judge, self.lengths, int(np.count_nonzero(self.totals)))
        p = bound.copy()
        matches = np.zeros(len(best))
        live = np.flatnonzero((bound > min(_CLEAR, level)) & (np.count_nonzero(self.totals) > 1))
        done = 0
        stages = self._stages(level)
        while len(live) and (drawn := next(stages, None)) is not None:
            done += len(drawn)
            tied = evidence[live] - _rounding(evidence[live])
            matches[live] += len(drawn) - np.searchsorted(drawn, tied)
            p[live] = np.minimum((matches[live] + 1) / (done + 1), bound[live])
            # With 30 matches a p-value is known to 1/√30, or 18%.
            settled = matches[live] >= 30
            if level < 1:
                settled &= p[live] > 2 * level
            live = live[~settled]
        return p


@lru_cache(maxsize=4 * MOST_CACHED_NULLS)
def _draw(null: Null, done: int, size: int) -> Floats:
    """The evidence of the next so many tables, sorted."""
    rng = np.random.default_rng([null.seed, done])
    lengths = null.lengths
    totals = null.totals
    pi = null.judge.given.pi
    if pi is None and totals.sum() > _MOST_PERMUTED:
        pi = totals / totals.sum()

    def tables(count: int) -> Ints:
        if pi is not None:
            return rng.multinomial(lengths, pi, (count, len(lengths)))
        from scipy.stats import random_table

        return np.asarray(random_table.rvs(lengths, totals, size=count, random_state=rng), np.int64)

    step = 10**6 // (len(lengths) * len(totals)) + 1
    counts = (min(step, size - start) for start in range(0, size, step))
    return np.sort(
        np.concatenate([null.judge.rank(tables(c), most_sets=_MOST_SETS).best for c in counts])
    )
