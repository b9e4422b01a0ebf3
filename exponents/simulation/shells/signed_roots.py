"""Counts from normal numbers, in such a way that a normal number's ½z² is its count's cost.

Some samples are drawn from a pool, and x of them show one symbol. That makes a 2 × 2 table, whose
*signed root* r(x) = ±√(2·Σ count·log(count/expected)) is near to standard normal, even far out in
its tails, unless x is nearly always 0. So z picks the x with r(x − ½) ≤ z < r(x + ½). The symbols
are taken in turn, and their ½r² sum to the cost of the split (S. Kullback, *Information Theory and
Statistics*, 1959, chapter 8).
"""

import numpy as np
from scipy.special import log_ndtr

from ...core.arrays import Floats


def _signed_roots(x: Floats, expected: Floats) -> Floats:
    """`expected` has the four cells' means: x's own, the one opposite, and the other two."""
    moves = np.array([[1], [1], [-1], [-1]]) * (x - expected[0])
    costs = ((expected + moves) * np.log1p(moves / expected)).sum(0)
    return np.copysign(np.sqrt(2 * np.maximum(costs, 0)), moves[0])


def _log_normal_mass(low: Floats, high: Floats) -> Floats:
    """By symmetry it is taken in the lower tail, where it keeps its digits."""
    near = log_ndtr(np.minimum(high, -low))
    far = log_ndtr(np.minimum(low, -high))
    return near + np.log1p(-np.exp(far - near))


@np.errstate(all="ignore")
def _count(z: Floats, draws: Floats, own: Floats, others: Floats) -> tuple[Floats, Floats]:
    """How many draws show the symbol of which the pool has `own`; and the log of the normal mass
    that leads to that count."""
    share = draws / np.maximum(own + others, 1)
    expected = np.array([share * own, (1 - share) * others, (1 - share) * own, share * others])
    fewest = np.maximum(draws - others, 0)
    most = np.minimum(draws, own)

    # The count's own cell costs at least (x − e)²/(2·max(x, e)), which brackets it.
    reach = np.abs(z) * np.sqrt(expected[0]) + z * z
    low = np.clip(np.floor(expected[0] - reach * (z < 0)), fewest, most)
    high = np.clip(np.ceil(expected[0] + reach * (z > 0)), fewest, most)
    while len(going := np.flatnonzero(low < high)):
        middle = (low[going] + high[going]) // 2
        is_beyond = z[going] >= _signed_roots(middle + 0.5, expected[:, going])
        low[going[is_beyond]] = middle[is_beyond] + 1
        high[going[~is_beyond]] = middle[~is_beyond]

    x = low
    lower_edge = np.where(x > fewest, _signed_roots(x - 0.5, expected), -np.inf)
    upper_edge = np.where(x < most, _signed_roots(x + 0.5, expected), np.inf)
    return x, _log_normal_mass(lower_edge, upper_edge)


def split(pools: Floats, draws: int, z: Floats) -> tuple[Floats, Floats]:
    """The counts (K, trials) of so many draws from each pool, from normal numbers (K − 1, trials);
    and the log of the normal mass that leads to them."""
    counts = np.empty(pools.shape)
    due = np.full(pools.shape[1], float(draws))
    later = pools.sum(0)
    log_masses = np.zeros(len(due))
    for y in range(len(z)):
        later = later - pools[y]
        counts[y], log_mass = _count(z[y], due, pools[y], later)
        log_masses += log_mass
        due = due - counts[y]
    counts[-1] = due
    return counts, log_masses
