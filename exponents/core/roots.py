"""Root finders for functions of one variable."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from .arrays import Floats, some

State = TypeVar("State")
Point = TypeVar("Point", float, Floats)


def bisect(holds: Callable[[Point], Any], good: Point, bad: Point, halvings: int) -> Point:
    """A point at which a condition holds, next to one at which it does not.

    It is taken to hold at `good` and not at `bad`. Arrays of points go entry by entry.
    """
    for _ in range(halvings):
        middle = (good + bad) / 2
        good, bad = np.where(holds(middle), [middle, bad], [good, middle])
    return good


def unit_root(
    function: Callable[[Floats], tuple[Floats, Floats, State]], s: Floats, tolerance: float
) -> State:
    """Newton's method on (0, 1), from s, with bisection whenever a step leaves the bracket.

    `function` returns its values, its slopes and its working, and the last working is returned.
    A point stops moving once its value is within `tolerance` of 0, whatever the others do.
    """
    low = np.zeros(s.shape)
    high = np.ones(s.shape)
    for _ in range(100):
        value, slope, state = function(s)
        going = (np.abs(value) > tolerance) & (high - low > 4e-16 * high)
        if not some(going):
            break
        below = value < 0
        low = np.where(below, s, low)
        high = np.where(below, high, s)
        step = s - value / slope
        s = np.where(going, np.where((low < step) & (step < high), step, (low + high) / 2), s)
    return state
