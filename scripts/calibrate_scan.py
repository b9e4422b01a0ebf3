"""The scan's false alarms at its default level of 1%, and its power. It takes ten minutes.

An argument gives the number of series for each rate, which is 500 by default.
"""

import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from events import EVENTS, is_found
from noises import NOISES
from timing import heading, row

from exponents import atypicality as at

SERIES = int(sys.argv[1]) if len(sys.argv) > 1 else 500


def covers(found, start, stop):
    return sum(max(min(s.stop, stop) - max(s.start, start), 0) for s in found) >= (stop - start) / 2


def chosen(name):
    """100 of 1,500 samples are shifted by 3 standard deviations, or are independent symbols."""
    rng, draw = np.random.default_rng(0), NOISES[name]

    def planted(x):
        x[700:800] = (
            rng.choice(np.unique(x), 100) if x.dtype.kind == "U" else x[700:800] + 3 * x.std(0)
        )
        return x

    alarms = np.mean([bool(at.scan(draw(rng, 1500))) for _ in range(SERIES)])
    power = np.mean(
        [covers(at.scan(planted(draw(rng, 1500))), 700, 800) for _ in range(SERIES // 5)]
    )
    return name, f"{alarms:.1%}", f"{power:.0%}"


def short(name):
    rng, shift = np.random.default_rng(0), 2 * (np.arange(100) < 28)
    alarms = np.mean([bool(at.scan(rng.standard_normal(100))) for _ in range(SERIES)])
    power = np.mean(
        [covers(at.scan(rng.standard_normal(100) + shift), 0, 28) for _ in range(SERIES)]
    )
    return name, f"{alarms:.1%}", f"{power:.0%}"


def event(name):
    cases = (EVENTS[name](np.random.default_rng(seed)) for seed in range(SERIES // 5))
    return name, f"{np.mean([is_found(at.scan(x), stretch) for x, stretch in cases]):.0%}"


def normal(d, change, mean=0, sd=1):
    return at.Gaussian(np.full(d, mean), sd**2 * np.eye(d), change)


EIGHT = np.arange(1, 9) / 36
GIVEN = {
    "a fair coin; 0.85 for 60": (at.Categorical([0.5, 0.5]), at.Categorical([0.15, 0.85]), 60),
    "8 symbols; reversed for 30": (at.Categorical(EIGHT), at.Categorical(EIGHT[::-1]), 30),
    "mean, d = 1; 1 sd for 40": (normal(1, "mean"), normal(1, "mean", 1), 40),
    "mean, d = 8; ½ sd for 40": (normal(8, "mean"), normal(8, "mean", 0.5), 40),
    "covariance, d = 1; doubled sd for 30": (normal(1, "covariance"), normal(1, "mean", 0, 2), 30),
    "both, d = 8; sd × 1.6 for 40": (normal(8, "both"), normal(8, "mean", 0, 1.6), 40),
}


def given(name):
    """In 1,000 samples. A stretch counts as found if any stretch meets it."""
    (law, other, length), rng, cells = GIVEN[name], np.random.default_rng(0), []
    options = {"change": law.change} if isinstance(law, at.Gaussian) else {}
    fits = [
        (4 * SERIES, lambda _: law),
        (SERIES // 5, lambda _: law.fit(law.draw(500, rng), **options)),
        (SERIES // 5, lambda x: law.fit(x, robust=True, **options)),
    ]
    for count, fit in fits:
        alarms = np.mean(
            [bool(at.scan(x, fit(x))) for x in (law.draw(1000, rng) for _ in range(count))]
        )
        series = (
            np.insert(law.draw(1000 - length, rng), 400, other.draw(length, rng), 0)
            for _ in range(count // 2)
        )
        found = [
            any(s.start < 400 + length and s.stop > 400 for s in at.scan(x, fit(x))) for x in series
        ]
        cells.append(f"{alarms:.1%}; {np.mean(found):.0%}")
    return name, *cells


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        heading("Series, with the law chosen", "False alarms", "Power")
        brief = pool.submit(short, "normal, 100 samples; 2 sd for the first 28")
        for cells in pool.map(chosen, NOISES):
            row(*cells)
        row(*brief.result())
        heading("Event, with the law chosen", "Found")
        for cells in pool.map(event, EVENTS):
            row(*cells)
        heading("I.i.d. law; change", "Given", "Fitted to 500 others", "Fitted to itself")
        for cells in pool.map(given, GIVEN):
            row(*cells)
