"""The walk through a `Tilt`'s symbols, which draws the counts of a, b and the rest.

The tilt fits each symbol's law exactly, so the weights do not spread as K grows. What it does not
know is the totals, and the lead that an error needs. So each draw leans by as much as the symbols
so far have left those short, and the last symbol takes what remains. Between a grid's nodes the
probabilities are interpolated.
"""

from math import lgamma
from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats, Ints, total
from ..core.compiled import compiled, inlined
from .tilting import DUEL, Tilt

_LOG_FACTORIAL = np.array([lgamma(k + 1) for k in range(2**12)])

# The totals must be met. The lead is steered only to within a part of its spread, since the last
# few symbols could not make up for more.
_TOTALS_LEEWAY = 0.05
_LEAD_LEEWAY = 0.1


def _whole_grid(nodes: Floats, logs: Floats) -> tuple[Floats, Floats]:
    whole = np.floor(nodes + 0.5)
    gaps = np.diff(whole, prepend=whole[:, :1] - 1, append=whole[:, -1:] + 1)
    return whole, (gaps[:, 1:] + gaps[:, :-1]) / 2 * (logs > -np.inf)


class Steps(NamedTuple):
    """The rows are a, b and r, and the symbols are in the `order` of rising mean."""

    order: Ints
    nodes: Floats  # (K, 3, nodes): whole numbers
    widths: Floats  # how many numbers each node stands for
    laws: Floats  # (K, 3, R, nodes): given r's node, which for r itself is the first
    spans: Ints  # (K, 3, R, 2): the first node that has any mass, and the last
    gains: Floats  # like `laws`: what a node adds to the lead, which for r is a mean
    means: Floats  # (K, 3, R, 2): of the count, and of its gain
    due: Floats  # (K, 4): the mean totals and lead of this symbol and the later ones
    leans: Floats  # (K, 4, 4): from the excess over those, to the slope of each row and of the lead
    pulls: Floats  # (K, 3): and from r's excess over its node

    @classmethod
    @np.errstate(all="ignore")
    def of(cls, tilt: Tilt) -> "Steps":
        K = tilt.sources.shape[1]
        N = max(x.shape[1] for x in tilt.nodes)
        grids = [*map(_whole_grid, tilt.nodes, tilt.logs)]
        tilt = Tilt.on(tilt.gain, tilt.sources, tilt.slopes, grids)
        found = tilt.moments()
        a, b, r = found.laws
        given_r = total(a * tilt.gains[0]) + total(b * tilt.gains[1])
        nodes = np.zeros((K, 3, N))
        widths = np.ones((K, 3, N))
        laws, gains = np.zeros((2, K, 3, N, N))
        for row, (law, gain) in enumerate(
            [(a, tilt.gains[0]), (b, tilt.gains[1]), (r[:, None], given_r[:, None])]
        ):
            _, R, size = law.shape
            nodes[:, row, :size], widths[:, row, :size] = grids[row]
            laws[:, row, :R, :size] = law
            gains[:, row, :R, :size] = gain
        some = laws > 1e-9
        spans = np.stack([some.argmax(3), N - 1 - some[..., ::-1].argmax(3)], 3)
        means = np.stack([total(laws * nodes[:, :, None]), total(laws * gains)], 3)

        order = np.argsort(found.means[:, :2].sum(1))
        V = DUEL @ found.covariances[order] @ DUEL.T
        V_later = V[::-1].cumsum(0)[::-1]
        leeway = [*[_TOTALS_LEEWAY] * 3, 2 + _LEAD_LEEWAY / np.linalg.pinv(V_later[0])[3, 3]]
        leans = np.linalg.inv(V_later + np.diag(leeway))
        with_r = V[:, 2, :3] / (V[:, 2, 2:3] + 1e-12)
        leans[:, 2] = np.einsum("yi,yij->yj", with_r, leans[:, :3])
        pulls = with_r / (np.einsum("yii->yi", V)[:, :3] - with_r * V[:, 2, :3] + 1e-3) * [1, 1, 0]
        due = (found.means[order] @ DUEL.T)[::-1].cumsum(0)[::-1].copy()
        return cls(
            order, nodes[order], widths[order], laws[order], spans[order], gains[order],
            means[order], due, leans, pulls,
        )  # fmt: skip


@inlined
def _within(gap: float, u: float) -> float:
    """A step j from 1 to gap − 1, with a chance in proportion to gap − j."""
    return min(1 + np.floor(gap - 0.5 - np.sqrt((gap - 0.5) ** 2 - u * gap * (gap - 1))), gap - 1)


@inlined
def _gap_below(nodes: Floats, y: int, row: int, k: int) -> float:
    return nodes[y, row, k] - nodes[y, row, k - 1] if k else 1.0


@inlined
def _spread(node: float, below: float, width: float, u: float) -> float:
    """A whole number about a node, from the tent that reaches 0 at its neighbours."""
    u = u * width - 1
    above = 2 * width - below
    if u >= (below - 1) / 2:
        return node + _within(above, (2 * u - below + 1) / (above - 1))
    return node - _within(below, 2 * u / (below - 1)) if u >= 0 else node


@compiled
def walk(
    steps: Steps, totals: Floats, rng: np.random.Generator, drawing: bool, counts: Ints,
    logs: Floats,
) -> None:  # fmt: skip
    """Find the counts' log-densities, as `Component` has them. First draw them, if asked.

    The split of b's last two symbols is left to a `Line`.
    """
    order, nodes, widths, laws, spans, gains, means, due, leans, pulls = steps
    K = len(order)
    masses = np.zeros(nodes.shape[2] + 1)
    left = np.empty(4)
    excess = np.empty(4)
    orders = lgamma(totals[0] + 1) + lgamma(totals[1] + 1) + lgamma(totals[2] + 1)
    for trial in range(len(counts)):
        left[0] = totals[0]
        left[1] = totals[1]
        left[2] = totals[2]
        left[3] = due[0, 3]
        chance = 1.0
        log_chance = -orders
        for y in range(K - 1):
            given = 0
            off = 0.0
            steer = 0.0
            for i in range(4):
                excess[i] = left[i] - due[y, i]
                steer += leans[y, 3, i] * excess[i]
            for turn in range(3 - (y == K - 2)):
                row = (turn + 2) % 3  # r comes first
                lean = off * pulls[y, row]
                mass = 0.0
                first = spans[y, row, given, 0]
                size = spans[y, row, given, 1] + 1
                for other in range(4):
                    lean += leans[y, row, other] * excess[other]
                middle = lean * means[y, row, given, 0] + steer * means[y, row, given, 1]
                for k in range(first, size):
                    z = lean * nodes[y, row, k] + steer * gains[y, row, given, k] - middle
                    z = min(max(z, -4.0), 3.0) / 8 + 1
                    masses[k] = laws[y, row, given, k] * z**8  # nearly exp, and far quicker
                    mass += masses[k]
                k = first
                x = float(counts[trial, row, order[y]])
                if drawing:
                    u = rng.random() * mass
                    while k < size - 1 and u >= masses[k]:
                        u = u - masses[k]
                        k = k + 1
                    below = _gap_below(nodes, y, row, k)
                    x = _spread(nodes[y, row, k], below, widths[y, row, k], u / masses[k])
                    counts[trial, row, order[y]] = x
                    k = max(k - 1, first)
                while k < size - 1 and x >= nodes[y, row, k + 1]:
                    k += 1
                past = x - nodes[y, row, k]
                density = masses[k] / widths[y, row, k]
                gain = gains[y, row, given, k]
                if past > 0:
                    after = masses[k + 1] / widths[y, row, k + 1] if k < size - 1 else 0.0
                    gap = 2 * widths[y, row, k] - _gap_below(nodes, y, row, k)
                    density = max(density + (after - density) * past / gap, 0.0)
                    gain += (gains[y, row, given, min(k + 1, size - 1)] - gain) * past / gap
                elif past < 0:
                    density *= max(1 + past / _gap_below(nodes, y, row, k), 0.0)
                chance *= density / mass
                log_chance += _LOG_FACTORIAL[int(x)] if x < len(_LOG_FACTORIAL) else lgamma(x + 1)
                left[row] -= x
                if row == 2:
                    given = k
                    off = past
                else:
                    left[3] -= gain
            if chance < 1e-200:
                chance, log_chance = 1.0, log_chance + np.log(chance)
        for row in range(3):
            if drawing:
                counts[trial, row, order[K - 1]] = left[row]
            log_chance += lgamma(max(left[row], 0) + 1) * (row != 1)
        logs[trial] = log_chance + np.log(chance)
