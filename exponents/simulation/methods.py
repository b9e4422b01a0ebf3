"""The choice of a method. docs/simulation.md has it as a table."""

from __future__ import annotations

from dataclasses import replace
from typing import Literal

import numpy as np

from ..core.method_of_types import log_choose
from ..core.probability import Probability
from ..procedures.hints.stratum import MOST_STRATA
from ..procedures.verdicts import Mistake
from .exact import exact, is_quick
from .experiment import Experiment
from .plain import errors_are_common, plain
from .running import Runner

Method = Literal["auto", "exact", "plain", "importance", "saddlepoint"]

_TILT_IS_QUICKER = 0.01
"""Below this chance of a pairwise error. Plain trials then take 250,000 tables, and a tilt
10,000."""

_DEAR_TABLES = 10**5
"""With more counts than this, even a plain pilot takes longer than the whole run of a tilt."""


def choose(experiment: Experiment, rng: np.random.Generator) -> Method:
    if is_quick(experiment):
        return "exact"
    if experiment.has_very_many_rivals and experiment.table_size > _DEAR_TABLES:
        return "importance"
    least_share = _TILT_IS_QUICKER if experiment.hints.errors_are_pairwise else 0.0
    if errors_are_common(experiment, least_share, rng):
        return "plain"
    return "importance" if experiment.strata else "plain"


def _can_only_guess(experiment: Experiment) -> bool:
    """Whether the laws are equal, and the test always names T rows."""
    model = experiment.model
    always_names_T = not (experiment.test.abstains or model.unknown_number)
    return always_names_T and bool((model.mu == model.pi).all())


def _sampled(experiment: Experiment, method: Method, runner: Runner) -> Probability:
    if method == "importance":
        from .importance import importance  # SciPy loads on first use

        if not experiment.strata:
            raise ValueError(
                "importance sampling found none of this test's errors, or more than "
                f"{MOST_STRATA:,} kinds of them; use method='plain'"
            )
        found = importance(experiment, runner)
        # A run that saw no error proves nothing, but a plain one gives an upper limit.
        if not found.is_upper_limit:
            return found
    return plain(experiment, runner)


def estimate(experiment: Experiment, method: Method, runner: Runner) -> Probability:
    """The probability of the experiment's mistake."""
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
