"""A hypothesis at a finite length."""

from dataclasses import dataclass

import numpy as np

from .arrays import Floats, Ints
from .model import Model

NO_ROWS = np.empty(0, np.int64)


@dataclass(frozen=True)
class Hypothesis:
    """The M sequences of a model of one point, each of length n. Those in `truth` are outliers."""

    model: Model
    n: int
    truth: Ints

    @property
    def table_size(self) -> int:
        """The number of counts in a table, M·K."""
        return self.model.M * len(self.model.pi)

    @property
    def has_outliers(self) -> bool:
        return len(self.truth) > 0

    @property
    def typical(self) -> Ints:
        return np.delete(np.arange(self.model.M), self.truth)

    @property
    def outlier_laws(self) -> Floats:
        mu = self.model.mu
        return mu[self.truth] if self.model.distinct else np.tile(mu, (len(self.truth), 1))

    @property
    def pooled_law(self) -> Floats:
        M = self.model.M
        return (self.outlier_laws.sum(0) + (M - len(self.truth)) * self.model.pi) / M
