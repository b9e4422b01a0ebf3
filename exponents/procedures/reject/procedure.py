"""The test that answers "none" unless all sets but one have a statistic above a rate."""

from dataclasses import dataclass, replace
from math import lgamma
from typing import Self

import numpy as np

from ...core.arrays import Floats, Ints
from ...core.entropy import divergence
from ...core.exponent import Exponent
from ...core.hypothesis import Hypothesis, Way
from ...core.laws import as_rates
from ...core.model import Model
from ...solvers.search import MISSED, MOVED, NAMED, Search
from ..centres import overtakings
from ..gl import GL
from ..guarded import Guarded, row_by_row_if_few, silence
from ..procedure import Given, Procedure, Verdicts
from .events import cheapest_silence, check_setting, false_none


@dataclass(frozen=True)
class OrderedSilence(Way):
    """The answer is "none", and the rows of each chain of groups have rising scores."""

    chains: list[list[Ints]]

    def chance(self, test: Procedure, hypothesis: Hypothesis, tables: Ints) -> Floats:
        verdicts = test.decide(tables, hypothesis.truth)
        luck = tables[:, 0].var().tobytes()
        noise = np.random.default_rng(list(luck)).random(verdicts.scores.shape)
        scores = verdicts.scores * (1 + 1e-9 * noise) + 1e-7 * noise
        inside = verdicts.silent
        for chain in self.chains:
            for low, high in zip(chain, chain[1:], strict=False):
                inside = inside & (scores[:, low].max(1) < scores[:, high].min(1))
        return inside.astype(float)


def _scatter(types: Floats, sizes: Floats) -> Floats:
    """Of cells (C, K, …), with sizes that broadcast to (C, …)."""
    mean = (sizes[:, None] * types).sum(0) / sizes.sum(0)
    return np.where(sizes > 0, sizes * divergence(types, mean, axis=1), 0).sum(0)


@dataclass(frozen=True, eq=False)
class Reject(Guarded):
    """The GL test, made to answer "none" unless every other set's statistic is above `rate`.

    Its wrong names and its false alarms then have an exponent of at least `rate`, whatever the laws
    are. The price is a false "none", whose exponent is `reject_exponent`.

    Parameters
    ----------
    rate
        In nats a sample. With unequal lengths, for each sample of their mean.

    References
    ----------
    After Zhou, Wei and Hero, arXiv:2009.03505.

    Examples
    --------
    >>> from exponents import detect
    >>> counts = [[70, 30], [68, 32], [31, 69], [73, 27]]
    >>> detect(counts, test=Reject(0.1)).outliers, detect(counts, test=Reject(0.3)).outliers
    ([2], [])
    """

    rate: float

    title = "test with a reject option"

    def __post_init__(self) -> None:
        if as_rates(self.rate).ndim or self.rate == np.inf:
            raise ValueError(f"rate is {self.rate!r:.60}; give one finite number")

    def __repr__(self) -> str:
        return f"Reject({float(self.rate)})"

    def told(self, given: Given) -> Self:
        check_setting(given.mu is not None or given.pi is not None, given.at_most)
        judge = GL().told(given)
        return replace(self, given=given, namer=judge, judge=judge)

    def weigh(self, tables: Ints, target: Ints, coin: float) -> Verdicts:
        return self.judge.rank_within(tables, target, coin, self.rate * tables[0].sum(1).mean())

    def threshold(self, hypothesis: Hypothesis) -> float:
        return hypothesis.n * self.rate

    def false_alarms(self, hypothesis: Hypothesis) -> list[Way]:
        """Every row's scatter adds to the evidence, so each gets its own law."""
        if hypothesis.cells > 3000:
            return []
        return [self._false_alarm(hypothesis, self.given.T).row_by_row(hypothesis)]

    def miss_exponent(self, model: Model) -> Exponent:
        return false_none(model, self.rate)

    def misses(self, hypothesis: Hypothesis) -> list[Way]:
        """One way, in which the rows are told apart by the order of their scores."""
        model = hypothesis.model
        laws = hypothesis.outlier_laws
        if model.distinct and model.T > 1:
            return [silence(self, hypothesis)]
        point = laws[:1, :, None], model.pi[:, None], np.array([model.M])
        winners = cheapest_silence(*point, model.T, np.array([self.rate], float)).winners()
        if not winners or (winners[0][1] == winners[0][0].sources).all():
            return [silence(self, hypothesis)]
        events, types = winners[0]
        sizes = events.sizes[:, 0].astype(int)
        types = types[..., 0]
        outlying = np.arange(len(sizes)) % 2 == 0 if len(sizes) > 3 else np.arange(3) == 0
        mean = sizes @ types / sizes.sum()
        chains = []
        rows = []
        log_copies = 0.0
        for members, law, cells in (
            (hypothesis.truth, laws[0], outlying),
            (hypothesis.typical[::-1], model.pi, ~outlying),
        ):
            # The rows that are in both sets stay at their source.
            counts = np.append(sizes[cells], len(members) - sizes[cells].sum())
            kinds = np.vstack([types[cells], law])[counts > 0]
            order = np.argsort(divergence(kinds, mean, axis=1), kind="stable")
            counts = counts[counts > 0][order]
            kinds = kinds[order]
            chains.append(np.split(members, counts.cumsum()[:-1]))
            log_copies += lgamma(len(members) + 1) - sum(lgamma(k + 1) for k in counts)
            rows.append(kinds.repeat(counts, 0))
        rest = len(chains[1][0])
        centre = np.vstack([rows[0], rows[1][rest:][::-1], rows[1][:1]])
        singled = np.append(hypothesis.truth, hypothesis.typical[: len(rows[1]) - rest])
        straying = np.arange(model.T, len(singled))
        return [OrderedSilence(singled, log_copies, [centre], chains, straying=straying)]

    def wrong_names(self, hypothesis: Hypothesis) -> list[Way]:
        """Those of the GL test, unless this one is silent there. Then they are searched for."""
        ways = self.judge.wrong_names(hypothesis)
        if not ways:
            return ways
        best = min(ways, key=lambda way: way.least_cost(hypothesis))
        T = len(hypothesis.truth)
        if _scatter(best.centres[0][T:], best.sizes(hypothesis)[T:]) >= self.rate:
            return ways

        def lead(types: Floats, sizes: Floats) -> Floats:
            cells = np.arange(len(sizes))[:, None, None]
            outside = sizes[:, None] * (cells <= MOVED)
            U, U_rival = (_scatter(types, outside * (cells != c)) for c in (MISSED, NAMED))
            return U - np.maximum(U_rival, self.rate)

        search = Search(lead, True, MOVED + T, hypothesis.n, ties_err=False)
        places = range(T if hypothesis.model.distinct else 1)
        ways = [way for place in places for way in overtakings(hypothesis, place, search)]
        return row_by_row_if_few(ways, hypothesis)
