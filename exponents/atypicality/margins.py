"""The law of one sample, as a map to normal scores.

A reading stands for a cell as wide as the series' resolution. Its cost is that of the cell, so that
laws of counts and of measurements can be compared. Its score is the mean of a normal variable over
the cell's share, which is no heavier in its tails than that variable is.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, log_ndtr, ndtr, ndtri, ndtri_exp, softmax, stdtr

from ..core.arrays import Floats

FARTHEST = 30.0
"""Beyond this a score grows only like its logarithm, so that no spike drowns the other samples."""

_FREEDOMS = np.array([1, 1.5, 2, 3, 4, 6, 9, 15, 30, 1e6])[:, None]
_PRIOR = np.log(np.append(np.full(9, 1 / 36), 3 / 4))
_SHAPES = np.array([1e-3, 0.1, 0.2, 0.3, 0.4])[:, None]  # of a Pareto tail
_SCALES = np.exp(np.linspace(-2.5, 3.5, 21))
_MOST_DOUBT, _TELLING = 0.6, 150  # nats a sample; and independent samples, for it to fade by e
_BEYOND = np.geomspace(0.05, 1e4, 48)


def resolution(x: Floats) -> float:
    """The usual step between values; or, if they hardly repeat, a small share of their spread."""
    values = np.unique(x)
    if len(values) == 1:
        return float(abs(values[0])) * 1e-6 or 1.0
    steps = np.diff(values)
    spread = np.subtract(*np.quantile(values, [0.75, 0.25]))
    step = np.quantile(steps, 0.1, method="lower")
    regular = np.mean(np.abs(steps / step - np.rint(steps / step)) < 1e-3) > 0.9
    return float(max(step * (regular and len(values) > 2 or step == 1), 1e-4 * spread))


@dataclass(frozen=True, eq=False)
class Margin:
    """Φ⁻¹ of its distribution function runs straight between the points (`x`, `z`)."""

    name: str
    parameters: float
    x: Floats
    z: Floats
    step: float
    whole: bool = False  # whether a reading is first rounded

    def _edge(self, x: Floats) -> tuple[Floats, Floats]:
        """Φ⁻¹(F(x)), and its slope."""
        slopes = np.maximum(np.diff(self.z), 1e-12) / np.diff(self.x)
        piece = self.x[1:-1].searchsorted(x)
        return self.z[piece] + slopes[piece] * (x - self.x[piece]), slopes[piece]

    @np.errstate(all="ignore")
    def _cells(self, x: Floats) -> tuple[Floats, Floats]:
        x = np.rint(x) if self.whole else x
        low, slope = self._edge(x - self.step / 2)
        high, _ = self._edge(x + self.step / 2)
        middle = (low + high) / 2
        sign = np.where(low + high > 0, -1, 1)
        costs = middle**2 / 2 - np.log(slope * self.step / np.sqrt(2 * np.pi))
        if (wide := (high - low > 0.02) & (np.abs(middle) < 1e4)).any():
            far, near = np.sort([sign[wide] * low[wide], sign[wide] * high[wide]], 0)
            logs = log_ndtr(near) + np.log(-np.expm1(log_ndtr(far) - log_ndtr(near)))
            means = np.exp(-(far**2) / 2 - logs) - np.exp(-(near**2) / 2 - logs)
            middle[wide] = sign[wide] * means / np.sqrt(2 * np.pi)
            costs[wide] = -logs
        return middle, costs

    def costs(self, x: Floats) -> Floats:
        return self._cells(x)[1]

    def scores(self, x: Floats) -> Floats:
        if len(x) > 10**4:  # they are tabulated, since they bend only near the points
            ends = np.nanmin(x, initial=self.x[0]), np.nanmax(x, initial=self.x[-1])
            points = np.unique([*ends, *(self.x + self.step * np.array([[-0.5], [0.5]])).ravel()])
            z = np.interp(np.rint(x) if self.whole else x, points, self._cells(points)[0])
        else:
            z = self._cells(x)[0]
        far = np.abs(z) > FARTHEST
        z[far] = np.sign(z[far]) * FARTHEST * (1 + np.log(np.abs(z[far]) / FARTHEST))
        return z

    def values(self, z: Floats) -> Floats:
        """The readings at these normal variables."""
        x = np.interp(z, self.z, self.x)
        start = self.x[len(self.x) // 2] + self.step / 2
        return start + self.step * np.rint((x - start) / self.step)


def normal(mean: float, deviation: float, step: float) -> Margin:
    z = np.array([-10.0, 10.0])
    return Margin("normal", 2, mean + max(deviation, step / 7) * z, z, step)


def _student(x: Floats, step: float, memory: float, jumpy: bool) -> Margin:
    """The mean of Student laws, each weighted by its likelihood and by the prior."""
    x, n = np.sort(x)[len(x) // 4000 :: len(x) // 2000 + 1], len(x)
    nu = _FREEDOMS
    centre = np.median(x, keepdims=True)
    variance = x.var(keepdims=True) + step**2 / 50
    for _ in range(8):  # EM, in the form that converges faster
        weights = 1 / (nu + (x - centre) ** 2 / variance)
        weights /= weights.sum(1, keepdims=True)
        centre = (weights * x).sum(1, keepdims=True)
        variance = (weights * (x - centre) ** 2).sum(1, keepdims=True) + step**2 / 50
    logs = gammaln((nu + 1) / 2) - gammaln(nu / 2) - np.log(nu * variance) / 2
    logs = logs - (nu + 1) / 2 * np.log1p((x - centre) ** 2 / (nu * variance))
    chances = softmax(logs.mean(1) * n / memory + _PRIOR)
    best = chances.argmax()
    if jumpy and memory < 4:  # far out, the margin has the tail of the innovations
        chances = 0.85 * chances + 0.15 * (nu[:, 0] == 4)
    reach = np.sqrt(variance[best]) * np.sinh(np.linspace(0.15, 9, 60))
    z = -ndtri(
        chances @ stdtr(np.minimum(nu, n), -reach / np.sqrt(variance * (1 + 2 / n))) + 1e-300
    )
    name = "normal" if nu[best] > 20 else f"heavy-tailed, like Student's t at {nu[best, 0]:g}"
    points = centre[best] + np.append(-reach[::-1], reach)
    return Margin(name, 2 + (nu[best, 0] < 20), points, np.append(-z[::-1], z), step)


def _counts(x: Floats, excess: float) -> Margin:
    """Poisson's law; or the negative binomial one, of variance 1 + `excess` times its mean."""
    mean = (x.sum() + 0.5) / len(x)
    k = np.arange(int(mean + 45 * np.sqrt(mean * (1 + excess)) + 60 * (1 + excess)))
    shape = mean / (excess := max(excess, 1e-6))
    logs = gammaln(k + shape) - gammaln(k + 1) + k * np.log(excess / (1 + excess))
    logs -= np.logaddexp.reduce(logs)
    below = np.logaddexp.accumulate(logs)[:-1]
    above = np.logaddexp.accumulate(logs[::-1])[-2::-1]
    z = np.where(below < above, ndtri_exp(np.minimum(below, 0)), -ndtri_exp(np.minimum(above, 0)))
    name = "negative binomial counts" if excess > 1e-6 else "Poisson counts"
    edges = np.append(-0.5, k[:-1] + 0.5)
    z = np.append(min(z[0], 0) - 8, z)
    return Margin(name, 1 + (excess > 1e-6), edges, z, 1, whole=True)


def _tail(excesses: Floats, n: int, usual: float, memory: float) -> tuple[Floats, Floats]:
    """Distances beyond the body, and their normal scores. The tail is the mean of Pareto laws
    whose scale is near the `usual` one, each weighted by its likelihood."""
    scales = usual * _SCALES
    sample = excesses[:: len(excesses) // 100 + 1][::-1]
    fits = np.log(scales) + (1 + 1 / _SHAPES) * np.log1p(_SHAPES * sample[:, None, None] / scales)
    worth = len(excesses) / max(len(sample), 1) / memory
    chances = softmax(-worth * fits.sum(0) - 2 * np.log(_SCALES) ** 2 - 5 * _SHAPES)
    distances = _BEYOND * np.exp((chances * np.log(scales)).sum())
    tails = np.exp(-np.log1p(_SHAPES * distances[:, None, None] / scales) / _SHAPES)
    return distances, -ndtri(
        (len(excesses) + 0.5) / (n + 1) * (tails * chances).sum((1, 2)) + 1e-300
    )


def _flexible(x: Floats, step: float, memory: float) -> Margin:
    """The sample's own quantiles, with Pareto tails."""
    x, n = np.sort(x), len(x)
    reach = -ndtri(min(max(40 * np.sqrt(memory) / n, 0.01), 0.15))
    knots = np.unique(x[(n * ndtr(np.linspace(-reach, reach, int(np.log(n)) + 2))).astype(int)])
    edges = np.unique(knots + step * np.array([[-0.5], [0.5]]))
    edges = edges[np.append(True, np.diff(edges) > step / 2)]
    z = ndtri((x.searchsorted(edges) + 0.5) / (n + 1))
    tails = []
    for sign, edge, level in (-1, edges[0], -z[0]), (1, edges[-1], z[-1]):
        # An exponential tail would carry on at the rate of the body's outer part.
        inner = np.interp(sign * (level - 0.7), z, edges)
        usual = max(abs(edge - inner) / 0.7 / (max(level, 0) + 0.6), step / 3)
        beyond = sign * (x[::sign] - edge)
        beyond = beyond[beyond > 0]
        usual = max(usual, np.median(beyond) / 2) if len(beyond) >= 5 else usual  # beside an atom
        distances, scores = _tail(beyond, n, usual, memory)
        tails.append(np.array([edge + sign * distances, sign * scores])[:, ::sign])
    x, z = np.hstack([tails[0], [edges, z], tails[1]])
    return Margin("skewed or heavy-tailed", len(knots) + 3, x, z, step)


def _candidates(x: Floats, step: float, memory: float, jumpy: bool) -> Iterator[Margin]:
    if step <= x.std() / 2:
        yield _student(x, step, memory, jumpy)
    else:
        yield normal(x.mean(), x.std(), step)
    if step == 1 and x.min() >= 0 and not (x % 1).any() and x.max() < 3000:
        yield _counts(x, 0)
        if x.var() > x.mean() > 0:
            yield _counts(x, x.var() / x.mean() - 1)
    if len(x) >= 30:
        yield _flexible(x, step, memory)


def best_margin(x: Floats, step: float, memory: float, jumpy: bool) -> tuple[Margin, float]:
    """With the cost of the samples in it. So many samples as `memory` count as one,
    and `jumpy` says that the innovations are heavy-tailed.

    The few excursions of a slow series cannot show that its tails are heavy, since they are the
    very things in doubt. So its margin is normal, unless that fits far worse than another.
    """
    n = len(x)
    costs = {margin: margin.costs(x).sum() for margin in _candidates(x, step, memory, jumpy)}
    best = min(costs, key=lambda m: costs[m] / memory + m.parameters * np.log(n / memory) / 2)
    plain = normal(x.mean(), x.std(), step)
    doubt = _MOST_DOUBT * max(1 - 2 / memory, 0) * np.exp(-n / memory / _TELLING)
    if (
        doubt > 0.01
        and not (jumpy and memory < 4)
        and (cost := plain.costs(x).sum()) < costs[best] + n * doubt
    ):
        return plain, cost
    return best, costs[best]
