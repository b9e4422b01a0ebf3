"""How far the tilted sums are from normal, which is what the saddlepoint takes them to be."""

import numpy as np

from ...core.arrays import total
from .tilt import REST, SCORE_A, SCORE_B, TOTALS_AND_DIFFERENCE, Tilt

# Within these limits, the saddlepoint has the accuracy in docs/measurements.md.
_MOST_NON_NORMALITY = 0.3  # on up to 10 symbols; with more, each one's faults count for less
_LEAST_SKEWNESS_FACTOR = 0.75
_FEW_SYMBOLS = 5  # so few do not average out the skewness of a rare symbol,
_RARE = 40  # which is one that a row expects fewer than this/K times


def skewness_factor(saddle: Tilt, row: int) -> float:
    """The exact chance over the normal one, in a model that has the saddle's variances.

    Under the tilt, P(error) is exp(−w²/2)·E[exp(−θΔ); Δ ≥ 0], and by Parseval's theorem that mean
    is ∫ Re φ(t)/(θ + it) dt/π over t > 0, where φ is Δ's characteristic function.

    The straying `row` has a dispersion d, so its score is d/2 times a noncentral χ² variable. With
    few symbols that is far from normal. One of its K degrees of freedom is the total, which is in
    fact held still. What else Δ holds is taken as normal.
    """
    covariance = saddle.moments.covariances.sum(0)
    totals = slice(SCORE_A)
    explained = covariance[:, totals] @ np.linalg.solve(
        covariance[totals, totals], covariance[totals]
    )
    given_totals = covariance - explained
    difference = TOTALS_AND_DIFFERENCE[-1]
    variance = difference @ given_totals @ difference
    of_the_row = min(given_totals[SCORE_A + row, SCORE_A + row], 0.999 * variance)
    normal_part = variance - of_the_row

    K = np.count_nonzero(saddle.sources[row])
    d = covariance[row, row] / saddle.totals[row]
    d = min(d, np.sqrt(2 * of_the_row / K))  # the central part's variance is K·v²/2
    noncentral_part = of_the_row - K * d**2 / 2

    # The normal part makes φ negligible from 6/√variance on. The nodes crowd where φ is large.
    t = 6 / np.sqrt(normal_part) * np.linspace(0, 1, 3000) ** 2
    log_phi = -(K - 1) / 2 * np.log(1 - 1j * d * t) - 0.5j * K * d * t
    log_phi -= t**2 / 2 * (noncentral_part / (1 - 1j * d * t) + normal_part)
    log_phi_if_normal = -(t**2) / 2 * variance
    integrands = np.exp([log_phi, log_phi_if_normal]) / (abs(saddle.slopes[SCORE_B]) + 1j * t)
    exact, normal = np.trapezoid(integrands.real, t)
    return exact / normal


def is_nearly_normal(saddle: Tilt, row: int) -> bool:
    """Judge by the standardised third and fourth cumulants of the straying row's total.

    They are large if a few symbols have a second mode, as at a face of the simplex.
    """
    nodes = saddle.grids[row].nodes
    law = saddle.moments.marginals[row]
    K = len(nodes)
    if K <= _FEW_SYMBOLS and saddle.sources[:REST].min() < _RARE / K:
        return False
    moves = nodes - total(law * nodes)[:, None]
    second, third, fourth = (total(law * moves**power) for power in (2, 3, 4))
    skewness = np.abs(third).sum() / second.sum() ** 1.5
    kurtosis = np.abs(fourth - 3 * second**2).sum() / second.sum() ** 2
    if not skewness + kurtosis < _MOST_NON_NORMALITY * max(K / 10, 1):
        return False
    return skewness_factor(saddle, row) > _LEAST_SKEWNESS_FACTOR
