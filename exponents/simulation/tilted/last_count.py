"""The last free count of row b, drawn from just beyond the edge of the errors.

With every other count fixed, b has m samples of its last two symbols, and x of them are of the
first. Untilted, x is binomial. The score difference is convex or concave in x, so the errors lie in
that law's two tails. A far tail of a binomial law is nearly geometric, so x is drawn from a
geometric law that starts at the edge. Nearly every trial is then an error, of nearly equal weight.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, gammaln

from ...core.arrays import Bools, Floats, Ints, total
from ...core.roots import bisect
from ...procedures.hints.pairwise import PairwiseError

_OUTWARDS = np.array([[-1.0], [1.0]])

_LONGER_TAILS = 1.5
"""Than the binomial's, since an error may need more than the margin. It is tuning."""


def _log_binomial(x: Floats, m: Floats, log_odds: float) -> Floats:
    log_coefficients = gammaln(m + 1) - gammaln(x + 1) - gammaln(m - x + 1)
    return log_coefficients - x * np.logaddexp(0, -log_odds) - (m - x) * np.logaddexp(0, log_odds)


class LastCount(NamedTuple):
    """The law of x in each trial. A first axis of 2 is for the lower tail and the upper."""

    m: Floats
    log_odds: float
    mode_errs: Bools  # then errors are common, and the law is the binomial one
    edges: Floats  # the first error in each tail
    rates: Floats  # at which the log-probability falls beyond the edge
    chances: Floats  # of each tail

    @classmethod
    @np.errstate(all="ignore")
    def given(cls, pairwise: PairwiseError, counts: Ints, pair: Ints, pi: Floats) -> "LastCount":
        """`counts` has those of a, b and the rest; `pair` is the last two symbols."""
        a, b, r = counts.swapaxes(0, 1).astype(float)
        a_pair = a[:, pair]
        r_pair = r[:, pair]
        m = total(b[:, pair])
        log_odds = np.subtract(*np.log(pi[pair] + 1e-300))
        mode = np.minimum(np.floor((m + 1) * expit(log_odds)), m)

        from_the_others = total(np.delete(pairwise.differences(a, b, r), pair, axis=1))
        rounding = 1e-6 + 1e-13 * counts[:1].sum()  # ties are errors too
        needed = pairwise.margin - from_the_others - rounding

        def falls_short(x: Floats) -> Bools:
            split = np.stack([x, m - x], -1)
            return total(pairwise.differences(a_pair, split, r_pair, pair)) < needed

        # Each edge lies between the mode and an end; or μ, if a concave score peaks there.
        ends = np.array([np.zeros_like(m), m])
        if pairwise.known_mu is not None:
            peak = m * pairwise.known_mu[pair[0]] / pairwise.known_mu[pair].sum()
            on_this_side = _OUTWARDS * (peak - mode) > 0
            ends = np.where(on_this_side & ~falls_short(peak), peak, ends)
        halvings = int(m.max(initial=0)).bit_length()
        last_short = bisect(falls_short, np.array([mode, mode]), ends, halvings)
        edges = _OUTWARDS * (np.floor(_OUTWARDS * last_short) + 1)
        edges = np.where(falls_short(edges), edges + _OUTWARDS, edges)

        # The binomial's slope at the edge, and one more per deviation for its curvature.
        slopes = _OUTWARDS * (np.log((edges + 0.5) / (m - edges + 0.5)) - log_odds)
        deviation = np.sqrt(1 + mode * (m - mode) / (m + 1))
        rates = (np.fmax(slopes, 0) + 1 / deviation) / _LONGER_TAILS

        exists = (edges >= 0) & (edges <= m)
        lower, upper = np.where(exists, _log_binomial(edges, m, log_odds), -np.inf)
        of_upper = np.nan_to_num(expit(upper - lower), nan=0.5)
        return cls(
            m, log_odds, ~falls_short(mode), edges, rates, np.array([1 - of_upper, of_upper])
        )

    def draw(self, rng: np.random.Generator) -> Floats:
        """x, which may be out of range."""
        steps = rng.standard_exponential(len(self.m)) // self.rates
        lower, upper = self.edges + _OUTWARDS * steps
        x = np.where(rng.random(len(self.m)) < self.chances[0], lower, upper)
        x[self.mode_errs] = rng.binomial(self.m[self.mode_errs].astype(int), expit(self.log_odds))
        return x

    @np.errstate(all="ignore")
    def log_density(self, x: Floats) -> Floats:
        """With the factor x!(m − x)! that `walk` leaves out."""
        steps = _OUTWARDS * (x - self.edges)
        log_geometric = np.log(-np.expm1(-self.rates) * self.chances) - self.rates * steps
        in_a_tail = np.where(steps >= 0, log_geometric, -np.inf).max(0)
        logs = np.where(self.mode_errs, _log_binomial(x, self.m, self.log_odds), in_a_tail)
        return logs + gammaln(x + 1) + gammaln(self.m - x + 1)
