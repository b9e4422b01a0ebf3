"""Running trials in chunks, on any number of workers, until the estimate is good enough.

The chunks and their seeds depend only on the results so far, never on the workers, so one seed
gives one result. A chunk returns three sums, so memory does not grow with the trials.
"""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ..core.probability import Probability
from ..core.progress import with_progress
from ..core.sums import Sums

Mapper = Callable[..., Iterable[Any]]
Workers = int | Mapper
Result = TypeVar("Result")

PRECISION = 0.02
"""The relative standard error at which a run stops by default."""

ROUGH = 0.1
"""A relative error at which the error bar itself need not be sharp."""

UNTRUSTWORTHY = 0.2
"""A relative error at which fewer than 25 trials carry the estimate. Those have most likely not met
the errors that count."""

_CHUNKS_AT_ONCE = 64  # it bounds the work that Ctrl-C waits for, and the list of jobs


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


def _run_chunk(
    sample: Callable[[int, np.random.Generator], Result], job: tuple[int, int]
) -> Result:
    trials, seed = job
    return sample(trials, np.random.Generator(np.random.SFC64(seed)))


class Sampler(NamedTuple):
    """What a method hands to the runner."""

    method: str
    sample: Callable[[int, np.random.Generator], Sums]
    chunk: int  # the trials of one call
    fewest_trials: int  # on which a standard error may be believed
    most_trials: int  # that its budget allows
    added_error: float = 0.0  # a relative error that no number of trials removes


@dataclass(frozen=True)
class Runner:
    """`trials` fixes the effort. Otherwise a run aims at the relative error `precision`.

    That aim is for the sum of the estimate and another probability, exp(`log_beside`). If the sum
    is only to be compared with a target, then the aim is for that target wherever the sum is less.
    """

    rng: np.random.Generator
    mapper: Mapper = map
    trials: int | None = None
    precision: float = PRECISION
    log_beside: float = -np.inf
    share_of_budget: float = 1.0
    log_target: float = -np.inf

    @property
    def is_rough(self) -> bool:
        return self.precision >= ROUGH

    @property
    def has_a_target(self) -> bool:
        return self.log_target > -np.inf

    def aim(self, log_value: float) -> float:
        """The relative error that will do for an estimate of this size."""
        log_sum = max(np.logaddexp(log_value, self.log_beside), self.log_target)
        with np.errstate(over="ignore"):
            return self.precision * np.exp(log_sum - log_value)

    def in_chunks(
        self, sample: Callable[[int, np.random.Generator], Result], trials: int, chunk: int
    ) -> Iterator[Result]:
        """The result of each chunk of so many trials."""
        for done in range(0, trials, _CHUNKS_AT_ONCE * chunk):
            due = min(trials - done, _CHUNKS_AT_ONCE * chunk)
            sizes = [min(chunk, due - start) for start in range(0, due, chunk)]
            seeds = self.rng.integers(2**63, size=len(sizes)).tolist()
            jobs = list(zip(sizes, seeds, strict=True))
            for part in self.mapper(partial(_run_chunk, sample), jobs):
                yield part.result() if hasattr(part, "result") else part  # it may be a future

    def _trials_wanted(self, sampler: Sampler, sums: Sums) -> int:
        """In all, judging by those so far. The error falls like 1/√trials."""
        found = sums.estimate(sampler.method)
        aim = self.aim(found.log_value)
        # Leave room for the added error, but spend at most four times the trials on that.
        aim *= np.sqrt(max(1 - (sampler.added_error / aim) ** 2, 1 / 4))
        excess = min(found.relative_error, 3) / aim  # an upper limit counts as an error of 300%
        if excess <= 1:
            return sums.trials
        # The error is itself estimated, so go a fifth further. But only double at once: an error
        # that comes from one heavy weight falls like 1/trials.
        wanted = int(sums.trials * min(1.2 * excess**2, 2)) + 1
        return min(wanted, int(sampler.most_trials * self.share_of_budget))

    def run(self, sampler: Sampler) -> Probability:
        sums = Sums()
        wanted = self.trials or min(sampler.fewest_trials, sampler.most_trials)
        while (due := wanted - sums.trials) > 0:
            parts = self.in_chunks(sampler.sample, due, sampler.chunk)
            for part in with_progress(parts, sampler.method, math.ceil(due / sampler.chunk)):
                sums = sums.plus(part)
            wanted = self.trials or self._trials_wanted(sampler, sums)
        found = sums.estimate(sampler.method)
        error = float(np.hypot(found.relative_error, sampler.added_error))
        return replace(found, relative_error=error)
