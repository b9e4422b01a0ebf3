"""A stretch whose mean is shifted by s(θ), for any function s.

In whitened units its log-likelihood ratio is (l/2)(‖x̄‖² − min_θ ‖x̄ − s(θ)‖²). That is at most the
ratio of a free mean, so only the stretches whose free mean pays the price need the minimum.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import least_squares
from scipy.spatial import KDTree
from scipy.special import log_ndtr
from scipy.stats import qmc

from ..core.arrays import Floats, Ints
from ..core.probability import Probability
from ..core.sums import Sums
from . import wishart
from .code import Code, TailBound
from .encoded import Encoded, Fit

_POINTS = 4096  # of the grid from which each minimum starts
_TRIALS = 20_000


class Signal(Code):
    def __init__(
        self,
        function: Callable[[Floats], ArrayLike] | None,
        bounds: Any,
        whitener: Floats,
        samples: float,
    ) -> None:
        limits = np.array([] if bounds is None else bounds, float, ndmin=2)
        are_pairs = limits.shape[1:] == (2,) and np.isfinite(limits).all()
        if not (callable(function) and are_pairs and (limits[:, 0] < limits[:, 1]).all()):
            raise ValueError(
                "give signal, a function of a vector θ; and bounds, with a finite pair "
                "(low, high) for each entry of θ"
            )
        self._function = function
        self._whitener = whitener
        self.samples = samples
        self._low, self._high = limits.T
        unit = qmc.Sobol(len(limits), scramble=False).random(_POINTS)
        self._thetas = np.vstack([qmc.scale(unit, self._low, self._high), self._high])
        self._shifts = np.array(list(map(self._shift, self._thetas)))
        self._tree = KDTree(self._shifts)
        self._slopes: dict[int, Floats] = {}

    def _shift(self, theta: Floats) -> Floats:
        try:
            shift = np.ravel(np.asarray(self._function(theta), float))
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"signal must take θ as one array, such as {theta}, and give a vector: {error}"
            ) from error
        if len(shift) != len(self._whitener) or not np.isfinite(shift).all():
            raise ValueError(
                f"signal gave {shift!s:.60} at θ = {theta}; it must give "
                f"{len(self._whitener)} finite numbers"
            )
        return shift @ self._whitener

    @property
    def parameters(self) -> int:
        return len(self._low)

    def nearest(self, mean: Floats) -> Floats:
        """The θ whose shift is nearest to a whitened mean."""
        start = self._thetas[self._tree.query(mean)[1]]

        def misses(theta: Any) -> Floats:
            return self._shift(theta) - mean

        return least_squares(misses, start, bounds=(self._low, self._high)).x

    def _slopes_at(self, point: int) -> Floats:
        """(d, k), by differences that stay within the bounds."""
        if point not in self._slopes:
            theta = self._thetas[point]
            steps = np.copysign(1e-6 * (self._high - self._low), self._high + self._low - 2 * theta)
            moved = np.array(list(map(self._shift, theta + np.diag(steps))))
            self._slopes[point] = (moved - self._shifts[point]).T / steps
        return self._slopes[point]

    def _gains(self, means: Floats) -> Floats:
        """‖x̄‖² − min_θ ‖x̄ − s(θ)‖², by one Gauss–Newton step from the grid's nearest point."""
        distances, points = self._tree.query(means)
        slopes = np.array(list(map(self._slopes_at, np.ravel(points).tolist())))
        steps = (np.linalg.pinv(slopes) @ (means - self._shifts[points])[..., None])[..., 0]
        thetas = np.clip(self._thetas[points] + steps, self._low, self._high)
        stepped = ((means - np.array(list(map(self._shift, thetas)))) ** 2).sum(1)
        return (means**2).sum(1) - np.minimum(stepped, distances**2)

    def shortest_description(
        self, series: Encoded, prices: Floats, shortest: int, every: bool
    ) -> tuple[Ints, Floats]:
        longest_free, _ = super().shortest_description(series, prices, shortest, every=True)
        lengths = np.zeros_like(longest_free)
        costs = np.zeros(len(lengths))
        saved = np.zeros(len(lengths))  # the most, by the samples before each
        done = 0
        for stop in np.flatnonzero(longest_free).tolist():
            saved[done:stop] = saved[done]
            saved[stop] = saved[done]
            done = stop
            sizes = np.arange(1, longest_free[stop] + 1)
            means = series.values[stop - sizes].cumsum(0) / sizes[:, None]
            to_beat = prices[sizes] + saved[stop] - saved[stop - sizes]
            hopeful = (sizes >= shortest) & (sizes / 2 * (means**2).sum(1) > to_beat)
            if not hopeful.any():
                continue
            sizes = sizes[hopeful]
            ratios = sizes / 2 * self._gains(means[hopeful])
            margins = ratios - to_beat[hopeful]
            if margins.max() > 0:
                best = np.flatnonzero(margins > 0)[-1] if every else margins.argmax()
                size = lengths[stop] = sizes[best]
                costs[stop] = series.typical[stop - size : stop].sum() - ratios[best] + prices[size]
                saved[stop] += 0 if every else margins[best]
        return lengths, costs

    def tail_bound(self, lengths: Ints, samples: float) -> TailBound:
        """That of a free mean, in the span of the shifts."""
        rank = max(int(np.linalg.matrix_rank(self._shifts)), 1)
        return wishart.tail_bound(Fit.MEAN, len(self._whitener), rank, lengths, samples)

    @cached_property
    def _directions(self) -> int:
        """How many of the shifts' directions are 0.3 radians apart."""
        norms = np.linalg.norm(self._shifts, axis=1)
        left = self._shifts[norms > 0] / norms[norms > 0, None]
        count = 0
        while len(left):
            left = left[left @ left[0] < np.cos(0.3)]
            count += 1
        return count

    def tails(self, lengths: Ints, samples: float) -> TailBound:
        """By Hotelling's formula for tubes, directions count as independent at the level c once
        they are √(π/c) radians apart. That is over 0.3 for the levels that set τ."""
        bound = self.tail_bound(lengths, samples)
        if samples < np.inf:
            return bound
        log_count = np.log(max(self._directions, 1))
        return lambda levels: np.minimum(
            bound(levels), log_count + log_ndtr(-np.sqrt(2 * np.maximum(levels, 0)))
        )

    def tail(self, length: int, level: float, rng: np.random.Generator) -> Probability:
        """Sampled from a wider normal law, whose draws lie about the level."""
        d = len(self._whitener)
        variance = max(2 * level / d, 1)
        z = rng.normal(0, np.sqrt(variance), (_TRIALS, d))
        z = z[length / 2 * self._gains(z / np.sqrt(length)) > level]
        log_weights = d / 2 * np.log(variance) - (z * z).sum(1) / 2 * (1 - 1 / variance)
        return Sums.of_logs(_TRIALS, log_weights).estimate("importance")
