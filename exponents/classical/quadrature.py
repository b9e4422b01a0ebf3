"""The cumulant function of a law on the line, by adaptive quadrature in the log domain.

The line is cut into panels, out to ±10¹⁰⁰. A panel is halved while two rules of quadrature
disagree on it. A discrete law is a density that is constant from each of its values to the next.
"""

from collections.abc import Callable, Sequence

import numpy as np

from ..core.arrays import Bools, Floats
from .cumulants import Moments
from .line import LineLaw


def _rules() -> Floats:
    """The nodes and weights of Gauss's rule at 12 points, and then of Lobatto's at 7.

    The second reaches nearly to a panel's ends, so no jump can hide from both.
    """
    legendre = np.polynomial.Legendre.basis(6)
    nodes = np.r_[-1, legendre.deriv().roots(), 1]
    lobatto = nodes * (1 - 1e-13), 2 / (42 * legendre(nodes) ** 2)
    return np.hstack([np.polynomial.legendre.leggauss(_FINE), lobatto])


_FINE = 12
_NODES, _WEIGHTS = _rules()
_TOLERANCE = 1e-11  # of each panel, relative to the whole
_MOST_PANELS = 30_000
_DIVERGES = 1e-4  # the share of an integral in the outermost panel that means it is infinite

Logs = Callable[[Floats], tuple[Floats, Floats]]
"""From points to the log of a density there, and f."""


def _edges(laws: Sequence[LineLaw]) -> Floats:
    landmarks = np.unique(np.concatenate([law.landmarks(60) for law in laws]))
    reach = (np.ptp(landmarks) or 1) * 4.0 ** np.arange(-2, 166)
    between = np.linspace(landmarks[0], landmarks[-1], 9)
    edges = np.concatenate([landmarks, between, landmarks[0] - reach, landmarks[-1] + reach])
    if laws[0].discrete:
        edges = laws[0].offset + np.floor(np.append(edges, landmarks + 1) - laws[0].offset)
    return np.unique(edges)


class Integral:
    """Λ(θ) = log ∫ density·exp(θ·f). The `laws` say where its mass may lie."""

    def __init__(self, logs: Logs, laws: Sequence[LineLaw]) -> None:
        self._logs = logs
        self._law = laws[0]
        self._support = max(law.support[0] for law in laws), min(law.support[1] for law in laws)
        edges = _edges(laws)
        self._ends = np.column_stack([edges[:-1], edges[1:]])
        self._log_weights, self._f = self._evaluated(self._ends)
        quartiles = self._logs(np.array([laws[0].ppf(0.25), laws[0].median, laws[0].ppf(0.75)]))[1]
        spread = np.ptp(np.nan_to_num(quartiles, posinf=0, neginf=0))
        self.unit_tilt = 1 / (spread or 1)

    def _evaluated(self, ends: Floats) -> tuple[Floats, Floats]:
        half_widths = np.diff(ends) / 2
        x = ends[:, :1] + half_widths * (1 + _NODES)
        if self._law.discrete:
            x = self._law.offset + np.floor(x - self._law.offset)
        logs, f = (np.reshape(part, x.shape) for part in self._logs(x.ravel()))
        counts = np.isfinite(logs) & np.isfinite(f)
        return np.where(counts, logs + np.log(half_widths * _WEIGHTS), -np.inf), np.where(
            counts, f, 0
        )

    def _halve(self, is_rough: Bools) -> bool:
        """These panels, and their neighbours, where a narrow peak may hide. False if none can."""
        is_rough = np.convolve(is_rough, [1, 1, 1], "same") > 0
        low, high = self._ends.T
        middles = (low + high) / 2
        if self._law.discrete:
            middles = low + np.floor(middles - low)
        is_rough &= (low < middles) & (middles < high)
        if not is_rough.any() or len(low) > _MOST_PANELS:
            return False
        halves = np.column_stack([low, middles, middles, high])[is_rough].reshape(-1, 2)
        parts = zip(
            (self._ends, self._log_weights, self._f),
            (halves, *self._evaluated(halves)),
            strict=True,
        )
        ends, log_weights, f = (np.concatenate([old[~is_rough], new]) for old, new in parts)
        order = np.argsort(ends[:, 0])
        self._ends = ends[order]
        self._log_weights = log_weights[order]
        self._f = f[order]
        return True

    def _diverges(self, masses: Floats) -> Bools:
        """Below and above: whether the panels' mass has not died out, on an unbounded side."""
        first, last = np.flatnonzero(np.isfinite(self._log_weights).any(1))[[0, -1]]
        outermost = np.array([masses[: first + 2].sum(), masses[max(last - 1, 0) :].sum()])
        return np.isinf(self._support) & (outermost > _DIVERGES * masses.sum())

    def at_one(self, theta: float) -> tuple[float, float, float]:
        while True:
            logs = self._log_weights + theta * self._f
            if (top := logs.max()) == -np.inf:
                return -np.inf, 0.0, 0.0
            terms = np.exp(logs - top)
            if top == np.inf or self._diverges(terms.sum(1)).any():
                return np.inf, np.nan, np.nan
            is_rough = np.zeros(len(terms), bool)
            for part in terms, terms * np.abs(self._f):
                fine = part[:, :_FINE].sum(1)
                # Large logarithms are themselves rounded.
                tolerance = (_TOLERANCE + 1e-14 * abs(top)) * part.sum()
                is_rough |= np.abs(fine - part[:, _FINE:].sum(1)) > tolerance
            if not self._halve(is_rough):
                break
        f = self._f[:, :_FINE]
        total = terms[:, :_FINE].sum()
        shares = terms[:, :_FINE] / total
        mean = (shares * f).sum()
        rises, falls = (
            self._diverges((shares * np.maximum(sign * f, 0)).sum(1)).any() for sign in (1, -1)
        )
        mean += (np.inf if rises else 0) - (np.inf if falls else 0)
        return top + np.log(total), mean, np.nansum(shares * (f - mean) ** 2)

    def at(self, theta: Floats) -> Moments:
        log_mgf, mean, variance = np.array(list(map(self.at_one, theta.tolist()))).T
        return Moments(log_mgf, mean, variance, np.zeros((0, len(theta))))
