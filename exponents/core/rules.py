"""The paper's tests, each described by how it explains the two sides of a candidate set S.

Every test names the S with the least statistic U_S = Σ_j D(γ_j ‖ the law that explains j).
"""

from dataclasses import dataclass
from enum import IntEnum


class Fit(IntEnum):
    """The law that explains a sequence."""

    KNOWN = 0  # the true law, which the test knows
    POOLED = 1  # the mean type of its side
    FREE = 2  # its own type, at no cost


@dataclass(frozen=True)
class Rule:
    """How a test explains the sequences inside S, and those outside it."""

    outliers: Fit
    typical: Fit


EXACTLY_T = Rule(outliers=Fit.FREE, typical=Fit.POOLED)
"""Tests (15) and (40): U_S is the scatter of the sequences outside S."""

AT_MOST_T = Rule(outliers=Fit.POOLED, typical=Fit.POOLED)
"""Test (55): U_S is the scatter inside S plus the scatter outside it."""

KNOWING = {
    "pi": Rule(outliers=Fit.FREE, typical=Fit.KNOWN),  # tests (14) and (39)
    "mu": Rule(outliers=Fit.KNOWN, typical=Fit.FREE),  # Appendix C
    "both": Rule(outliers=Fit.KNOWN, typical=Fit.KNOWN),  # maximum likelihood
}


class NoAnswerError(ValueError):
    """The theory has no such test or exponent for this setting. The message says why."""


def refuse_theorem_12(unknown_number: bool, distinct: bool) -> None:
    if unknown_number and distinct:
        raise NoAnswerError(
            "no test is universally exponentially consistent for an unknown number of distinct "
            "outliers (Theorem 12); fix their number, or make them identical"
        )


def rule_for(known: str | None, most_outliers: int, unknown_number: bool, distinct: bool) -> Rule:
    """The paper's test for a setting."""
    refuse_theorem_12(unknown_number, distinct)
    if known == "mu" and (most_outliers > 1 or distinct):
        raise NoAnswerError(
            "the paper has a test that knows only mu for just one outlier with one law "
            "(Appendix C); let the test know pi, both laws or neither"
        )
    if known == "pi" and unknown_number:
        raise NoAnswerError(
            "test (39), which knows only pi, always names as many outliers as it may, so it "
            "needs their exact number; fix it, or let the test know both laws or neither"
        )
    if known is None:
        return AT_MOST_T if unknown_number else EXACTLY_T
    return KNOWING[known]
