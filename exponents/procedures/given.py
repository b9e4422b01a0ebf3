"""What a test is told."""

from typing import NamedTuple

from ..core.arrays import Floats
from ..core.model import Known, Model


class Given(NamedTuple):
    """There are exactly T outliers, or from 1 to T. A law that the test does not know is None."""

    T: int = 1
    at_most: bool = False
    mu: Floats | None = None
    pi: Floats | None = None

    @classmethod
    def of(cls, model: Model) -> "Given":
        mu = model.mu if model.known in ("mu", "both") else None
        pi = model.pi if model.known in ("pi", "both") else None
        return cls(model.T, model.unknown_number, mu, pi)

    @property
    def sizes(self) -> range:
        """The sizes that the set of outliers may have."""
        return range(1 if self.at_most else self.T, self.T + 1)

    @property
    def known(self) -> Known:
        if self.mu is None:
            return None if self.pi is None else "pi"
        return "mu" if self.pi is None else "both"

    @property
    def law_for_each_row(self) -> bool:
        """Whether it knows each row's own outlier law, and so tells the rows apart."""
        return self.mu is not None and self.mu.ndim > 1
