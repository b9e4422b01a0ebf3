"""The walk through a tilt's symbols, which draws the counts of a, b and the rest.

For each symbol it draws r, and then a and b given r, each from its tabulated law with the further
slopes of `steering`. A node is drawn first, and then a count from a tent about it that reaches 0 at
the neighbouring nodes. So between nodes the probabilities are interpolated linearly. The last
symbol takes what remains of each row.

The helpers take whole arrays and indices, since slicing in an inner loop costs more than a sum.
"""

from math import lgamma

import numpy as np

from ...core.arrays import Floats, Ints
from ...core.compiled import compiled, inlined
from .steering import DIFFERENCE, Steering
from .tilt import REST, A, B

_LOG_FACTORIALS = np.array([lgamma(k + 1) for k in range(2**12)])


@inlined
def _log_factorial(x: float) -> float:
    return _LOG_FACTORIALS[int(x)] if 0 <= x < len(_LOG_FACTORIALS) else lgamma(max(x, 0) + 1)


@inlined
def _nearly_exp(z: float) -> float:
    """(1 + z/8)⁸, within bounds. It is far quicker than exp, and the weights are right for any
    positive function, since the density is computed with the same one."""
    return (1 + min(max(z, -4.0), 3.0) / 8) ** 8


@inlined
def _gap_below(nodes: Floats, y: int, row: int, k: int) -> float:
    return nodes[y, row, k] - nodes[y, row, k - 1] if k else 1.0


@inlined
def _down_the_side(gap: float, u: float) -> float:
    """A step j from 1 to gap − 1, with a chance in proportion to gap − j, from a uniform u."""
    root = np.sqrt((gap - 0.5) ** 2 - u * gap * (gap - 1))
    return min(1 + np.floor(gap - 0.5 - root), gap - 1)


@inlined
def _from_the_tent(node: float, gap_below: float, width: float, u: float) -> float:
    """An integer about a node. Its tent has the mass 1 at the node, and (gap − 1)/2 on each
    side."""
    gap_above = 2 * width - gap_below
    mass_below = (gap_below - 1) / 2
    mass_above = (gap_above - 1) / 2
    u = u * width - 1
    if u < 0:
        return node
    if u < mass_below:
        return node - _down_the_side(gap_below, u / mass_below)
    return node + _down_the_side(gap_above, (u - mass_below) / mass_above)


@inlined
def _pick(masses: Floats, first: int, end: int, u: float) -> tuple[int, float]:
    """The node in whose mass u falls, and how far through that mass it lies."""
    k = first
    while k < end - 1 and u >= masses[k]:
        u -= masses[k]
        k += 1
    return k, u / masses[k]


@inlined
def _density(
    nodes: Floats, widths: Floats, masses: Floats, y: int, row: int, k: int, end: int, offset: float
) -> tuple[float, float]:
    """The mass of the count that is `offset` past node k, and its share of the way to the next."""
    at_the_node = masses[k] / widths[y, row, k]
    if offset == 0:
        return at_the_node, 0.0
    gap_below = _gap_below(nodes, y, row, k)
    if offset < 0:  # below the first node
        return at_the_node * max(1 + offset / gap_below, 0.0), 0.0
    share = offset / (2 * widths[y, row, k] - gap_below)
    at_the_next = masses[k + 1] / widths[y, row, k + 1] if k + 1 < end else 0.0
    return max(at_the_node + share * (at_the_next - at_the_node), 0.0), share


def walk(steering: Steering, totals: Floats, counts: Ints, uniforms: Floats) -> Floats:
    """The log-densities of `counts` (trials, 3, K). If there are `uniforms`, of that shape, the
    counts are first drawn from them.

    The split of b's last two symbols is left to `last_count`.
    """
    log_densities = np.empty(len(counts))
    masses = np.zeros(steering.nodes.shape[2])
    _walk(steering, totals, counts, uniforms, log_densities, masses, *np.empty((2, 4)))
    return log_densities


@compiled()
def _walk(
    steering: Steering, totals: Floats, counts: Ints, uniforms: Floats, log_densities: Floats,
    masses: Floats, due: Floats, slopes: Floats,
) -> None:  # fmt: skip
    order, nodes, widths, laws, supports, scores, means, expected, feedback, offset_slopes = (
        steering
    )
    K = len(order)
    drawing = len(uniforms) > 0
    log_orders = lgamma(totals[A] + 1) + lgamma(totals[B] + 1) + lgamma(totals[REST] + 1)

    for trial in range(len(counts)):
        for row in A, B, REST:
            due[row] = totals[row]
        due[DIFFERENCE] = expected[0, DIFFERENCE]
        chance = 1.0  # a product, which saves a logarithm for each count
        log_factor = -log_orders  # from the chance of the counts, to that of one sequence

        for y in range(K - 1):
            for i in range(4):
                slopes[i] = 0
                for j in range(4):
                    slopes[i] += feedback[y, i, j] * (due[j] - expected[y, j])
            r_node = 0
            r_offset = 0.0
            for row in REST, A, B:
                if row == B and y == K - 2:
                    continue

                # The law of the node: the tilt's, with the further slopes.
                first = supports[y, row, r_node, 0]
                end = supports[y, row, r_node, 1]
                slope = slopes[row] + offset_slopes[y, row] * r_offset
                theta = slopes[DIFFERENCE]
                middle = slope * means[y, row, r_node, 0] + theta * means[y, row, r_node, 1]
                mass = 0.0
                for k in range(first, end):
                    z = slope * nodes[y, row, k] + theta * scores[y, row, r_node, k] - middle
                    masses[k] = laws[y, row, r_node, k] * _nearly_exp(z)
                    mass += masses[k]

                # The count, and the node k at or below it.
                k = first
                if drawing:
                    k, u = _pick(masses, first, end, mass * uniforms[trial, row, y])
                    below = _gap_below(nodes, y, row, k)
                    x = _from_the_tent(nodes[y, row, k], below, widths[y, row, k], u)
                    counts[trial, row, order[y]] = x
                    k = max(k - 1, first)
                x = float(counts[trial, row, order[y]])
                while k + 1 < end and x >= nodes[y, row, k + 1]:
                    k += 1

                offset = x - nodes[y, row, k]
                density, share = _density(nodes, widths, masses, y, row, k, end, offset)
                chance *= density / mass
                log_factor += _log_factorial(x)
                due[row] -= x
                if row == REST:
                    r_node = k
                    r_offset = offset
                else:
                    score = scores[y, row, r_node, k]
                    next_score = scores[y, row, r_node, min(k + 1, end - 1)]
                    due[DIFFERENCE] -= score + share * (next_score - score)
            if chance < 1e-200:  # before it underflows
                log_factor += np.log(chance)
                chance = 1.0

        if drawing:
            for row in A, B, REST:
                counts[trial, row, order[K - 1]] = due[row]
        log_factor += _log_factorial(due[A]) + _log_factorial(due[REST])
        log_densities[trial] = np.log(chance) + log_factor
