"""The analysis of variance of a table that has no outlier.

Its cost is a sum over *splits*, each of which draws some rows from a pool. They are of four kinds:
the whole table from π; the named set from the table; each row from that set; and each other row
from the rest. If the test knows π, the set and the rest are each drawn from that.
"""

import numpy as np

from ...core.arrays import Floats, Ints
from ...procedures.hints.stratum import Stratum
from .signed_roots import split

WHOLE, SET, WITHIN_SET, WITHIN_REST = range(4)

_ENDLESS = 2.0**50  # samples in a pool that stands for π


class Splits:
    def __init__(self, stratum: Stratum) -> None:
        self.stratum = stratum
        pi = stratum.hypothesis.model.pi
        # The rare symbols come first, so that the common ones can make up for them.
        self.symbols = np.argsort(pi)[np.count_nonzero(pi == 0) :]
        self.pi = np.ceil(_ENDLESS * pi[self.symbols, None])
        named = len(stratum.straying)
        others = len(stratum.rows) - named
        self.kinds = np.repeat([WHOLE, SET, WITHIN_SET, WITHIN_REST], [1, 1, named - 1, others])

    @property
    def usual_cost(self) -> float:
        """The mean cost of a split: half its degrees of freedom."""
        return (len(self.symbols) - 1) / 2

    def counts(self, z: Floats) -> tuple[Ints, Floats]:
        """From normal numbers (splits, symbols − 1, trials), to counts (trials, places, K) and the
        log of the normal mass that leads to them."""
        stratum = self.stratum
        named = len(stratum.straying)
        trials = z.shape[-1]
        numbers = iter(z)
        log_masses = []

        def drawn(pool: Floats, places: slice) -> Floats:
            """The total counts of some places, by the next split."""
            counts, log_mass = split(pool, int(stratum.lengths[places].sum()), next(numbers))
            log_masses.append(log_mass)
            return counts

        pi = np.broadcast_to(self.pi, (len(self.pi), trials))
        pi_is_unknown = stratum.rest_slope != 0  # only then does the rest give way to the set
        if pi_is_unknown:
            whole = drawn(pi, slice(None))
            inside = drawn(whole, slice(named))
            outside = whole - inside
        else:
            outside = drawn(pi, slice(named, None))
            inside = drawn(pi, slice(named))

        by_place = []
        for pool, places in (inside, range(named - 1)), (outside, range(named, len(stratum.rows))):
            for place in places:
                by_place.append(drawn(pool, slice(place, place + 1)))
                pool = pool - by_place[-1]
            by_place.append(pool)
        counts = np.zeros((trials, *stratum.sources.shape), np.int64)
        counts[..., self.symbols] = np.transpose(by_place, (2, 0, 1))
        return counts, np.sum(log_masses, axis=0)
