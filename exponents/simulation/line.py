"""The last free count of a duel's row b, drawn from just beyond the edge of the errors.

With every other count fixed, b's samples of two symbols are split as a binomial variable, and b's
lead is convex or concave in that split. So the errors on this line lie in that law's tails.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, gammaln

from ..core.arrays import Bools, Floats, Ints, total
from ..core.hypothesis import Duel
from ..core.roots import bisect

_WAYS = np.array([[-1.0], [1.0]])
_LONGER = 1.5  # than the tails: an error may need more lead than the duel's goal


class Line(NamedTuple):
    """For each trial. A first axis of 2 is for the lower tail and the upper."""

    samples: Floats
    log_odds: float
    common: Bools  # whether the likeliest split is an error; the law is then the binomial one
    edges: Floats  # otherwise it is geometric, outwards from these
    rates: Floats
    shares: Floats

    @classmethod
    @np.errstate(all="ignore")
    def through(cls, duel: Duel, sides: Floats, pair: Ints, source: Floats) -> "Line":
        """`sides` has the counts of a, b and the rest, and `source` is b's law."""
        a, b, r = sides.swapaxes(0, 1)
        m = total(b[:, pair])
        r_pair = r[:, pair]
        need = duel.goal - total(duel.lead(a, b, r)) + total(duel.gain(b[:, pair], r_pair, pair))
        need -= 1e-6 + 1e-13 * sides[:1].sum()  # ties count, whatever the rounding
        log_odds = np.subtract(*np.log(source[pair] + 1e-300))

        def short(x: Floats) -> Bools:
            return total(duel.gain(np.stack([x, m - x], -1), r_pair, pair)) < need

        mode = np.minimum(np.floor((m + 1) * expit(log_odds)), m)
        ends = np.array([0 * m, m])
        halvings = int(m.max(initial=0)).bit_length()
        if duel.favourite is not None:  # the lead may peak there, and fall again
            peak = m * duel.favourite[pair[0]] / duel.favourite[pair].sum()
            ends = np.where(_WAYS * (peak - mode) > 0, np.where(short(peak), ends, peak), ends)
        edges = _WAYS * (np.floor(_WAYS * bisect(short, mode + 0 * ends, ends, halvings)) + 1)
        edges += _WAYS * short(edges)
        logs = np.where((edges < 0) | (edges > m), -np.inf, _log_binomial(edges, m, log_odds))
        rates = _WAYS * (np.log((edges + 0.5) / (m - edges + 0.5)) - log_odds)
        rates = (np.fmax(rates, 0) + 1 / np.sqrt(1 + mode * (m - mode) / (m + 1))) / _LONGER
        upper = np.nan_to_num(expit(logs[1] - logs[0]), nan=0.5)
        return cls(m, log_odds, ~short(mode), edges, rates, np.array([1 - upper, upper]))

    def draw(self, rng: np.random.Generator) -> Floats:
        """The count of the first symbol. It may be out of range."""
        tails = self.edges + _WAYS * (rng.standard_exponential(len(self.samples)) // self.rates)
        x = np.where(rng.random(len(self.samples)) < self.shares[0], *tails)
        x[self.common] = rng.binomial(self.samples[self.common].astype(int), expit(self.log_odds))
        return x

    @np.errstate(all="ignore")
    def log_density(self, x: Floats) -> Floats:
        """That of one order of the samples."""
        past = _WAYS * (x - self.edges)
        m = self.samples
        tails = np.where(past >= 0, np.log(-np.expm1(-self.rates) * self.shares), -np.inf)
        tails = (tails - self.rates * past).max(0)
        logs = np.where(self.common, _log_binomial(x, m, self.log_odds), tails)
        return logs + gammaln(x + 1) + gammaln(m - x + 1)


def _log_binomial(x: Floats, m: Floats, log_odds: float) -> Floats:
    orders = gammaln(m + 1) - gammaln(x + 1) - gammaln(m - x + 1)
    return orders - x * np.logaddexp(0, -log_odds) - (m - x) * np.logaddexp(0, log_odds)
