"""The test for which the flags of `Model` and of `detect` are shorthand."""

from ..core.model import FalseAlarm
from ..core.rules import NoAnswerError
from ..procedures import Given, Procedure, Test, as_procedure
from ..procedures.gl import GL
from ..procedures.vanishing import Vanishing
from .level import AtLevel


def procedure_for(
    test: Test, given: Given, false_alarm: FalseAlarm, dispersion: float | None
) -> Procedure:
    namer = as_procedure(test, given)
    if false_alarm is None:
        return namer
    if namer.abstains:
        raise NoAnswerError(f"the {namer.title} has its own rule for 'none'; drop false_alarm")
    judge = namer if isinstance(namer, GL) else GL().told(given)
    if false_alarm == "vanishing":
        return Vanishing(namer=namer, judge=judge, given=given)
    judge = judge.against_no_outlier
    return AtLevel(false_alarm, dispersion, namer=namer, judge=judge, given=given)
