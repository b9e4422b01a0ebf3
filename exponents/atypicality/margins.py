"""The law of one sample, as a map to normal scores.

A reading stands for a cell as wide as the series' resolution. Its length is that of the cell, so
that laws of counts and of measurements can be compared. Its score is drawn from the cell's share of
the normal law, so that it is exactly normal: the randomised quantile residual of Dunn and Smyth
(Journal of Computational and Graphical Statistics 5, 1996). The draws are the same on every call.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, log_ndtr, ndtr, ndtri, ndtri_exp, softmax, stdtr

from ..core.arrays import Bools, Floats

FARTHEST = 30.0
"""Beyond this a score grows only like its logarithm, so that no spike drowns the other samples."""

_FREEDOMS = np.array([1, 1.5, 2, 3, 4, 6, 9, 15, 30, 1e6])[:, None]
_PRIOR = np.log(np.append(np.full(9, 1 / 36), 3 / 4))
# Of a Pareto tail. A heavier one hides spikes; a lighter one gave over 3% of false alarms on
# simulated log-normal series of σ = 1.5.
_SHAPES = np.linspace(1e-3, 0.25, 5)[:, None]
_SCALES = np.exp(np.linspace(-2.5, 3.5, 21))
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


def _log_tails(middles: Floats, widths: Floats) -> tuple[Floats, Floats]:
    """log Φ at the far and the near edge of each cell, once it is mirrored to lie below 0."""
    return log_ndtr(-np.abs(middles) - widths / 2), log_ndtr(-np.abs(middles) + widths / 2)


@dataclass(frozen=True, eq=False)
class Margin:
    """Φ⁻¹ of its distribution function runs straight between the points (`x`, `z`)."""

    name: str
    parameters: float
    x: Floats
    z: Floats
    step: float
    whole: bool = False  # whether a reading is first rounded

    def _edge(self, x: Floats) -> Floats:
        """Φ⁻¹(F(x)). The outermost pieces go on for ever."""
        z = np.interp(x, self.x, self.z)
        for end, inner, is_beyond in (0, 1, x < self.x[0]), (-1, -2, x > self.x[-1]):
            slope = max((self.z[end] - self.z[inner]) / (self.x[end] - self.x[inner]), 1e-12)
            z[is_beyond] += slope * (x[is_beyond] - self.x[end])
        return z

    def _cells(self, x: Floats, spreads: Floats | float) -> tuple[Floats, Floats, Bools]:
        """The middle and the width of each reading's cell of scores, and whether it is wide.

        The readings have been divided by the `spreads`, and so have their cells.
        """
        x = np.rint(x) if self.whole else x
        low = self._edge(x - self.step / 2 / spreads)
        high = self._edge(x + self.step / 2 / spreads)
        middles = (low + high) / 2
        return middles, high - low, (high - low > 0.02) & (np.abs(middles) < FARTHEST)

    def lengths(self, x: Floats, spreads: Floats | float = 1.0) -> Floats:
        """−log of each reading's probability."""
        middles, widths, is_wide = self._cells(x, spreads)
        lengths = middles**2 / 2 - np.log(np.maximum(widths, 1e-300) / np.sqrt(2 * np.pi))
        far, near = _log_tails(middles[is_wide], widths[is_wide])
        lengths[is_wide] = -near - np.log(-np.expm1(far - near))
        return lengths

    def scores(self, x: Floats, spreads: Floats | float = 1.0) -> Floats:
        z, widths, is_wide = self._cells(x, spreads)
        draws = np.random.default_rng(0).random(len(z))
        middles = z[is_wide]
        far, near = _log_tails(middles, widths[is_wide])
        shares = draws[is_wide]
        drawn = ndtri_exp(np.logaddexp(far + np.log(shares), near + np.log1p(-shares)))
        z += (draws - 0.5) * widths  # over a narrow cell the normal density is flat
        z[is_wide] = np.where(middles > 0, -drawn, drawn)
        is_far = np.abs(z) > FARTHEST
        z[is_far] = np.sign(z[is_far]) * FARTHEST * (1 + np.log(np.abs(z[is_far]) / FARTHEST))
        return z

    def values(self, z: Floats) -> Floats:
        """The readings at these normal variables."""
        x = np.interp(z, self.z, self.x)
        start = self.x[len(self.x) // 2] + self.step / 2
        return start + self.step * np.rint((x - start) / self.step)


def normal(mean: float, deviation: float, step: float) -> Margin:
    z = np.array([-10.0, 10.0])
    return Margin("normal", 2, mean + max(deviation, step / 7) * z, z, step)


def student(x: Floats, step: float) -> Margin:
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
    chances = softmax(logs.mean(1) * n + _PRIOR)
    best = chances.argmax()
    reach = np.sqrt(variance[best]) * np.sinh(
        np.append(np.linspace(0.15, 9, 60), np.arange(10, 25))
    )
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


def _tail(excesses: Floats, n: int, usual: float) -> tuple[Floats, Floats]:
    """Distances beyond the body, and their normal scores. The tail is the mean of Pareto laws
    whose scale is near the `usual` one, each weighted by its likelihood."""
    scales = usual * _SCALES
    sample = excesses[:: len(excesses) // 100 + 1][::-1]
    fits = np.log(scales) + (1 + 1 / _SHAPES) * np.log1p(_SHAPES * sample[:, None, None] / scales)
    worth = len(excesses) / max(len(sample), 1)
    chances = softmax(-worth * fits.sum(0) - 2 * np.log(_SCALES) ** 2 - 5 * _SHAPES)
    distances = _BEYOND * np.exp((chances * np.log(scales)).sum())
    tails = np.exp(-np.log1p(_SHAPES * distances[:, None, None] / scales) / _SHAPES)
    return distances, -ndtri(
        (len(excesses) + 0.5) / (n + 1) * (tails * chances).sum((1, 2)) + 1e-300
    )


def _flexible(x: Floats, step: float) -> Margin:
    """The sample's own quantiles, with Pareto tails."""
    x, n = np.sort(x), len(x)
    reach = -ndtri(min(max(40 / n, 0.01), 0.15))
    knots = np.unique(x[(n * ndtr(np.linspace(-reach, reach, int(np.log(n)) + 2))).astype(int)])
    # A value that repeats is an atom, and has its whole cell. Any other knot is just a cut.
    is_atom = x.searchsorted(knots, "right") - x.searchsorted(knots) > 2
    edges = np.union1d(knots + step / 2, knots[is_atom] - step / 2)
    edges = np.append(knots[0] - step / 2, edges) if len(edges) == 1 else edges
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
        distances, scores = _tail(beyond, n, usual)
        tails.append(np.array([edge + sign * distances, sign * scores])[:, ::sign])
    x, z = np.hstack([tails[0], [edges, z], tails[1]])
    return Margin("skewed or heavy-tailed", len(knots) + 3, x, z, step)


def _candidates(x: Floats, step: float) -> Iterator[Margin]:
    if step <= x.std() / 2:
        yield student(x, step)
    else:
        yield normal(x.mean(), x.std(), step)
    if step == 1 and x.min() >= 0 and not (x % 1).any() and x.max() < 3000:
        yield _counts(x, 0)
        if x.var() > x.mean() > 0:
            yield _counts(x, x.var() / x.mean() - 1)
    if len(x) >= 30:
        yield _flexible(x, step)


def best_margin(x: Floats, step: float) -> Margin:
    """That of the shortest description, if the samples were independent."""
    price = np.log(len(x)) / 2  # of a parameter
    return min(_candidates(x, step), key=lambda m: m.lengths(x).sum() + m.parameters * price)
