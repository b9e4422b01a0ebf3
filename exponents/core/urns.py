"""Drawing from many urns at once, of any size: without replacement, or as Pólya did."""

import numpy as np
from scipy.special import gammaln, softmax

from .arrays import Floats, Ints, total

_NEARLY_MULTINOMIAL = 0.02  # a width of exactly 1 would need an infinite urn
_MOST_BALLS = 10**9  # that NumPy draws from


def take_from(urns: Ints, wanted: Ints, rng: np.random.Generator) -> Ints:
    """Draw `wanted` balls from each urn. An urn has the count of each colour on its last axis."""
    left = total(urns)
    if left.max(initial=0) >= _MOST_BALLS:
        return _take_from_vast(urns, wanted, rng)
    taken = np.empty_like(urns)
    due = wanted + 0 * left
    for y in range(urns.shape[-1]):
        left -= urns[..., y]
        taken[..., y] = rng.hypergeometric(urns[..., y], left, due) if left.any() else due
        due -= taken[..., y]
    return taken


def _take_from_vast(urns: Ints, wanted: Ints, rng: np.random.Generator) -> Ints:
    """Each ball is taken with the right chance, independently. The few too many are then put back,
    or the few missing are taken, in the same way."""
    pools = urns.reshape(-1, urns.shape[-1])
    due = np.broadcast_to(wanted, urns.shape[:-1]).ravel()
    taken = np.zeros_like(pools)
    live = np.arange(len(due))
    sign = np.ones((len(due), 1), np.int64)
    while len(live):
        moved = rng.binomial(pools, (due / total(pools))[:, None])
        taken[live] += sign * moved
        short = due - total(moved)
        keep = short.nonzero()[0]
        over = short[keep, None] < 0
        pools = np.where(over, moved[keep], pools[keep] - moved[keep])
        live = live[keep]
        due = np.abs(short[keep])
        sign = np.where(over, -1, 1) * sign[keep]
    return taken.reshape(urns.shape)


def deal(totals: Ints, rows: int, n: int, rng: np.random.Generator) -> Ints:
    """Deal the samples of each of `totals` into so many rows of n, by halving the piles."""
    piles = totals[:, None].copy()
    sizes = np.array([rows])
    while len(big := np.flatnonzero(sizes > 1)):
        halves = sizes[big] // 2
        taken = take_from(piles[:, big], n * halves, rng)
        piles[:, big] -= taken
        sizes[big] -= halves
        piles = np.concatenate([piles, taken], 1)
        sizes = np.append(sizes, halves)
    return piles


def urn_size(draws: Floats | int, widths: Floats) -> Floats:
    """The balls in an urn whose counts have `widths` times the variance of multinomial ones."""
    return np.maximum((draws - widths) / np.maximum(np.abs(widths - 1), _NEARLY_MULTINOMIAL), 0.5)


@np.errstate(divide="ignore")
def polya(urns: Floats, steps: Floats, draws: Ints, rng: np.random.Generator) -> Ints:
    """The colours of so many draws, each of which adds `steps`, 1 or −1, to its colour's count."""
    counts = np.empty(urns.shape, np.int64)
    draws = np.broadcast_to(draws, steps.shape)
    alphas = urns[wide := steps > 0]
    # In logs, a gamma variate of small shape cannot underflow.
    logs = np.log(rng.standard_gamma(alphas + 1)) - rng.standard_exponential(alphas.shape) / alphas
    counts[wide] = rng.multinomial(draws[wide], softmax(logs, axis=-1))
    counts[~wide] = take_from(urns[~wide].astype(np.int64), draws[~wide], rng)
    return counts


def log_polya(urns: Floats, steps: Floats, counts: Ints) -> Floats:
    """The log-probability of one order of these draws. `steps` keeps a last axis of 1."""

    def log_product(first: Floats, terms: Ints) -> Floats:
        """The step times the log of first·(first + step)·…, summed over the colours."""
        first = np.where(first > 0, first, 1) + (steps < 0)
        return total(gammaln(first + steps * terms) - gammaln(first))

    whole = log_product(total(urns)[..., None], total(counts)[..., None])
    return steps[..., 0] * (log_product(urns, counts) - whole)
