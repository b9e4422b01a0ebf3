"""The law of a Gaussian stretch's log-likelihood ratio, through its moment generating function.

In the typical law's whitened coordinates, let the data be N(δ, diag λ). The ratio is a non-central
χ² term from the stretch's mean, plus, if a covariance is fitted, ½(tr W − l log det(W/l) − ld)
with W a Wishart matrix. Both have closed-form moments.
"""

from functools import lru_cache

import numpy as np
from scipy.special import chdtrc, digamma, gammaln

from ..core.arrays import Floats, Ints
from ..core.probability import Probability
from ..core.sums import Sums
from .code import FITS, TILTS, TailBound, chernoff_bound
from .encoded import Fit

_TRIALS = 200_000


@lru_cache(maxsize=8)
def _errors_of_fit(d: int, k: int, samples: float) -> tuple[Floats, Floats]:
    """λ and δ² in the k coordinates that the code sees. They do not depend on the true law."""
    if samples == np.inf:
        return np.ones((1, k)), np.zeros((1, k))
    rng = np.random.default_rng(0)
    freedom = max(samples - 1, d)
    root = np.tril(rng.standard_normal((FITS, d, d)), -1)  # Bartlett's decomposition
    root[:, range(d), range(d)] = np.sqrt(rng.chisquare(freedom - np.arange(d), (FITS, d)))
    precision = np.linalg.inv(root @ root.mT / freedom)
    seen = np.linalg.solve(np.linalg.cholesky(precision[:, :k, :k]), precision[:, :k])
    variances = np.linalg.svd(seen, compute_uv=False) ** 2
    return variances, variances * rng.standard_normal((FITS, k)) ** 2 / (freedom + 1)


def _log_mgf(code: Fit, lengths: Ints, variances: Floats, shifts: Floats) -> tuple[Floats, Floats]:
    """θ, and log E exp(θ·ratio), of shape (fits, lengths, tilts)."""
    d = variances.shape[1]
    L = lengths[:, None]
    theta = TILTS / np.maximum(variances.max(1), code != Fit.MEAN)[:, None, None]
    freedom = L - (code == Fit.BOTH)
    if code != Fit.MEAN:
        steepest = (freedom - d + 1) / L
        theta = np.minimum(theta, TILTS * steepest)
    logs = drift = np.zeros(1)
    for variance, shift in zip(
        variances.T[..., None, None], shifts.T[..., None, None], strict=True
    ):
        rest = 1 - theta * variance
        logs = logs + np.log(rest)
        drift = drift + shift / rest
    if code == Fit.MEAN:
        return theta, (theta * L * drift - logs) / 2
    # For the covariance alone this is a bound: a shift can only raise det W.
    power = theta * L / 2
    gammas = sum(gammaln((freedom - i) / 2 - power) - gammaln((freedom - i) / 2) for i in range(d))
    scales = d * (np.log(L / 2) - 1) - np.log(variances).sum(1)[:, None, None]
    return theta, gammas + power * (scales + drift) - (L / 2 - power) * logs


def tail_bound(code: Fit, d: int, k: int, lengths: Ints, samples: float) -> TailBound:
    if code == Fit.MEAN and samples == np.inf:
        return lambda levels: np.log(np.maximum(chdtrc(k, 2 * np.maximum(levels, 0)), 1e-320))[None]
    return chernoff_bound(*_log_mgf(code, lengths, *_errors_of_fit(d, k, samples)))


def bartlett_tails(code: Fit, d: int, lengths: Ints) -> TailBound:
    """For a covariance: χ²_k, scaled to the ratio's exact mean, as Bartlett's correction is."""
    k = d * (d + 1) // 2 + d * (code == Fit.BOTH)
    freedom = lengths - (code == Fit.BOTH)
    mean_log_det = sum(digamma((freedom - i) / 2) + np.log(2 / lengths) for i in range(d))
    scale = k / (-lengths / 2 * mean_log_det)
    return lambda levels: np.log(chdtrc(k, scale * np.maximum(levels, 0)) + 1e-320)[None]


def tail(code: Fit, d: int, length: int, level: float, rng: np.random.Generator) -> Probability:
    """Exact for the mean. Otherwise sampled from the law tilted by Chernoff's θ."""
    if code == Fit.MEAN:
        return Probability.exactly(float(chdtrc(d, 2 * max(level, 0))))
    thetas, logs = map(np.ravel, _log_mgf(code, np.array([length]), *_errors_of_fit(d, d, np.inf)))
    best = np.argmin(logs - thetas * level)
    theta = thetas[best]
    freedom = length - (code == Fit.BOTH)
    # In Bartlett's decomposition, the diagonal gives det W, and the rest only adds to the trace.
    diagonal = rng.chisquare(freedom - np.arange(d) - theta * length, (_TRIALS, d)) / (1 - theta)
    rest = 2 * rng.standard_gamma((d * (d - 1) / 2 + d * (code == Fit.BOTH)) / 2, _TRIALS)
    ratios = (
        (diagonal - length * np.log(diagonal / length) - length).sum(1) + rest / (1 - theta)
    ) / 2
    return Sums.of_logs(_TRIALS, logs[best] - theta * ratios[ratios > level]).estimate("importance")
