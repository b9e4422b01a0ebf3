"""The length that a target error probability needs."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Seed, Shaped, shaped
from ..core.display import html_table
from ..core.laws import batch_shape
from ..core.model import ChainModel, Model, error_level
from ..core.probability import abridged
from ..core.progress import ticking, with_progress
from ..procedures import Given, Test
from .error_probability import ErrorProbability, gather
from .lengths import least_length
from .running import Runner, Workers, mapper_for
from .simulator import simulators_for


@dataclass(frozen=True, eq=False, repr=False)
class SampleSize:
    """The length `n` from which the error stays at or below `target`, and `error` there.

    The plan is for the decision of `detect(counts, **options)`, which `call` spells out.
    """

    n: Shaped
    target: Shaped
    error: ErrorProbability
    options: dict[str, Any]

    @property
    def call(self) -> str:
        words = (f", {k}={getattr(v, '__name__', repr(v))}" for k, v in self.options.items())
        data = "sequences" if "order" in self.options else "counts"
        return f"detect({data}{''.join(words)})"

    @property
    def value(self) -> Shaped:
        """The error probability at `n`."""
        return self.error.value

    def _repr_html_(self) -> str:
        columns = {
            "target": np.ravel(self.target),
            "n": np.ravel(self.n),
            "error": self.error.texts(),
        }
        return html_table("Sample size", columns, f"Planned for: {self.call}")

    def __repr__(self) -> str:
        pairs = zip(np.ravel(self.target), np.ravel(self.n), strict=True)
        headline = abridged([f"The error stays below {p:g} from n = {n:,}" for p, n in pairs])
        return f"{headline}\n{self.error}\nPlanned for: {self.call}"


def _detect_options(model: Model, test: Test) -> dict[str, Any]:
    _, mu, pi = Given.of(model)
    T = set(model.T) if isinstance(model.T, frozenset) else model.T
    options = {
        "T": None if T == 1 else T,
        "at_most": True if model.at_most and T != 1 else None,
        "mu": None if mu is None else mu.tolist(),
        "pi": None if pi is None else pi.tolist(),
        "test": test,
        "false_alarm": model.false_alarm,
        "dispersion": 1 if isinstance(model.false_alarm, Real) else None,
    }
    options["order"] = 1 if isinstance(model, ChainModel) else None
    return {name: value for name, value in options.items() if value is not None}


@ticking("Simulating")
def sample_size(
    model: Model, error: ArrayLike, *, test: Test = None, rng: Seed = None, workers: Workers = 1
) -> SampleSize:
    """The n from which the test's error probability stays at or below `error`.

    Where the probabilities are sampled, to 2%, n is uncertain by about 0.02/exponent.

    Parameters
    ----------
    model
        It may be a batch.
    error
        The probability of error that is allowed, misses included. It broadcasts with the model.
    test
        As in `error_exponent`. By default, the GL test.
    rng, workers
        As in `error_probability`.

    Returns
    -------
    SampleSize
        It also shows the call of `detect` that it planned for.

    Examples
    --------
    >>> sample_size(Model(mu=[0.3, 0.7], pi=[0.7, 0.3], M=3), error=0.01).n
    58
    """
    errors = np.asarray(error)
    targets = np.reshape([error_level(level) for level in errors.ravel().tolist()], errors.shape)
    shape = batch_shape(model=model.shape, error=targets.shape)
    simulators = simulators_for(model, test, shape)
    targets = np.broadcast_to(targets, shape).copy()
    with mapper_for(workers) as mapper:
        runner = Runner(np.random.default_rng(rng), mapper)
        points = with_progress(list(zip(simulators, targets.flat, strict=True)), "sample sizes")
        found = [least_length(simulator, np.log(target), runner) for simulator, target in points]
    n = np.array([length for length, _ in found], np.int64).reshape(shape)
    there = gather(n, [outcome for _, outcome in found])
    return SampleSize(shaped(n, shape), shaped(targets, shape), there, _detect_options(model, test))
