"""`method="saddlepoint"`: which route gives the probability of a duel's error."""

import numpy as np

from ..core.hypothesis import Duel, Way
from ..core.rules import NoSaddleError
from .experiment import Experiment
from .importance import Plan
from .saddlepoint import Saddle, summed


def approximate(experiment: Experiment, way: Way, duel: Duel, smooth: bool) -> float:
    """The log-probability. If it has to be `smooth` in n, it may be far off.

    The saddlepoint takes the tilted sums to be normal. Where they are far from it, a fixed set of
    draws from the tilt is summed over instead.
    """
    if (log_value := summed(experiment, duel)) is not None:
        return log_value
    saddle = None
    try:
        saddle = Saddle.of(experiment, way, duel)
        if smooth or saddle.regular:
            return saddle.log_probability()
    except NoSaddleError:
        if smooth or way.least_cost(experiment) in (0, np.inf):
            raise
    rng = np.random.default_rng(0)
    return Plan.fitted(experiment, [way], rng, saddle).roughly(rng)
