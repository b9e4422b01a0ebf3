"""The two parts of the error of a test that may answer "none": misses, and wrong names.

The wrong names are the harder to sample. But those of the same test, if it never answered "none",
are easy, and they differ only by tables that are missed:

    P(never silent, and wrong) − P(miss)  ≤  P(wrong name)  ≤  P(never silent, and wrong).

So where either of those two is negligible, the wrong names need no run of their own.
"""

from dataclasses import replace

import numpy as np

from ..core.probability import Probability
from ..procedures.abstaining import Abstaining
from ..procedures.verdicts import Mistake
from .experiment import Experiment
from .methods import Method, estimate
from .running import UNTRUSTWORTHY, Runner

_NEGLIGIBLE = 0.2  # of a standard error
_FIRST_LOOK = 0.2  # the relative error of a run that only has to show the size


def part(experiment: Experiment, method: Method, runner: Runner) -> Probability:
    """A search for a target comes back to a length, and then keeps what is already sharp enough."""
    if not runner.has_a_target:
        return estimate(experiment, method, runner)
    found = experiment.recall("estimate", within=0)
    # An upper limit may be off by all of itself.
    if found is None or min(found.relative_error, 1) > runner.aim(found.log_value):
        found = estimate(experiment, method, runner)
        experiment.remember("estimate", found)
    return found


def _log_at_most(found: Probability) -> float:
    """Five standard errors above it."""
    return found.log_value + (0 if found.is_upper_limit else np.log1p(5 * found.relative_error))


def _wrong_names(naming: Experiment, miss: Probability, runner: Runner) -> Probability:
    rough_runner = replace(runner, precision=_FIRST_LOOK, log_beside=-np.inf)
    rough = part(naming.never_silent, "auto", rough_runner)
    if rough.relative_error <= UNTRUSTWORTHY:
        log_share = np.log(_NEGLIGIBLE * runner.precision)
        misses_are_negligible = _log_at_most(miss) < log_share + rough.log_value
        # If no miss was seen, a search for a target leaves them out of the sum in any case.
        if misses_are_negligible or (miss.is_upper_limit and runner.has_a_target):
            return part(naming.never_silent, "auto", runner)
        log_sum = max(runner.log_beside, runner.log_target)
        if runner.has_a_target and _log_at_most(rough) < log_share + log_sum:
            return Probability(_log_at_most(rough), np.inf, "bound", rough.trials)
    return part(naming, "auto", runner)


def misses_and_wrong_names(
    naming: Experiment, method: Method, runner: Runner
) -> tuple[Probability, Probability]:
    miss = part(replace(naming, mistake=Mistake.MISS), method, runner)
    if not miss.is_upper_limit:  # wrong names need be sharp only as far as they add to it
        runner = replace(runner, log_beside=miss.log_value)
    is_free_to_choose = method == "auto" and runner.trials is None and miss.method != "exact"
    if is_free_to_choose and isinstance(naming.test, Abstaining):
        return miss, _wrong_names(naming, miss, runner)
    return miss, part(naming, method, runner)
