"""A proposal that draws from a `Tilt`, one symbol at a time.

The tilt fits each symbol's law exactly, so the weights do not spread as K grows. What it does not
know is the totals. So each draw leans by as much as the symbols so far have left them short, and
the last symbol takes what remains. Between a grid's nodes the probabilities are interpolated.
"""

from math import lgamma
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.compiled import compiled, inlined
from .tilting import Tilt

if TYPE_CHECKING:
    from .proposal import Proposals

_LOG_FACTORIAL = np.array([lgamma(k + 1) for k in range(2**12)])


class Bridge(NamedTuple):
    """The rows are a, b and r, and the symbols are in the `order` of rising variance."""

    order: Ints
    nodes: Floats  # (K, 3, nodes): whole numbers
    widths: Floats  # how many numbers each node stands for
    sizes: Ints  # (K, 3): the nodes that have any mass
    laws: Floats  # (K, 3, R, nodes): given r's node, which for r itself is the first
    means: Floats  # (K, 3)
    due: Floats  # (K, 3): the mean totals of this symbol and the later ones
    leans: Floats  # (K, 3, 3): from the totals' excess over those, to each row's slope
    pulls: Floats  # (K, 3): and from r's excess over its node

    @classmethod
    @np.errstate(all="ignore")
    def of(cls, tilt: Tilt) -> "Bridge":
        K, N = tilt.sources.shape[1], max(x.shape[1] for x in tilt.nodes)
        whole = [np.floor(x + 0.5) for x in tilt.nodes]
        gaps = [np.diff(x, prepend=x[:, :1] - 1, append=x[:, -1:] + 1) for x in whole]
        grids = [(x, (h[:, 1:] + h[:, :-1]) / 2) for x, h in zip(whole, gaps, strict=True)]
        grids = [
            (x, w * (x <= n + 0.5)) for (x, w), n in zip(grids, tilt.sources.sum(1), strict=True)
        ]
        found = Tilt.on(tilt.gain, tilt.sources, tilt.slopes, grids).moments()
        nodes, widths, laws = np.zeros((K, 3, N)), np.ones((K, 3, N)), np.zeros((K, 3, N, N))
        for row, ((x, w), law) in enumerate(zip(grids, found.laws, strict=True)):
            law = law.reshape(K, -1, size := x.shape[1])
            nodes[:, row, :size], widths[:, row, :size], laws[:, row, : law.shape[1], :size] = (
                x,
                w,
                law,
            )
        sizes = N - (laws.max(2)[..., ::-1] > 1e-9).argmax(2)

        V, order = (
            found.covariances[:, :3, :3],
            np.argsort(found.covariances[:, :2, :2].trace(0, 1, 2)),
        )
        V, means = V[order], found.means[order, :3]
        leans = np.linalg.inv(V[::-1].cumsum(0)[::-1] + 0.05 * np.eye(3))
        with_r = V[:, 2] / (V[:, 2, 2:] + 1e-12)
        leans[:, 2] = np.einsum("yi,yij->yj", with_r, leans)
        pulls = with_r / (np.einsum("yii->yi", V) - with_r * V[:, 2] + 1e-3) * [1, 1, 0]
        due = means[::-1].cumsum(0)[::-1].copy()
        nodes, widths, sizes, laws = nodes[order], widths[order], sizes[order], laws[order]
        return cls(order, nodes, widths, sizes, laws, means, due, leans, pulls)

    def draw(
        self, family: "Proposals", trials: int, rng: np.random.Generator
    ) -> tuple[Ints, Floats]:
        counts, logs = np.zeros((trials, 3, len(self.order)), np.int64), np.empty(trials)
        _walk(self, family.lengths, rng, True, counts, logs)
        sound = (counts[:, :, self.order[-1]] >= 0).all(1)
        return counts[sound], logs[sound]

    def log_density(self, family: "Proposals", counts: Ints) -> Floats:
        logs = np.empty(len(counts))
        _walk(
            self,
            family.lengths,
            np.random.default_rng(0),
            False,
            np.ascontiguousarray(counts),
            logs,
        )
        return logs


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
    u, above = u * width - 1, 2 * width - below
    if u >= (below - 1) / 2:
        return node + _within(above, (2 * u - below + 1) / (above - 1))
    return node - _within(below, 2 * u / (below - 1)) if u >= 0 else node


@compiled
def _walk(
    bridge: Bridge, totals: Floats, rng: np.random.Generator, drawing: bool, counts: Ints,
    logs: Floats,
) -> None:  # fmt: skip
    """Find the counts' log-densities, as `Component` has them. First draw them, if asked."""
    order, nodes, widths, sizes, laws, means, due, leans, pulls = bridge
    K, masses, left, excess = len(order), np.zeros(nodes.shape[2] + 1), np.empty(3), np.empty(3)
    orders = lgamma(totals[0] + 1) + lgamma(totals[1] + 1) + lgamma(totals[2] + 1)
    for trial in range(len(counts)):
        left[:], chance, log_chance = totals, 1.0, -orders
        for y in range(K - 1):
            for row in range(3):
                excess[row] = left[row] - due[y, row]
            given, off = 0, 0.0
            for turn in range(3):
                row = (turn + 2) % 3  # r comes first
                lean, size, mass = off * pulls[y, row], sizes[y, row], 0.0
                for other in range(3):
                    lean += leans[y, row, other] * excess[other]
                for k in range(size):
                    z = min(max(lean * (nodes[y, row, k] - means[y, row]), -4.0), 3.0) / 8 + 1
                    masses[k] = laws[y, row, given, k] * z**8  # nearly exp, and far quicker
                    mass += masses[k]
                k, x = 0, float(counts[trial, row, order[y]])
                if drawing:
                    u = rng.random() * mass
                    while k < size - 1 and u >= masses[k]:
                        u, k = u - masses[k], k + 1
                    below = _gap_below(nodes, y, row, k)
                    x = _spread(nodes[y, row, k], below, widths[y, row, k], u / masses[k])
                    counts[trial, row, order[y]], k = x, max(k - 1, 0)
                while k < size - 1 and x >= nodes[y, row, k + 1]:
                    k += 1
                past, density = x - nodes[y, row, k], masses[k] / widths[y, row, k]
                if past:
                    after = masses[k + 1] / widths[y, row, k + 1] if k < size - 1 else 0.0
                    gap = 2 * widths[y, row, k] - _gap_below(nodes, y, row, k)
                    density = max(density + (after - density) * past / gap, 0.0) * (past > 0)
                chance *= density / mass
                log_chance += _LOG_FACTORIAL[int(x)] if x < len(_LOG_FACTORIAL) else lgamma(x + 1)
                left[row] -= x
                if row == 2:
                    given, off = k, past
            if chance < 1e-200:
                chance, log_chance = 1.0, log_chance + np.log(chance)
        for row in range(3):
            counts[trial, row, order[K - 1]] = left[row]
            log_chance += lgamma(max(left[row], 0) + 1)
        logs[trial] = log_chance + np.log(chance)
