"""Which result answers which setting, and why some settings have no answer."""

from ..core.model import Model
from ..core.rules import KNOWING, NoAnswerError, refuse_theorem_12, rule_for
from .answer import Theorem
from .known_laws import chernoff_limit, least_of_consecutive, proposition_7, theorem_1, theorem_8
from .lower_bound import theorem_3, theorem_10
from .outlier_sets import theorem_9_distinct
from .universal import theorem_2, theorem_9, theorem_11


def _one_outlier(model: Model) -> bool:
    return model.T == 1 and not model.distinct


def optimal_theorem(model: Model) -> tuple[str, Theorem]:
    refuse_theorem_12(model.unknown_number, model.distinct)
    if least_of_consecutive(model) is not None:
        return "Chernoff information", chernoff_limit
    if model.distinct:
        return "Proposition 7", proposition_7
    return ("Theorem 1", theorem_1) if model.T == 1 else ("Proposition 7", theorem_8)


def gl_theorem(model: Model) -> tuple[str, Theorem]:
    rule = rule_for(model.known, model.outlier_counts[-1], model.unknown_number, model.distinct)
    if rule is KNOWING["both"]:
        return optimal_theorem(model)
    if rule is KNOWING["mu"]:
        return "Appendix C", theorem_1
    if rule is KNOWING["pi"]:
        return ("Theorem 1", theorem_1) if _one_outlier(model) else ("Theorem 8", theorem_8)
    if model.unknown_number:
        return "Theorem 11", theorem_11
    if model.distinct:
        return "Theorem 9", theorem_9_distinct
    return ("Theorem 2", theorem_2) if model.T == 1 else ("Theorem 9", theorem_9)


def bound_theorem(model: Model) -> tuple[str, Theorem]:
    refuse_theorem_12(model.unknown_number, model.distinct)
    if model.unknown_number:
        raise NoAnswerError(
            "the lower bound of Theorem 10 needs the exact number of outliers; "
            "for an unknown number, the GL exponent itself is given by Theorem 11"
        )
    return ("Theorem 3", theorem_3) if _one_outlier(model) else ("Theorem 10", theorem_10)
