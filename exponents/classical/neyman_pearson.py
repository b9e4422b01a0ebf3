"""The best test between two known laws, at a finite length."""

from __future__ import annotations

from dataclasses import dataclass, field
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Floats, Shaped, shaped
from ..core.laws import as_pair, batch_shape, one_law
from ..core.method_of_types import every_type, merged
from ..core.model import as_integers
from ..core.probability import Probability


@dataclass(frozen=True, eq=False, repr=False)
class NeymanPearson(Probability):
    """β, the least chance of accepting p when q holds.

    Attributes
    ----------
    log_stein
        Stein's −nD(p‖q), which has the right slope.
    log_strassen
        Strassen's −nD + √(nV)·Q⁻¹(level) − ½ log n, which is off by a constant. V is the variance
        of log(p/q) under p.
    """

    log_stein: Shaped = field(kw_only=True)
    log_strassen: Shaped = field(kw_only=True)


def _log_beta(p: Floats, ratios: Floats, n: int, level: float) -> float:
    """Reject the types of least likelihood ratio, and a share of the last, up to the level."""
    counts, log_p = every_type(p, n)
    is_possible = np.isfinite(ratios)  # under q
    log_ratios = counts[:, is_possible] @ ratios[is_possible]
    log_ratios[counts[:, ~is_possible].any(1)] = np.inf
    order = np.argsort(log_ratios)
    log_p = log_p[order]
    log_q = log_p - log_ratios[order]
    rejected = np.logaddexp.accumulate(log_p)
    last = min(int(rejected.searchsorted(np.log(level), "right")), len(log_p) - 1)
    left = level - np.exp(rejected[last - 1]) if last else level
    log_q[last] += np.log1p(-min(left / np.exp(log_p[last]), 1) if left > 0 else 0.0)
    return np.logaddexp.reduce(log_q[last:])


@np.errstate(all="ignore")
def neyman_pearson(p: ArrayLike, q: ArrayLike, n: ArrayLike, level: ArrayLike) -> NeymanPearson:
    """The least chance of accepting p when q holds, if a true p is rejected with chance `level`.

    It is an exact sum over the types, for the likelihood ratio test, randomised at its threshold.

    Parameters
    ----------
    p, q
        One finite law each.
    n, level
        The length of the sample, and a number between 0 and 1. They broadcast.

    Returns
    -------
    NeymanPearson
        A `Probability`, with Stein's and Strassen's approximations of its logarithm.

    References
    ----------
    V. Strassen, "Asymptotische Abschätzungen in Shannons Informationstheorie", Transactions of the
    Third Prague Conference on Information Theory, 1962.

    Examples
    --------
    >>> beta = neyman_pearson([0.7, 0.3], [0.3, 0.7], n=100, level=0.05)
    >>> print(f"{beta.log_value:.2f} {beta.log_strassen:.2f} {beta.log_stein:.2f}")
    -24.98 -23.42 -33.89
    """
    p, q = as_pair(("p", "q"), p, q)
    p = one_law("p", p)
    q = one_law("q", q)
    lengths = as_integers("n", n, 1, 10**9)
    levels = np.asarray(level, float)
    if not (levels.size and lengths.size and ((levels > 0) & (levels < 1)).all()):
        raise ValueError(f"level is {level!r:.60}; give a probability between 0 and 1")
    shape = batch_shape(n=lengths.shape, level=levels.shape)

    # What p cannot show is rejected for nothing. Ratios that are equal but for rounding are merged.
    exact = np.log(p[p > 0] / q[p > 0])
    p, (rounded,) = merged(p[p > 0], exact.round(13)[None])
    divergence = p @ rounded
    variance = p @ (rounded - divergence) ** 2 if divergence < np.inf else 0.0
    found = []
    for length, epsilon in np.broadcast(lengths, levels):
        stein = -length * divergence
        strassen = stein - np.sqrt(length * variance) * NormalDist().inv_cdf(epsilon)
        beta = Probability(_log_beta(p, rounded, int(length), epsilon))
        found.append((beta, stein, strassen - np.log(length) / 2))
    betas, *lines = zip(*found, strict=True)
    log_stein, log_strassen = (shaped(np.array(line), shape) for line in lines)
    return NeymanPearson.gathered(betas, shape, log_stein=log_stein, log_strassen=log_strassen)
