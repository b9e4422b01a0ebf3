"""What a test is told."""

from collections.abc import Sequence
from typing import NamedTuple

from ..core.arrays import Floats
from ..core.model import Known, Model


class Given(NamedTuple):
    """The numbers of outliers that there may be, and the laws. One that is unknown is None."""

    sizes: Sequence[int] = (1,)
    mu: Floats | None = None
    pi: Floats | None = None

    @classmethod
    def of(cls, model: Model) -> "Given":
        mu = model.mu if model.known in ("mu", "both") else None
        pi = model.pi if model.known in ("pi", "both") else None
        return cls(model.outlier_counts, mu, pi)

    @property
    def T(self) -> int:
        """The greatest number of outliers."""
        return self.sizes[-1]

    @property
    def unknown_number(self) -> bool:
        return len(self.sizes) > 1

    @property
    def known(self) -> Known:
        if self.mu is None:
            return None if self.pi is None else "pi"
        return "mu" if self.pi is None else "both"

    @property
    def law_for_each_row(self) -> bool:
        """Whether it knows each row's own outlier law, and so tells the rows apart."""
        return self.mu is not None and self.mu.ndim > 1
