"""A law on the real line."""

from functools import cached_property
from typing import Any

import numpy as np

from ..core.arrays import Floats
from ..core.laws import is_distribution
from ..core.roots import bisect


class LineLaw:
    """A law of `scipy.stats`, of its older or its newer kind."""

    def __init__(self, name: str, law: Any) -> None:
        if not is_distribution(law):
            raise ValueError(f"{name} is {law!r:.60}; give a law such as scipy.stats.norm(0, 1)")
        methods = ("sf", "ppf", "isf") if hasattr(law, "ppf") else ("ccdf", "icdf", "iccdf")
        try:
            self.sf, self.ppf, self.isf = (getattr(law, method) for method in methods)
            self.median = self.ppf(0.5)
        except (AttributeError, TypeError):
            raise ValueError(
                f"{name} must be a law of one variable, with its parameters, such as gamma(2)"
            ) from None
        if np.ndim(self.median) or np.isnan(self.median):
            raise ValueError(f"{name} is not one valid law; check its parameters")
        self.cdf = law.cdf
        kinds = type(getattr(law, "dist", law)).__mro__
        self.discrete = any("discrete" in kind.__name__.lower() for kind in kinds)
        self._log_density = law.logpmf if self.discrete else law.logpdf
        self.support = tuple(map(float, law.support()))
        self.offset = float(self.median % 1)  # of a discrete law's values from the whole numbers

    @cached_property
    def _underflows(self) -> list[tuple[float, float, float]]:
        """Where an unbounded tail's density is about to underflow: x, its log, and that's slope."""
        found = []
        for sign, end in zip((-1, 1), self.support, strict=True):
            far = self.median + sign * 1e100
            if self.discrete or np.isfinite(end) or self._log_density(far) > -np.inf:
                continue

            def is_normal(log_distance: float, sign: int = sign) -> bool:
                return bool(self._log_density(self.median + sign * np.exp(log_distance)) > -600)

            distance = np.exp(bisect(is_normal, -230.0, 230.0, 30))
            x = self.median + sign * distance * np.array([0.99, 1])
            logs = self._log_density(x)
            if self._log_density(self.median + 2 * sign * distance) == -np.inf:
                found.append((x[1], logs[1], np.diff(logs)[0] / np.diff(x)[0]))
        return found

    def log_density(self, x: Floats) -> Floats:
        """SciPy takes the log of some densities after they underflow. Those go on straight."""
        logs = np.array(self._log_density(x), float)
        for start, log, slope in self._underflows:
            is_lost = ~(logs > -700) & ((x - start) * slope < 0)
            logs[is_lost] = log + slope * (x[is_lost] - start)
        return logs

    def landmarks(self, count: int) -> Floats:
        """Points that thin out in the tails. For a discrete law, each comes with the one below."""
        if self.discrete and np.isinf(self.isf(0)):
            # SciPy may add up every term to reach a far quantile, so these go by the quartiles.
            spread = self.ppf(0.75) - self.ppf(0.25) + 1
            offsets = np.rint(spread * np.sinh(np.linspace(0, np.arcsinh(1000), count)))
            points = self.median + np.append(-offsets, offsets)
        else:
            z = np.linspace(0, 6.5, count)
            tails = np.append(0, np.exp(-z * (0.8 + z / 2)) / 2)  # about those of a normal law
            points = np.append(self.ppf(tails), self.isf(tails))
        points = np.append(points, points - 1) if self.discrete else points
        return np.unique(points[np.isfinite(points)])

    def masses(self, cuts: Floats) -> Floats:
        """Those of the slices, each from its nearer tail so that it keeps its digits."""
        below = np.r_[0, self.cdf(cuts), 1]
        above = np.r_[1, self.sf(cuts), 0]
        if np.abs(below - 0.5).max() > 0.5 + 1e-6:
            raise ValueError(
                "a law's cdf leaves [0, 1], as that of a law on a circle does; give laws on the "
                "line, such as vonmises_line"
            )
        return np.maximum(np.where(below[1:] < 0.5, np.diff(below), -np.diff(above)), 0)
