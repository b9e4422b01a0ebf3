"""The choice of a method. docs/simulation.md has it as a table."""

from __future__ import annotations

import warnings
from dataclasses import replace
from typing import Literal

import numpy as np

from ..core.method_of_types import log_choose
from ..core.probability import Probability
from ..procedures.hints.stratum import MOST_STRATA
from ..procedures.verdicts import Mistake
from . import searched
from .exact import exact, is_quick
from .experiment import Experiment
from .plain import errors_are_common, most_trials, pilot_trials, plain
from .running import Runner

Method = Literal["auto", "exact", "plain", "importance", "saddlepoint"]

_WEIGHTING_IS_QUICKER = 0.01
"""Below this chance of an error whose centre is known. Plain trials then take 250,000 tables, and
weighted ones from 10,000 to 40,000."""

_DEAR_TABLES = 10**5
"""With more counts than this, even a plain pilot takes longer than the whole run of a tilt."""

_CHECKED_WITHIN = 0.3  # in log n: one check of the centres against plain trials serves so far


def choose(experiment: Experiment, rng: np.random.Generator) -> Method:
    if is_quick(experiment):
        return "exact"
    if experiment.has_very_many_rivals and experiment.table_size > _DEAR_TABLES:
        return "importance"
    has_one_stratum = experiment.test.given.T == 1 and experiment.hints.treats_rows_alike
    has_one_known_stratum = has_one_stratum and experiment.hinted_strata
    least_share = _WEIGHTING_IS_QUICKER if has_one_known_stratum else 0.0
    key = experiment.kind, "rare from"
    if experiment.n < experiment.memo.get(key, np.inf):
        if errors_are_common(experiment, least_share, rng):
            return "plain"
        experiment.memo[key] = experiment.n
    return "plain" if experiment.hinted_strata == [] else "importance"


def _can_only_guess(experiment: Experiment) -> bool:
    """Whether the laws are equal, and the test always names T rows."""
    model = experiment.model
    always_names_T = not (experiment.test.abstains or model.unknown_number)
    return always_names_T and bool((model.mu == model.pi).all())


def agree(first: Probability, second: Probability) -> bool:
    """To four standard errors, which chance exceeds once in 16,000 times."""
    error = np.hypot(first.relative_error, second.relative_error)
    return bool(abs(first.log_value - second.log_value) <= 4 * error < np.inf)


def _about_searched_errors(experiment: Experiment, runner: Runner) -> Probability:
    """The error bar is only as tight as the sampler's agreement with plain trials."""
    from .importance import importance, untuned  # SciPy loads on first use

    # A test that names by another one's rule errs where that one does.
    namer = experiment.never_silent if experiment.is_named_by_another else experiment
    centres = searched.centres(namer)
    if not centres:  # the mistake may never happen, so a short run gives its upper limit
        return plain(experiment, replace(runner, trials=runner.trials or pilot_trials(experiment)))
    found = importance(experiment, searched.strata_about(experiment, centres), runner)

    witness = searched.witness(namer)
    if witness is None:
        return found
    if (there := namer.recall("at the witness", _CHECKED_WITHIN)) is None:
        shorter = namer.at_length(witness.n)
        there = untuned(shorter, searched.strata_about(shorter, centres), runner)
        namer.remember("at the witness", there)
    if there.is_upper_limit or agree(there, witness.probability):
        return found
    discrepancy = np.expm1(abs(there.log_value - witness.probability.log_value))
    plain_errors = found.value * most_trials(experiment)  # k of them give an error of 1/√k
    if plain_errors > 1 / min(discrepancy, 0.2) ** 2:
        return plain(experiment, runner)
    warnings.warn(
        f"at n = {witness.n}, importance sampling gives {there} and plain trials "
        f"{witness.probability}; so the error bar is widened by their difference",
        stacklevel=2,
    )
    return replace(found, relative_error=float(np.hypot(found.relative_error, discrepancy)))


def _sampled(experiment: Experiment, method: Method, runner: Runner) -> Probability:
    if method == "plain":
        return plain(experiment, runner)
    strata = experiment.hinted_strata
    if strata is None:
        found = _about_searched_errors(experiment, runner)
    elif strata:
        from .importance import importance  # SciPy loads on first use

        found = importance(experiment, strata, runner)
    else:
        raise ValueError(
            f"this test has more than {MOST_STRATA:,} kinds of error, which are too many for "
            "importance sampling; use method='plain'"
        )
    # Weighted trials that saw no error prove nothing, but plain ones give an upper limit.
    saw_nothing = found.is_upper_limit and found.method == "importance"
    if not saw_nothing:
        return found
    if runner.has_a_target:  # the limit is 3/trials, and need only be within the aim
        enough = 3 / runner.precision / np.exp(runner.log_target)
        runner = replace(runner, trials=int(min(enough, 4 * pilot_trials(experiment))))
    return plain(experiment, runner)


def estimate(experiment: Experiment, method: Method, runner: Runner) -> Probability:
    """The probability of the experiment's mistake."""
    effort = runner.share_of_budget * (0.1 if runner.is_rough else 1)
    experiment = replace(experiment, test=experiment.test.at_effort(effort))
    if method == "auto":
        if _can_only_guess(experiment):
            log_sets = log_choose(experiment.model.M, experiment.model.T)
            return Probability(np.log1p(-np.exp(-log_sets)))
        method = choose(experiment, runner.rng)
    if method == "exact":
        return exact(experiment)
    if method == "saddlepoint":
        from .saddlepoint import saddlepoint  # SciPy loads on first use

        return saddlepoint(experiment)

    found = _sampled(experiment, method, runner)
    if experiment.mistake is Mistake.WRONG_NAME:
        return found
    added_error = experiment.hints.added_error(found.log_value)
    return replace(found, relative_error=np.hypot(found.relative_error, added_error))
