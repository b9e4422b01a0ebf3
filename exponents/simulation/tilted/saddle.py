"""The saddlepoint of a pairwise error: the tilt under which the score difference has its margin
as its mean, and each row has its length. Newton's method needs a start, which is found here."""

from functools import partial

import numpy as np

from ...core.arrays import Floats, Ints
from ...procedures.hints.pairwise import ALL_SYMBOLS, PairwiseError, SymbolScores
from ...procedures.hints.stratum import Stratum
from .grid import HALF_WIDTH, NODES
from .tilt import REST, TOTALS_AND_DIFFERENCE, A, B, Tilt

_MOST_TABULATED = 5 * 10**6  # symbols × nodes × nodes: 40 MB an array

_CAP = 1.3
"""Times the spike's score at the centre. At 1 the weights' second moment is half as large again."""


def straying_row(stratum: Stratum, pairwise: PairwiseError) -> int:
    """Which of a and b can stray in any direction."""
    return B if pairwise.place_of_b in stratum.straying else A


def _gradient(pairwise: PairwiseError, counts: Floats) -> Floats:
    """Of the score difference, by each of the counts (3, K), in central differences."""
    steps = 1e-5 * counts + 1e-200  # about the cube root of the rounding error
    gradient = np.empty(counts.shape)
    for row, move in enumerate(np.eye(3)[..., None] * steps):
        rise = pairwise.differences(*counts + move) - pairwise.differences(*np.abs(counts - move))
        gradient[row] = rise / (2 * steps[row])
    return gradient


def _from_the_centre(stratum: Stratum, pairwise: PairwiseError, sources: Floats) -> Tilt | None:
    """Start from the tilt whose mode is the stratum's centre.

    By Stirling's formula, the mode x of a tilt has log(x/source) = s_row + θ·∂Δ/∂x, where θ is the
    slope of both scores. So θ and the rows' slopes come from a regression, weighted by x.
    """
    costs = stratum.costs(stratum.centres[0])
    if costs.sum() in (0, np.inf):  # the laws are equal, or the test cannot err
        return None
    centre = pairwise.a_b_and_rest(stratum.lengths[:, None] * stratum.centres[0])
    log_ratios = np.where(centre > 0, np.log(centre / sources), 0)
    gradient = _gradient(pairwise, centre)

    def row_means(values: Floats) -> Floats:
        return (centre * values).sum(1, keepdims=True) / centre.sum(1, keepdims=True)

    regressor = gradient - row_means(gradient)
    theta = (centre * regressor * log_ratios).sum() / (centre * regressor**2).sum()

    # At the slope θ the straying row has the dispersion 1/(1 − θ), so a usual draw of it costs
    # K/(2(1 − θ)) nats. The large deviations take no account of that. So θ is capped where this
    # equals the row's cost at the centre plus 0.65·K, a little over the K/2 of an untilted row.
    # A score that is linear in the counts has θ = ½ and no such dispersion, and is left alone.
    K = np.count_nonzero(sources.any(0))
    if theta > 0.55:
        theta = min(theta, 1 - K / (2 * costs[stratum.straying].sum() + 1.3 * K))

    dispersions = np.full((3, 1), 1.5)  # for the first grids only, which `solved` lays anew
    dispersions[straying_row(stratum, pairwise)] = 1 / (1 - theta)
    slopes = np.append(row_means(log_ratios - theta * gradient), [theta, theta])
    start = Tilt.about(pairwise.score, sources, slopes, centre, np.sqrt(centre * dispersions))
    return start.solved(TOTALS_AND_DIFFERENCE)


def _capped(
    score: SymbolScores, cap: float, x: Floats, r: Floats, symbols: Ints | slice = ALL_SYMBOLS
) -> Floats:
    return np.minimum(score(x, r, symbols), cap)


def _with_spikes(stratum: Stratum, pairwise: PairwiseError, sources: Floats) -> Tilt | None:
    """A score that outgrows the cost has no tilt, which would drive one count to its very end.

    So each symbol's score is capped, a little above what an error needs. The tilt then gives each
    symbol its chance of a spike of that size. If none has one, the last count does.
    """
    centre = pairwise.a_b_and_rest(stratum.lengths[:, None] * stratum.centres[0])
    cap = _CAP * pairwise.score(centre[B], centre[REST]).max()
    deviations = np.sqrt(1.5 * centre + 0.5)
    centre[B] = sources[B]
    farthest = np.sqrt(2 * stratum.least_cost)  # in deviations
    deviations[B] = (1 + farthest / HALF_WIDTH) * np.sqrt(sources[B] + 1)
    score = partial(_capped, pairwise.score, cap)
    start = Tilt.about(score, sources, np.array([0, 0, 0, 0.3, 0.3]), centre, deviations)
    return start.solved(TOTALS_AND_DIFFERENCE, regrid=False)


def _towards_mu(pairwise: PairwiseError, sources: Floats) -> Tilt | None:
    """With no outlier and μ known, the rows have one direction to go, and the grids follow them.

    If that ends on a face of the simplex they cannot, so a and b then get grids over all counts.
    """
    untilted = np.zeros(5)
    deviations = np.sqrt(sources)
    start = Tilt.about(pairwise.score, sources, untilted, sources, deviations)
    if tilt := start.solved(TOTALS_AND_DIFFERENCE, pairwise.margin):
        return tilt
    deviations[:REST] = sources[:REST].sum(1, keepdims=True)
    start = Tilt.about(pairwise.score, sources, untilted, sources, deviations, 3 * NODES)
    return start.solved(TOTALS_AND_DIFFERENCE, pairwise.margin, regrid=False)


def _in_any_direction(pairwise: PairwiseError, sources: Floats) -> Tilt | None:
    """With no outlier and μ unknown, one symbol of b may make up the whole margin.

    A count that is z deviations out scores z²/2. So the grids are laid once, to reach a margin and
    a third. The other rows give way by b's share of the samples, and must be finely resolved.
    """
    totals = sources.sum(1)
    K = sources.shape[1]
    margin = max(pairwise.margin, 1)
    shares = np.full(3, totals[B] / totals[REST])
    shares[B] = 1
    farthest = np.sqrt(2 * 1.3 * margin * shares)
    deviations = (1 + farthest[:, None] / HALF_WIDTH) * np.sqrt(sources + 1)
    nodes = min(NODES + 3 * farthest[REST], np.sqrt(_MOST_TABULATED / K))

    theta = 1 - K / (2 * margin + 2 * K)  # b's mean score K/(2(1 − θ)) is then the margin and K
    slopes = np.array([0, 0, 0, theta, theta])
    start = Tilt.about(pairwise.score, sources, slopes, sources, deviations, int(max(nodes, NODES)))
    return start.solved(TOTALS_AND_DIFFERENCE, pairwise.margin, regrid=False)


@np.errstate(all="ignore")
def saddle(stratum: Stratum, pairwise: PairwiseError) -> Tilt | None:
    """None if there is no such tilt, as when the counts are too few or the errors lie at an
    edge."""
    sources = pairwise.a_b_and_rest(stratum.lengths[:, None] * stratum.sources)
    if pairwise.has_spikes:
        return _with_spikes(stratum, pairwise, sources)
    if stratum.hypothesis.has_outliers:
        return _from_the_centre(stratum, pairwise, sources)
    if pairwise.known_mu is not None:
        return _towards_mu(pairwise, sources)
    return _in_any_direction(pairwise, sources)
