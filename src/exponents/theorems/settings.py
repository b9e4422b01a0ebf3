"""Which result answers which setting, and why some settings have no answer."""

from ..model import Model
from .answer import Theorem
from .known_laws import chernoff_limit, proposition_7, theorem_8
from .lower_bound import theorem_10
from .outlier_sets import theorem_9_distinct
from .universal import theorem_9, theorem_11


class NoAnswerError(ValueError):
    """The theory has no such exponent for this setting. The message says why."""


def _refuse_theorem_12(model: Model) -> None:
    if model.unknown_number and model.distinct:
        raise NoAnswerError(
            "no test is universally exponentially consistent for an unknown number of distinct "
            "outliers (Theorem 12); fix their number, or make them identical"
        )


def _one_outlier(model: Model) -> bool:
    return model.T == 1 and not model.distinct


def optimal_theorem(model: Model) -> tuple[str, Theorem]:
    _refuse_theorem_12(model)
    if model.unknown_number:
        return "Chernoff information", chernoff_limit
    if model.distinct:
        return "Proposition 7", proposition_7
    return "Theorem 1" if model.T == 1 else "Proposition 7", theorem_8


def gl_theorem(model: Model) -> tuple[str, Theorem]:
    _refuse_theorem_12(model)
    if model.known == "both":
        return optimal_theorem(model)
    if model.known == "mu":
        if not _one_outlier(model):
            raise NoAnswerError(
                "the paper has a test that knows only mu for just one outlier with one law "
                "(Appendix C); let the test know pi, both laws or neither"
            )
        return "Appendix C", theorem_8
    if model.known == "pi":
        if model.unknown_number:
            raise NoAnswerError(
                "test (39), which knows only pi, always names as many outliers as it may, so it "
                "needs their exact number; fix it, or let the test know both laws or neither"
            )
        return "Theorem 1" if _one_outlier(model) else "Theorem 8", theorem_8
    if model.unknown_number:
        return "Theorem 11", theorem_11
    if model.distinct:
        return "Theorem 9", theorem_9_distinct
    return "Theorem 2" if model.T == 1 else "Theorem 9", theorem_9


def bound_theorem(model: Model) -> tuple[str, Theorem]:
    _refuse_theorem_12(model)
    if model.unknown_number:
        raise NoAnswerError(
            "the lower bound of Theorem 10 needs the exact number of outliers; "
            "for an unknown number, the GL exponent itself is given by Theorem 11"
        )
    return "Theorem 3" if _one_outlier(model) else "Theorem 10", theorem_10
