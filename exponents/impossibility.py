"""The paper's negative results, computed."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from .classical import TradeOff, hoeffding
from .classical.divergences import bhattacharyya
from .core.arrays import Seed
from .core.model import Model
from .simulation.error_probability import ErrorProbability, false_alarms


def example_1(p: ArrayLike, p_bar: ArrayLike) -> TradeOff:
    """With M = 3, the most that a test can have at (μ, π) = (p̄, p) if it has 2B at (p, p̄).

    It is below 2B, so no test is optimal for both. The paper's prose calls it 0, but it is not:

    >>> round(example_1([0.3, 0.7], [0.7, 0.3]).value, 6)
    0.029408
    """
    return hoeffding(p_bar, p, 2 * bhattacharyya(p, p_bar))


def proposition_4(model: Model, n: ArrayLike, *, rng: Seed = None) -> ErrorProbability:
    """The false alarms of test (28). They vanish, but only like a power of n.

    Proposition 4 says that this is the price of finding every outlier exponentially fast.
    """
    return false_alarms(replace(model, false_alarm="vanishing"), n, rng)


def theorem_12(mu: ArrayLike, pi: ArrayLike, rate: ArrayLike) -> TradeOff:
    """The most that a test can have against one more outlier μ, if it has `rate` without it.

    The two hypotheses differ in one sequence, so this is Hoeffding's exponent. It is 0 once
    D(μ‖π) ≤ rate: for any test, some μ ≠ π defeats it.

    >>> theorem_12([0.6, 0.4], [0.7, 0.3], rate=0.05).value
    0.0
    """
    return hoeffding(pi, mu, np.asarray(rate))
