"""Tilted sampling, for pairwise errors. Its variance does not grow with K.

docs/tilting.md has the mathematics. In order, `saddle` finds the tilt; `steering`, `walk` and
`last_count` draw from it; and `rivals` stands in for the rows of a large rest.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...core.arrays import Floats
from ...procedures.hints.pairwise import PairwiseError
from ...procedures.hints.stratum import Stratum
from ..mixture.urns import Urns
from ..weighting import Completion, StratumSampler
from .proposal import TiltedCounts, TiltedProposal
from .rivals import NEARLY_DISJOINT, IndependentRivals, Overlap, RivalsLeftOut
from .saddle import saddle
from .skewness import is_nearly_normal
from .tilt import B, Tilt

# The types of a rival that are listed, for a rough tail or a sharp one. Those take about as long
# as a smooth tail and a sampled one do.
_ROUGH_TYPES = 3000
_SHARP_TYPES = 10**5

_SEVERAL_RIVALS = 30  # with fewer, the overlap moves the tilt too little to be worth finding

_DEFENSIVE_SHARE = 0.02
"""Of the trials go to one wide urn, which rules nothing out."""

_TOTALS_AND_BOTH_SCORES = np.diag([1.0, 1, 1, -1, 1])


@dataclass(frozen=True)
class Tilting:
    """What is known of a stratum's pairwise error. Each part is found when it is first needed."""

    stratum: Stratum
    pairwise: PairwiseError

    @cached_property
    def saddle(self) -> Tilt | None:
        return saddle(self.stratum, self.pairwise)

    @cached_property
    def rough_rivals(self) -> IndependentRivals | None:
        return IndependentRivals.of(self.stratum.hypothesis, self.pairwise, _ROUGH_TYPES)

    @cached_property
    def overlap(self) -> Overlap | None:
        if self.saddle is None or self.rough_rivals is None:
            return None
        return self.rough_rivals.overlap(self.saddle)

    def serves(self, centres: list[Floats]) -> bool:
        """Whether the tilt reaches each of these counts of the places; and is nearly normal, unless
        it is made for spikes."""
        tilt = self.saddle
        if tilt is None or not (self.pairwise.has_spikes or is_nearly_normal(tilt, B)):
            return False
        return all(tilt.reaches(self.pairwise.a_b_and_rest(counts)) for counts in centres)

    def rivals_left_out(self, sharp: bool) -> Completion | None:
        """The independent-rivals approximation, in place of whole tables."""
        hypothesis = self.stratum.hypothesis
        if sharp:
            tail_hardly_counts = self.overlap and self.overlap.union_ratio > NEARLY_DISJOINT
            sampled = not tail_hardly_counts
            rivals = IndependentRivals.of(hypothesis, self.pairwise, _SHARP_TYPES, sampled)
        else:
            rivals = self.rough_rivals
        if rivals is None:
            return None
        return RivalsLeftOut.of(rivals, len(hypothesis.model.pi), self.overlap)

    @cached_property
    @np.errstate(all="ignore")
    def proposal(self) -> TiltedProposal | None:
        """Where several rivals often win at once, the test's errors have higher scores than most
        pairwise errors do. So the tilt is then moved, until both rows have that usual score."""
        hypothesis = self.stratum.hypothesis
        tilt = self.saddle
        has_many_rivals = hypothesis.has_outliers and hypothesis.model.M >= _SEVERAL_RIVALS
        if tilt and has_many_rivals and self.overlap and self.overlap.union_ratio <= 0.5:
            tilt = tilt.solved(_TOTALS_AND_BOTH_SCORES, self.overlap.usual_score)
        if tilt is None:
            return None
        counts = TiltedCounts.of(self.pairwise, tilt, hypothesis.model.pi)
        return TiltedProposal(self.stratum, counts)


def tilted_sampler(tilting: Tilting, completion: Completion) -> StratumSampler | None:
    """None if the error has no tilt."""
    if tilting.proposal is None:
        return None
    stratum, pairwise = tilting.stratum, tilting.pairwise
    # The urn is a little wide in the rows that the error moves. In b, its usual draws reach to
    # half of the margin.
    dispersions = np.ones(len(stratum.sources))
    dispersions[[pairwise.place_of_a or 0, -1]] = 1.5
    dispersions[pairwise.place_of_b] = 4 + pairwise.margin / stratum.sources.shape[1]
    defensive = Urns(stratum, stratum.centres[0], dispersions)
    shares = np.array([1 - _DEFENSIVE_SHARE, _DEFENSIVE_SHARE])
    return StratumSampler(stratum, completion, [tilting.proposal, defensive], shares)
