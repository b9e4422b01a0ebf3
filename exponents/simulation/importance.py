"""Importance sampling: of a stratum from its tilt if that serves, and else from urns or shells.

Where a tilt does not serve, the reason goes to the logger "exponents", at the level INFO.
"""

import logging
from dataclasses import replace
from functools import partial

import numpy as np

from ..core.probability import Probability
from ..procedures.hints.stratum import Stratum
from ..procedures.verdicts import Mistake
from .experiment import Experiment
from .mixture import mixture_sampler
from .plan import Plan
from .running import ROUGH, UNTRUSTWORTHY, Runner
from .shells import ShellSampler, shell_sampler
from .tilted import Tilting, tilted_sampler
from .weighting import Completion, StratumSampler, WholeTables

_log = logging.getLogger("exponents")

_POOR_TILT = 150
"""A second moment at which a tilt has several modes. Urns reach that or less on a few symbols."""

_TOO_MANY_SYMBOLS_FOR_URNS = 15
"""Three rows then have too many free counts for a covariance, and the urns' variance grows."""

_NEARBY = 0.4  # in log n: a plan's urns serve so far as a start

_FEWEST_ERRORS = 50  # effective ones, in a pilot that stands as the estimate: they give 14%


def _completion(experiment: Experiment, stratum: Stratum, tilting: Tilting | None) -> Completion:
    if tilting and experiment.has_very_many_rivals:
        if completion := tilting.rivals_left_out(sharp=True):
            return completion
        _log.info("a rival's score has no smooth tail, so whole tables are drawn")
    experiment.require_whole_tables()
    return WholeTables(experiment, stratum)


def _adaptive(stratum: Stratum, completion: Completion) -> StratumSampler:
    if stratum.shell_cost is None or np.count_nonzero(stratum.hypothesis.model.pi) < 2:
        return mixture_sampler(stratum, completion)
    return shell_sampler(stratum, stratum.shell_cost, completion)


def plan_for(
    experiment: Experiment, tilting: Tilting, completion: Completion, runner: Runner
) -> Plan:
    """For a stratum with a pairwise error: its tilt, after one pilot; or else untuned urns."""
    stratum = tilting.stratum
    if experiment.mistake is Mistake.WRONG_NAME and experiment.test.abstains:
        # A wrong name then takes more than a pairwise error, whose tilt is only a first guess.
        suggested = [tilting.proposal] if tilting.proposal else []
        return Plan([mixture_sampler(stratum, completion, suggested)])

    sampler = tilted_sampler(tilting, completion)
    if sampler is None:
        _log.info("no tilt of the counts reaches the errors, so a proposal is fitted to them")
        return Plan([_adaptive(stratum, completion)])

    plan = Plan([sampler]).after_a_pilot(runner.rng, runner.is_rough)
    # On many symbols, and on the thin shell of false alarms, urns are worse than any tilt.
    urns_could_serve = (
        experiment.has_outliers and len(experiment.model.pi) < _TOO_MANY_SYMBOLS_FOR_URNS
    )
    if plan.pilot.second_moment < (_POOR_TILT if urns_could_serve else np.inf):
        return plan
    _log.info("the tilt's second moment is %.3g, so urns are used", plan.pilot.second_moment)
    return Plan([mixture_sampler(stratum, completion)])


def _aim_is_rough(runner: Runner, plan: Plan) -> bool:
    saw_errors = plan.pilot.log_value > -np.inf
    return saw_errors and runner.aim(plan.pilot.log_value) >= ROUGH


def _pilot_will_do(runner: Runner, plan: Plan) -> bool:
    """A pilot may understate its variance. So that must be within half of what the aim allows, and
    the pilot must have seen enough errors, however rough the aim is."""
    if runner.trials or not _aim_is_rough(runner, plan):
        return False
    allowed = min(runner.aim(plan.pilot.log_value) ** 2 / 2, 1 / _FEWEST_ERRORS)
    return plan.pilot.relative_variance < allowed


def together(experiment: Experiment, plans: list[Plan], runner: Runner) -> Plan:
    """One plan for all the strata, tuned. A lone tilt has had the one pilot that it needs."""
    if len(plans) == 1 and plans[0].pilot.log_value > -np.inf:
        return plans[0]
    guess = Plan.guessed([plan.samplers[0] for plan in plans])
    plan = guess.taught_by(experiment.recall("plan", _NEARBY))
    plan = plan.tuned(runner.rng, runner.is_rough, partial(_pilot_will_do, runner))
    experiment.remember("plan", plan)
    return plan


def _run(plan: Plan, runner: Runner) -> Probability:
    if _pilot_will_do(runner, plan):
        return plan.pilots_estimate
    if plan.pilot.log_value == -np.inf:  # more trials are unlikely to see enough errors
        runner = replace(runner, share_of_budget=runner.share_of_budget / 20)
    return runner.run(plan.sampler(rough=_aim_is_rough(runner, plan)))


def importance(experiment: Experiment, strata: list[Stratum], runner: Runner) -> Probability:
    plans = []
    for stratum in strata:
        if stratum.pairwise is None:
            plans.append(Plan([_adaptive(stratum, _completion(experiment, stratum, None))]))
        else:
            tilting = Tilting(stratum, stratum.pairwise)
            completion = _completion(experiment, stratum, tilting)
            plans.append(plan_for(experiment, tilting, completion, runner))

    plan = together(experiment, plans, runner)
    found = _run(plan, runner)
    if found.relative_error < UNTRUSTWORTHY or not isinstance(plan.samplers[0], ShellSampler):
        return found

    # Shells fail where a few whole tables make up the errors, and urns may not.
    urns = Plan.guessed([mixture_sampler(own.stratum, own.completion) for own in plan.samplers])
    by_urns = _run(urns.tuned(runner.rng, runner.is_rough, lambda _: False), runner)
    return min(found, by_urns, key=lambda either: either.relative_error)


def untuned(experiment: Experiment, strata: list[Stratum], runner: Runner) -> Probability:
    """One pilot's worth of trials from the first guesses, which have learnt nothing of their
    own."""
    samplers = [mixture_sampler(stratum, WholeTables(experiment, stratum)) for stratum in strata]
    plan = Plan.guessed(list(samplers))
    return replace(runner, trials=plan.chunk).run(plan.sampler(rough=True))
