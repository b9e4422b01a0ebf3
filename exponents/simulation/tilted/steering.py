"""The tables by which a walk through the symbols is steered.

Independent draws from a tilt would miss the rows' totals, and scatter about the score difference
that an error needs. So before each symbol the walk looks at what is still due. If that exceeds the
later symbols' mean by e, and they have the covariance V, then further slopes V⁻¹e close the gap
on average. In the normal limit this draws exactly from the tilt given those four sums.
"""

from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats, Ints, total
from .tilt import REST, TOTALS_AND_DIFFERENCE, A, B, Tilt

DIFFERENCE = 3
"""The place of Δ among the four steered sums, after the three totals."""

# Leeway is a variance added to V, which softens the last few symbols' steering. The totals must be
# met. But Δ only has to come near, since the last count is drawn from beyond the edge of the
# errors. These three are tuning: see docs/sampling.md.
_LEEWAY_OF_TOTALS = 0.05
_LEEWAY_OF_DIFFERENCE = 2.0
_LEEWAY_PER_VARIANCE = 0.1  # more for Δ, as a share of its variance given the totals

_NEGLIGIBLE = 1e-9  # a node of less mass is never drawn; the defensive urn covers it


class Steering(NamedTuple):
    """The symbols are in the `order` of the walk. An axis of 3 has the rows a, b and r.

    An axis R has r's nodes, on which the laws of a and b depend. For r itself only its first entry
    is used.
    """

    order: Ints  # the rare symbols come first, so that the common ones can make up for them
    nodes: Floats  # (K, 3, nodes): integers
    widths: Floats  # how many counts each node stands for
    laws: Floats  # (K, 3, R, nodes)
    supports: Ints  # (K, 3, R, 2): the first node that has any mass, and the one after the last
    scores: Floats  # like `laws`: what a node adds to Δ, which for r is the mean that a and b add
    means: Floats  # (K, 3, R, 2): of the count, and of that score
    expected: Floats  # (K, 4): the mean totals and Δ, of this symbol and the later ones
    feedback: Floats  # (K, 4, 4): V⁻¹, from the excess to the further slopes
    offset_slopes: Floats  # (K, 3): a further slope, for each count by which r is past its node


def _tabulated(tilt: Tilt) -> tuple[Floats, Floats, Floats, Floats]:
    """The nodes, widths, laws and scores of the three rows, padded to one size."""
    a, b, r = tilt.moments.laws
    mean_given_r = total(a * tilt.scores[A]) + total(b * tilt.scores[B])
    rows = (a, tilt.scores[A]), (b, tilt.scores[B]), (r[:, None], mean_given_r[:, None])

    K = len(r)
    most = max(grid.nodes.shape[1] for grid in tilt.grids)
    nodes = np.zeros((K, 3, most))
    widths = np.ones((K, 3, most))
    laws, scores = np.zeros((2, K, 3, most, most))
    for row, (law, score) in enumerate(rows):
        _, R, size = law.shape
        nodes[:, row, :size], widths[:, row, :size] = tilt.grids[row]
        laws[:, row, :R, :size] = law
        scores[:, row, :R, :size] = score
    return nodes, widths, laws, scores


def _from_here_on(terms: Floats) -> Floats:
    return terms[::-1].cumsum(0)[::-1].copy()


def _feedback(covariances: Floats) -> tuple[Floats, Floats]:
    """`feedback` and `offset_slopes`, from each symbol's covariance of the four sums."""
    later = _from_here_on(covariances)
    variance_given_totals = 1 / np.linalg.pinv(later[0])[DIFFERENCE, DIFFERENCE]
    leeway = np.full(4, _LEEWAY_OF_TOTALS)
    leeway[DIFFERENCE] = _LEEWAY_OF_DIFFERENCE + _LEEWAY_PER_VARIANCE * variance_given_totals
    feedback: Floats = np.linalg.inv(later + np.diag(leeway)).astype(float)

    # r is drawn first, from its marginal law. So it also feels the slopes of a and b, through
    # their regression on it.
    with_r = covariances[:, REST, :DIFFERENCE]
    regression = with_r / (with_r[:, REST, None] + 1e-12)
    feedback[:, REST] = np.einsum("yi,yij->yj", regression, feedback[:, :DIFFERENCE])

    # A slope moves a mean by the variance times itself.
    variances_given_r = np.einsum("yii->yi", covariances)[:, :DIFFERENCE] - regression * with_r
    offset_slopes = regression / (variances_given_r + 1e-3)
    offset_slopes[:, REST] = 0
    return feedback, offset_slopes


@np.errstate(all="ignore")
def steering_for(tilt: Tilt) -> Steering:
    grids = [grid.rounded(means) for grid, means in zip(tilt.grids, tilt.sources, strict=True)]
    tilt = Tilt.on(tilt.score, tilt.sources, tilt.slopes, grids)
    moments = tilt.moments
    order = np.argsort(moments.means[:, A] + moments.means[:, B])

    nodes, widths, laws, scores = (table[order] for table in _tabulated(tilt))
    has_mass = laws > _NEGLIGIBLE
    ends = has_mass.shape[3] - has_mass[..., ::-1].argmax(3)
    supports = np.stack([has_mass.argmax(3), ends], 3)
    means = np.stack([total(laws * nodes[:, :, None]), total(laws * scores)], 3)

    basis = TOTALS_AND_DIFFERENCE
    expected = _from_here_on(moments.means[order] @ basis.T)
    feedback = _feedback(basis @ moments.covariances[order] @ basis.T)
    return Steering(order, nodes, widths, laws, supports, scores, means, expected, *feedback)
