"""The rules that the two interior-point methods share.

Each keeps pairs of a multiplier and a slack positive, and steers their products to a *barrier*
that falls as the method goes on. A *rate* is a quantity's change in a full step, over its size.
"""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Batch, Floats

_TO_THE_BOUNDARY = 0.95


def partner_rate(barrier: Floats, products: Floats, rate: Floats) -> Floats:
    """The rate of one of each pair which, with the other's, takes their product to the barrier."""
    return barrier / products - 1 - rate


@dataclass
class CentralPath(Batch):
    """For each box: the slack of its one constraint, and how far the barrier is to fall."""

    slack: Floats
    centring: Floats

    @classmethod
    def start(cls, slack: Floats) -> "CentralPath":
        return cls(slack, np.full(len(slack), 0.3))

    def barrier(self, gap: Floats, pairs: Floats | int) -> Floats:
        """From the sum of the products, over so many pairs and the constraint's."""
        return self.centring * gap / (pairs + 1)

    def advance(
        self, barrier: Floats, gamma: Floats, dgamma: Floats, rates: Floats, longest: Floats | float
    ) -> Floats:
        """Take as much of the step as keeps everything positive, and return that share.

        `gamma` is the constraint's multiplier, and `rates` has the lower rate of each other pair.
        """
        gamma_rate = dgamma / gamma
        slack_rate = partner_rate(barrier, gamma * self.slack, gamma_rate)
        lowest = np.minimum(
            rates.reshape(-1, len(gamma)).min(0), np.minimum(gamma_rate, slack_rate)
        )
        length = np.minimum(room_for(lowest), longest)
        self.slack = self.slack * (1 + length * slack_rate)
        # A step that was cut short has strayed from the path, so the next mostly returns to it.
        self.centring = np.clip((1 - length) ** 2, 0.05, 0.8)
        return length


def room_for(rate: Floats) -> Floats:
    """The share of a step, up to 1, after which a quantity of this rate is still positive."""
    return _TO_THE_BOUNDARY / np.maximum(-rate, _TO_THE_BOUNDARY)
