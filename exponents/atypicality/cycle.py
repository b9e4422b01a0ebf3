"""A cycle: finding its period, and fitting its shape."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import fft

from ..core.arrays import Floats, Ints

_FEWEST = 4  # turns
_PHASES = 512  # for a period that is not whole


def _noise(power: Floats) -> Floats:
    """The smooth part of a periodogram, from its medians in bands that widen."""
    edges = (
        np.unique(np.geomspace(12, len(power) + 12, int(2 * np.log(len(power))) + 2).astype(int))
        - 12
    )
    medians = [np.median(band[:: len(band) // 200 + 1]) for band in np.split(power, edges[1:-1])]
    centres = (edges[1:] + edges[:-1]) / 2
    floor = 1e-12 * power.mean() + 1e-300
    places = np.log(np.arange(1, len(power) + 1))
    return np.exp(
        np.interp(places, np.log(centres + 1), np.log(np.maximum(medians, floor)))
    ) / np.log(2)


def _turned(x: Floats, frequency: float, blocks: int) -> tuple[Any, Ints]:
    """The sum of x·exp(−2πi·frequency·t) in each of so many blocks, and where those start."""
    t = np.arange(len(x))
    starts = t[:: len(x) // blocks + 1]
    return np.add.reduceat(x * np.exp(-2j * np.pi * frequency * t), starts), starts


def _refined(x: Floats, size: int, peak: float) -> float:
    """The peak's place between the periodogram's frequencies."""
    sums, starts = _turned(x, peak / size, 256)
    shifts = np.linspace(-1, 1, 801)
    amplitudes = np.abs(np.exp(-2j * np.pi / size * np.outer(shifts, starts)) @ sums)
    return peak + shifts[amplitudes.argmax()]


def _persists(x: Floats, frequency: float) -> bool:
    """Whether the median eighth has half the mean amplitude. A hum that comes once is a stretch."""
    sums, _ = _turned(x, frequency, 8)
    in_phase = (sums * sums.sum().conjugate()).real[sums != 0]  # an eighth may be all gaps
    return bool(np.median(in_phase) > in_phase.mean() / 2)


def periods(x: Floats) -> list[float]:
    """Candidates: the period of the periodogram's clearest peak, and its best multiple."""
    filled = np.flatnonzero(~np.isnan(x))
    x = np.nan_to_num(x - np.nanmean(x))[filled[0] : filled[-1] + 1]
    power = np.abs(fft.rfft(x, size := fft.next_fast_len(len(x), real=True))) ** 2
    if len(power) < 3 * _FEWEST:
        return []
    ratios = power / _noise(power)
    ratios[:_FEWEST] = 0
    if not len(peaks := np.flatnonzero(ratios > (bar := np.log(len(x)) + 4))):
        return []
    peak = _refined(x, size, float(peaks[power[peaks].argmax()]))
    if not _persists(x, peak / size):
        return []

    def gain(multiple: int) -> float:
        harmonics = np.arange(1, 8 * multiple) * peak / multiple
        lines = ratios[np.rint(harmonics[harmonics < len(ratios) - 1]).astype(int)]
        return np.log(np.maximum(lines / bar, 1)).sum() - 0.1 * multiple

    multiples = [k for k in (1, 2, 3, 4, 5, 6, 7, 12, 14, 24) if peak / k >= _FEWEST] or [1]
    found = [size / peak * k for k in dict.fromkeys([1, max(multiples, key=gain)])]
    # Over the whole series, a whole period must not drift from the peak by a tenth of its turn.
    return [round(P) if abs(round(P) / P - 1) * peak < 0.1 else P for P in found]


def _phases(period: float, t: Ints) -> tuple[Ints, int]:
    if period == int(period):
        return t % int(period), int(period)
    return np.rint(t * (_PHASES / period)).astype(np.int64) % _PHASES, _PHASES


def _profile(phases: Ints, count: int, x: Floats) -> tuple[Floats, int]:
    """The mean at each phase, by the harmonics that stand out from the noise; and their number."""
    sizes = np.bincount(phases, minlength=count)
    seen = np.flatnonzero(sizes)
    means = np.interp(range(count), seen, np.bincount(phases, x)[seen] / sizes[seen], period=count)
    harmonics = fft.rfft(means)
    noise = (x - means[phases]).var() * (1 / sizes[seen]).mean() * count
    noise *= len(x) / max(len(x) - len(seen), 1) * count / len(seen)
    kept = np.abs(harmonics) ** 2 > noise * np.log(len(x))
    kept[0] = True
    return fft.irfft(harmonics * kept, count), 2 * int(np.count_nonzero(kept[1:]))


@dataclass(frozen=True)
class Cycle:
    period: float
    means: Floats  # by phase
    spreads: Floats
    parameters: int

    @classmethod
    def fit(cls, period: float, t: Ints, x: Floats) -> "Cycle":
        phases, count = _phases(period, t)
        means, first = _profile(phases, count, x)
        sizes = np.abs(x - means[phases])
        spreads, second = _profile(phases, count, np.minimum(sizes, np.quantile(sizes, 0.98)))
        spreads = np.maximum(spreads / spreads.mean(), 0.15) if second else np.ones(count)
        return cls(period, means, spreads, first + second + 2)

    def at(self, t: Ints) -> tuple[Floats, Floats]:
        phases = _phases(self.period, t)[0]
        return self.means[phases], self.spreads[phases]
