"""The test for which the flags of `Model` and of `detect` are shorthand."""

from ..core.model import FalseAlarm
from ..core.rules import NoAnswerError
from ..procedures import Given, Procedure, Test, as_procedure, refuse_two_rules_for_none
from ..procedures.gl import GL
from ..procedures.vanishing import Vanishing
from .level import AtLevel


def judge_for(given: Given) -> GL:
    """The GL test that weighs the evidence for another test.

    If the paper has none that uses the laws given, it is the one that knows no law.
    """
    try:
        return GL().told(given)
    except NoAnswerError:
        return GL().told(Given(given.sizes))


def procedure_for(
    test: Test, given: Given, false_alarm: FalseAlarm, dispersion: float | None
) -> Procedure:
    namer = as_procedure(test, given)
    if false_alarm is None:
        return namer
    refuse_two_rules_for_none(namer, false_alarm)
    judge = namer if isinstance(namer, GL) else judge_for(given)
    if false_alarm == "vanishing":
        return Vanishing(namer=namer, judge=judge, given=given)
    judge = judge.against_no_outlier
    return AtLevel(false_alarm, dispersion, namer=namer, judge=judge, given=given)
