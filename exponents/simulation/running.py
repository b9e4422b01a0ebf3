"""Running trials in chunks, on any number of workers, until the estimate is good enough.

The chunks and their seeds depend only on the results so far, never on the workers, so one seed
gives one result. A chunk returns three sums, so memory does not grow with the trials.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from ..core.probability import Probability
from ..core.progress import with_progress
from ..core.sums import Sums

Mapper = Callable[..., Iterable[Any]]
Workers = int | Mapper

PRECISION = 0.02
_ROUND = 64  # the most chunks that are handed out at once


Sampler = Callable[[int, "np.random.Generator"], Sums]


@contextmanager
def mapper_for(workers: Workers) -> Iterator[Mapper]:
    if callable(workers):
        yield workers
    elif not isinstance(workers, Integral) or (workers < 1 and workers != -1):
        raise ValueError(f"workers is {workers!r}; give a count, -1 for every core, or a map")
    elif workers == 1:
        yield map
    else:
        pool = ThreadPoolExecutor(os.cpu_count() if workers == -1 else workers)
        try:
            yield pool.map
        finally:
            pool.shutdown(cancel_futures=True)


def results(mapper: Mapper, function: Callable[[Any], Any], jobs: list[Any]) -> Iterator[Any]:
    """A mapper may give the results themselves, or futures."""
    return (part.result() if hasattr(part, "result") else part for part in mapper(function, jobs))


def _run_chunk(sampler: Sampler, job: tuple[int, int]) -> Sums:
    trials, seed = job
    return sampler(trials, np.random.Generator(np.random.SFC64(seed)))


@dataclass(frozen=True)
class Runner:
    """`trials` fixes the effort. Otherwise `precision` gives the aim, from the log-estimate.

    That aim is for the sum of the estimate and a probability exp(`log_beside`).
    """

    rng: "np.random.Generator"
    mapper: Mapper = map
    trials: int | None = None
    precision: Callable[[float], float] = lambda _: PRECISION
    log_beside: float = -np.inf
    patience: float = 1.0  # the share of the usual budget that may be spent
    doubt: float = 0.0  # a relative error that no number of trials removes

    def aim(self, log_value: float) -> float:
        """The relative error that will do for an estimate of this size."""
        log_sum = np.logaddexp(log_value, self.log_beside)
        aim = self.precision(log_sum) * np.exp(min(log_sum - log_value, 50))
        return np.sqrt(max(aim**2 - self.doubt**2, aim**2 / 4))

    def _rounds(
        self, sampler: Sampler, method: str, chunk: int, least: int, most: int
    ) -> Iterator[Sums]:
        sums = Sums()
        wanted = self.trials or min(least, most)
        most = max(int(most * self.patience), wanted)
        while sums.trials < wanted:
            due = min(wanted - sums.trials, _ROUND * chunk)
            sizes = [min(chunk, due - start) for start in range(0, due, chunk)]
            jobs = list(zip(sizes, self.rng.integers(2**63, size=len(sizes)).tolist(), strict=True))
            for part in results(self.mapper, partial(_run_chunk, sampler), jobs):
                sums = sums.plus(part)
                yield sums
            if self.trials is None and sums.trials == wanted:
                found = sums.estimate(method)
                excess = min(found.relative_error, 3) / self.aim(found.log_value)
                if excess > 1:
                    wanted = min(int(sums.trials * min(1.2 * excess**2, 8)) + 1, most)

    def run(self, sampler: Sampler, method: str, chunk: int, least: int, most: int) -> Probability:
        """Run from `least` to `most` trials, `chunk` at a time."""
        total = self.trials and -(-self.trials // chunk)
        sums = Sums()
        for sums in with_progress(self._rounds(sampler, method, chunk, least, most), method, total):  # noqa: B007
            pass
        found = sums.estimate(method)
        return replace(found, relative_error=float(np.hypot(found.relative_error, self.doubt)))
