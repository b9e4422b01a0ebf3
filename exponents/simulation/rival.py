"""The law of one typical row's score against π itself, far into its tail."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, log_ndtr, ndtri, xlogy

from ..core.arrays import Floats, Ints, total
from ..core.hypothesis import Duel
from ..core.rules import NoSaddleError
from .tilting import Tilt

_RIVAL = np.eye(5)[[1, 4]]  # its total, and its score


class Rung(NamedTuple):
    """A tilt, its mean score, and the z for which a rival scores more with a chance of Φ(−z)."""

    tilt: Tilt
    score: float
    z: float


def _corrected(z: float, w: float, theta: float) -> float:
    """Allow for the saddlepoint's error on the χ² law that has the same w and θ."""
    if theta >= 1:
        return z
    v = 1 / (1 - theta)
    k = max(w * w / (v - 1 - np.log(v)), 1.5)
    w = np.sign(w) * np.sqrt(k * (v - 1 - np.log(v)))
    model = w + np.log(theta * v * np.sqrt(v * k / 2) / w) / w
    return z - model - ndtri(chdtrc(k - 1, k * v))


def _rungs(duel: Duel, pi: Floats, n: int, deepest: float) -> Iterator[Rung]:
    sources = n * np.outer([0, 1, 0], pi)
    deviations = (1 + deepest / 3) * np.sqrt(sources + [[0], [0.5], [0]])
    tilt = Tilt.about(duel.alone, sources, np.zeros(5), sources, deviations, 64, np.inf)
    found = tilt.moments()
    last = -np.inf
    for step in -4, *[0.5] * 40:  # in standard deviations
        (vb, c), (_, vs) = _RIVAL @ found.covariances.sum(0) @ _RIVAL.T
        move = step / np.sqrt(vs - c * c / vb) * np.array([0, -c / vb, 0, 0, 1])
        tilt, found = replace(tilt, slopes=tilt.slopes + move).solved(_RIVAL[:1], regrid=False)
        score = found.means[:, 4].sum()
        z = tilt.normal_score(found, _RIVAL, score)
        w = tilt.signed_root(found, score)
        if not score > last:
            return
        if abs(w) > 0.7:
            yield Rung(
                tilt, score, _corrected(z, w, tilt.slopes[4]) if duel.favourite is None else z
            )
        if not z < deepest:
            return
        last = score


def ladder(duel: Duel, pi: Floats, n: int, least: float) -> list[Rung]:
    """Rungs from the usual scores up to those whose chance is `least`."""
    rungs: list[Rung] = []
    with suppress(NoSaddleError):  # the scores end somewhere
        rungs.extend(_rungs(duel, pi, n, -ndtri(least)))
    if len(rungs) < 3:
        raise NoSaddleError("a rival's scores are too few to have a smooth tail")
    return rungs


def draws_for(K: int) -> int:
    """For each band of scores. Their weights' relative variance is about 8."""
    return int(np.clip(10**6 // K, 10_000, 40_000))


def sampled_types(duel: Duel, pi: Floats, n: int, rungs: list[Rung]) -> tuple[Ints, Floats]:
    """Types that stand for all, with their log-probabilities. Each rung draws a band of scores."""
    from .bridge import Bridge  # Numba loads on first use
    from .steps import Steps

    rng = np.random.default_rng(0)
    rungs = [r for r in rungs if r.z > 1]
    draws = draws_for(len(pi))
    drawn = [(rng.multinomial(n, pi, draws), np.full(draws, -np.log(draws)))]
    for tilt, score, z in rungs:
        alone = Duel(duel.alone, duel.alone, (None, 0), score, duel.favourite)
        size = draws if z < rungs[-1].z - 1 else draws // 5  # the deepest bands hardly matter
        sides, logs = Bridge(alone, Steps.of(tilt)).draw_sides(np.array([0.0, n, 0]), pi, size, rng)
        drawn.append((sides[:, 1], total(xlogy(sides[:, 1], pi)) - logs - np.log(size)))
    for band, (counts, logs) in enumerate(drawn):
        inside = np.searchsorted([r.score for r in rungs], scores_of(duel, counts), "right") == band
        drawn[band] = counts[inside], logs[inside]
    return np.concatenate([c for c, _ in drawn]), np.concatenate([logs for _, logs in drawn])


def scores_of(duel: Duel, counts: Ints) -> Floats:
    return total(duel.alone(counts.astype(float), np.zeros(1)))


class ListedTail:
    """From types and their log-probabilities."""

    def __init__(self, duel: Duel, counts: Ints, logs: Floats) -> None:
        order = (scores := scores_of(duel, counts)).argsort()
        self.scores = scores[order]
        self.tails = np.append(np.logaddexp.accumulate(logs[order][::-1])[::-1], -np.inf)

    def logs(self, scores: Floats) -> Floats:
        """Of the chances that the rival scores more, and that it scores no less."""
        slack = 1e-9 * (1 + np.abs(scores))
        return self.tails[self.scores.searchsorted([scores + slack, scores - slack])]


class SmoothTail:
    """From the saddlepoints alone. It is good to 5% unless some symbols are rare."""

    def __init__(self, duel: Duel, rungs: list[Rung]) -> None:
        self.divergence = duel.favourite is None
        self.knots = self._evened(np.array([rung.score for rung in rungs]))
        self.z = np.array([rung.z for rung in rungs])

    def _evened(self, scores: Floats) -> Floats:
        """On a scale on which they are about normal. A divergence is about a square."""
        return np.sqrt(np.maximum(scores, 0)) if self.divergence else scores

    def logs(self, scores: Floats) -> Floats:
        x = self._evened(scores)
        slopes = np.diff(self.z) / np.diff(self.knots)
        beyond = x - x.clip(*self.knots[[0, -1]])
        z = np.interp(x, self.knots, self.z) + beyond * np.where(beyond < 0, slopes[0], slopes[-1])
        return np.array([log_ndtr(-z)] * 2)
