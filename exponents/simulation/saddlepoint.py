"""The error probability without sampling, for a test whose errors are pairwise.

    P ≈ (M − 1) × Φ(−z) × the union ratio × the skewness factor,

where Φ(−z) is the saddlepoint approximation for one rival. docs/tilting.md has the mathematics.
"""

import numpy as np
from scipy.special import log_ndtr

from ..core.exponent import quietly
from ..core.method_of_types import every_type, log_types
from ..core.probability import Probability
from ..core.rules import NoAnswerError
from ..procedures.hints.pairwise import PairwiseError
from .experiment import Experiment
from .importance import plan_for, together
from .running import Runner
from .tilted import Tilting
from .tilted.rivals import IndependentRivals
from .tilted.saddle import straying_row
from .tilted.skewness import is_nearly_normal, skewness_factor
from .tilted.tilt import TOTALS_AND_DIFFERENCE
from .weighting import WholeTables

_FEW_TYPES = 30_000  # which are summed in about the time of a saddlepoint

_PRECISION_OF_DRAWS = 0.03  # well within the saddlepoint's own error
_MOST_CHUNKS = 25  # of draws, so that an approximation stays quick


def _by_types(experiment: Experiment, pairwise: PairwiseError) -> float | None:
    """With a law known the rows are scored apart, and no rest smooths the steps of the counts.
    So if the types are few, they are summed over."""
    mu = experiment.outlier_laws[0]
    n = experiment.n
    log_most_types = max(log_types(mu, n), log_types(experiment.model.pi, n))
    if pairwise.uses_rest or log_most_types >= np.log(_FEW_TYPES):
        return None
    rivals = IndependentRivals.of(experiment, pairwise, _FEW_TYPES)
    counts, logs = every_type(mu, n)
    return None if rivals is None else rivals.log_error(pairwise.limit_scores(counts), logs)


@np.errstate(all="ignore")
def _by_formula(tilting: Tilting) -> float | None:
    saddle = tilting.saddle
    row = straying_row(tilting.stratum, tilting.pairwise)
    if saddle is None or not is_nearly_normal(saddle, row) or tilting.overlap is None:
        return None
    one_rival = log_ndtr(-saddle.normal_score(TOTALS_AND_DIFFERENCE))
    corrections = tilting.overlap.union_ratio * skewness_factor(saddle, row)
    return one_rival + tilting.stratum.log_copies + np.log(corrections)


def _by_fixed_draws(experiment: Experiment, tilting: Tilting) -> float:
    """Where the tilt is far from normal, a fixed set of draws is summed over instead."""
    runner = Runner(np.random.default_rng(0), precision=_PRECISION_OF_DRAWS)
    completion = tilting.rivals_left_out(sharp=False) or WholeTables(experiment, tilting.stratum)
    plan = together(experiment, [plan_for(experiment, tilting, completion, runner)], runner)
    if plan.pilot.relative_variance < _PRECISION_OF_DRAWS**2:
        return plan.pilot.log_value
    sampler = plan.sampler(rough=True)._replace(
        most_trials=_MOST_CHUNKS * plan.chunk, added_error=0
    )
    found = runner.run(sampler)
    if found.relative_error > 3 * _PRECISION_OF_DRAWS:
        raise NoAnswerError("the tilted counts have too many modes; use method='auto'")
    return found.log_value


def saddlepoint(experiment: Experiment) -> Probability:
    """It raises `NoAnswerError` wherever it could be far off."""
    strata = experiment.hinted_strata if experiment.hints.errors_are_pairwise else None
    if not strata or (pairwise := strata[0].pairwise) is None:
        raise NoAnswerError(
            "the saddlepoint is for GL tests that always name one outlier; use method='auto'"
        )
    with quietly():
        convex = experiment.test.exponent(experiment.model).convex
    if not convex:
        raise NoAnswerError(
            "in the non-convex regime the errors have several modes, and the saddlepoint "
            "would be far off; use method='auto'"
        )

    tilting = Tilting(strata[0], pairwise)
    log_value = _by_types(experiment, pairwise)
    if log_value is None:
        if tilting.stratum.least_cost in (0, np.inf):
            raise NoAnswerError("the laws are equal, or the test cannot err")
        log_value = _by_formula(tilting)
    if log_value is None:
        log_value = _by_fixed_draws(experiment, tilting)
    return Probability.approximately(float(min(log_value, 0)), "saddlepoint")
