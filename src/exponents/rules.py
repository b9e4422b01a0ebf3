"""The paper's tests, each described by how it explains the two sides of a candidate set S.

Every test names the S with the least statistic U_S = Σ_j D(γ_j ‖ the law that explains j).
"""

from dataclasses import dataclass
from enum import Enum


class Fit(Enum):
    """The law that explains a sequence."""

    KNOWN = "the true law, which the test knows"
    POOLED = "the mean type of its side"
    FREE = "its own type, at no cost"


@dataclass(frozen=True)
class Rule:
    """How a test explains the sequences inside S, and those outside it."""

    outliers: Fit
    typical: Fit


EXACTLY_T = Rule(outliers=Fit.FREE, typical=Fit.POOLED)
"""Tests (15) and (40): U_S is the scatter of the sequences outside S."""

AT_MOST_T = Rule(outliers=Fit.POOLED, typical=Fit.POOLED)
"""Test (55): U_S is the scatter inside S plus the scatter outside it."""
