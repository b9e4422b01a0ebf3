"""The GL test on transitions: the i.i.d. test on what follows each state, summed over them."""

import numpy as np

from ..core.arrays import Floats, Ints

_DEALT_COUNTS = 5 * 10**6  # for the null law of the scores
_DEALS = 40, 1000  # the fewest and the most


def _log_likelihood(counts: Ints) -> Floats:
    """Of the chain that fits them best, on the last two axes: Σ N(x, y)·log(N(x, y)/N(x))."""

    def sum_n_log_n(N: Ints) -> Floats:
        return np.einsum("...i,...i->...", N, np.log(np.maximum(N, 1)))

    flat = counts.reshape(*counts.shape[:-2], counts.shape[-1] ** 2)
    return sum_n_log_n(flat) - sum_n_log_n(np.einsum("...xy->...x", counts))


def _gains(rows: Ints, totals: Ints) -> Floats:
    return _log_likelihood(rows) + _log_likelihood(totals - rows) - _log_likelihood(totals)


def transition_scores(tables: Ints) -> Floats:
    """From counts (…, M, K, K) to the log-likelihood gained by giving a row its own chain."""
    return _gains(tables, np.einsum("...jxy->...xy", tables)[..., None, :, :])


def _null_moments(counts: Ints) -> tuple[Floats, Floats]:
    """Each score's mean and variance, if each state's successors were dealt out at random."""
    from ..core.hypergeometric import hypergeometric

    rng = np.random.default_rng(0)
    totals = counts.sum(0)
    visits = counts.sum(2)
    deals = int(np.clip(_DEALT_COUNTS / counts.size, *_DEALS))
    at_once = max(_DEALT_COUNTS // counts.size, 1)
    scores = []
    for done in range(0, deals, at_once):
        shape = (min(at_once, deals - done), *counts.shape)
        urns = np.broadcast_to(totals, shape).reshape(-1, len(totals))
        dealt = hypergeometric(urns, np.broadcast_to(visits, shape[:-1]).ravel(), rng)
        scores.append(_gains(dealt.reshape(shape), totals))
    means = np.concatenate(scores).mean(0) + 1e-9
    # One ratio of variance to mean serves for all the rows, since each has few deals.
    return means, means * (np.concatenate(scores).var(0, ddof=1).sum() / means.sum() + 1e-9)


def transition_p_values(counts: Ints, dispersion: float | None) -> tuple[float, float, int, float]:
    """Of "no outlier": allowing for typical rows that vary, and if they do not. Then the row whose
    evidence they weigh, and the dispersion of the others.

    A score is taken for a scaled χ² with its null mean and variance, and the least p-value is
    multiplied by M. Against a dispersion that is estimated, χ² becomes Fisher's F.
    """
    from scipy.special import chdtrc, fdtrc

    M = len(counts)
    means, variances = _null_moments(counts)
    freedoms = 2 * means**2 / variances
    ratios = np.maximum(transition_scores(counts), 0) / means
    tails = chdtrc(freedoms, freedoms * ratios)
    suspect = int(np.lexsort((-ratios, tails))[0])
    freedom = freedoms[suspect]
    iid = min(M * tails[suspect], 1.0)
    if dispersion is not None:
        p = chdtrc(freedom, freedom * ratios[suspect] / dispersion)
        return min(M * p, 1.0), iid, suspect, dispersion

    others = np.delete(counts, suspect, axis=0)
    means, variances = _null_moments(others)
    dispersion = max(transition_scores(others).sum() / means.sum(), 0.0)
    others_freedom = (2 * means**2 / variances).sum() * (M - 2) / (M - 1)
    p = fdtrc(freedom, others_freedom, ratios[suspect] / (dispersion + 1e-9))
    return max(min(M * p, 1.0), iid), iid, suspect, dispersion
