"""Check an exponent against simulations of the test itself."""

from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Floats, Ints, Seed
from ..core.display import html_table
from ..core.model import Model, require_one_point
from ..core.probability import Probability
from ..core.progress import ticking, with_progress
from ..procedures import Test
from ..procedures.verdicts import Mistake
from .error_probability import ErrorProbability, gather
from .methods import agree
from .running import ROUGH, Runner, Workers, mapper_for
from .simulator import MOST_SIMULATED_SAMPLES, Outcome, Simulator, simulator_for

TOLERANCE = 0.01

_LENGTHS = 6  # twice the number of parameters that are fitted

_DEPTH = 150
"""nE at the shortest length, on up to five symbols. The fit leaves out terms of order K²/nE in
log P, and must find nE to 1%: so beyond five symbols this grows with K."""

_SPAN = 8
"""The longest n over the shortest, at that depth. It tells the slope from the power of n."""

_TRIALS_AT_A_SHORT_LENGTH = 10_000  # of which about 100 or more err

_NAMES = {
    None: "Error probability",
    Mistake.MISS: "Chance of a false 'none'",
    Mistake.WRONG_NAME: "Chance of a wrong name",
}

_RIPPLE = 0.05
"""How far integer counts may put log P off any smooth curve."""


@dataclass(frozen=True, eq=False, repr=False)
class CrossCheck:
    """The fit of log P = −fitted·n + power·log n + constant to the error probabilities `points`.

    The first point is not fitted. It is from plain trials, at a length at which they still see
    errors, and `sampled` is what importance sampling gives there.
    """

    predicted: float
    fitted: float
    standard_error: float
    power: float
    constant: float
    points: ErrorProbability
    sampled: Probability
    counted: str = "Error probability"
    """What the `points` are. For a test that may answer "none", it may be one kind of mistake."""

    @property
    def sampler_agrees(self) -> bool:
        """With the plain trials. If those saw no error, it has only to be below their limit."""
        by_plain = self.points[0]
        if by_plain.is_upper_limit:
            return bool(self.sampled.log_value <= by_plain.log_value)
        return agree(self.sampled, by_plain)

    @property
    def agrees(self) -> bool:
        """Whether the fit, give or take two standard errors, is within 1% of the prediction,
        and the sampler agrees with the plain trials."""
        gap = abs(self.fitted - self.predicted) + 2 * self.standard_error
        return gap <= TOLERANCE * self.predicted and self.sampler_agrees

    def _repr_html_(self) -> str:
        names = "predicted", "fitted", "standard_error", "agrees"
        return html_table("Cross-check, in nats", {name: getattr(self, name) for name in names})

    def __repr__(self) -> str:
        short, *n = self.points.n
        verdict = "agrees" if self.sampler_agrees else "DOES NOT agree"
        return (
            f"Predicted exponent {self.predicted:.6g}, fitted {self.fitted:.6g} ± "
            f"{self.standard_error:.2g}: they {'agree' if self.agrees else 'DO NOT agree'} to 1%\n"
            f"  from {len(n)} lengths, n = {n[0]:,} to {n[-1]:,}\n"
            f"  at n = {short:,} the sampler {verdict} with plain trials"
        )


def _precision(depth: float) -> float:
    """Beside a logarithm in the hundreds or thousands, a rough probability is ample: an error of
    a 4,000th of nE is a fortieth of the tolerance."""
    return float(np.clip(depth / 4000, 0.2, 0.5))


def _fitted_mistake(simulator: Simulator, judged_by_misses: bool) -> Mistake | None:
    """The one whose exponent is predicted, or None for any wrong answer.

    A level leaves the exponent that of the wrong names.
    """
    if judged_by_misses:
        return Mistake.MISS
    has_own_rule_for_none = simulator.test.abstains and simulator.model.false_alarm is None
    return None if has_own_rule_for_none else Mistake.WRONG_NAME


def _at_a_short_length(
    simulator: Simulator, mistake: Mistake | None, n: int, runner: Runner
) -> tuple[int, Outcome, Outcome]:
    """The longest length, up to n, at which plain trials still err; their outcome; and the
    sampler's."""
    short, affordable = simulator.longest_plain(mistake or Mistake.WRONG_NAME, n)
    runner = replace(runner, trials=min(_TRIALS_AT_A_SHORT_LENGTH, affordable), precision=ROUGH)
    by_plain = simulator.worst(short, "plain", runner, mistake)
    return short, by_plain, simulator.worst(short, "importance", runner, mistake)


def _misses_are_negligible(simulator: Simulator, n: int, exponent: float) -> bool:
    """Whether they cost 10 nats more than a wrong name, even if the exponent is 2% off."""
    if not simulator.test.abstains:
        return True
    experiments = [simulator.experiment(n, truth, Mistake.MISS) for truth in simulator.truths]
    costs = [stratum.least_cost for e in experiments for stratum in e.hinted_strata or []]
    return min(costs, default=np.inf) > (1 + 2 * TOLERANCE) * n * exponent + 10


def _shortest(simulator: Simulator, mistake: Mistake | None, exponent: float) -> int:
    """A length from which the exponent dominates, and the mistake that is fitted does too."""
    model = simulator.model
    if not 0 < exponent < np.inf:
        raise ValueError(f"the exponent is {exponent}, so there is no rate of decay to fit")
    depth = _DEPTH * max(1, len(model.pi) / 5)
    n = max(round(depth / exponent), 100)  # with fewer samples, the ripples are large
    while n * _SPAN * model.M <= MOST_SIMULATED_SAMPLES:
        if mistake is not Mistake.WRONG_NAME or _misses_are_negligible(simulator, n, exponent):
            return n
        n = round(1.5 * n)
    raise ValueError(
        f"checking the exponent {exponent:.3g} needs more than {MOST_SIMULATED_SAMPLES:.0e} "
        "samples a trial; try laws that are further apart, or a smaller M"
    )


def _lengths(shortest: int, exponent: float) -> Ints:
    # Deeper down a shorter span is as sharp, and the sampling is slower.
    span = np.clip(_SPAN * np.sqrt(_DEPTH / (shortest * exponent)), 2, _SPAN)
    return np.rint(np.geomspace(shortest, span * shortest, _LENGTHS)).astype(np.int64)


def _fit(n: Ints, logs: Floats, errors: Floats) -> tuple[float, float, float, float]:
    """The exponent, its standard error, the power and the constant."""
    weights = 1 / np.hypot(errors, _RIPPLE)
    design = np.column_stack([-n / n[0], np.log(n), np.ones(len(n))]) * weights[:, None]
    least_squares = np.linalg.pinv(design)
    coefficients = least_squares @ (logs * weights)
    slope, power, constant = coefficients

    # If the points scatter more than their error bars say, the standard error grows to match.
    residuals = design @ coefficients - logs * weights
    mean_square = residuals @ residuals / (len(n) - len(coefficients))
    error = np.sqrt(max(mean_square, 1) * least_squares[0] @ least_squares[0])
    return float(slope / n[0]), float(error / n[0]), float(power), float(constant)


@ticking("Simulating")
def cross_check(
    model: Model,
    *,
    test: Test = None,
    predicted: float | None = None,
    rng: Seed = None,
    workers: Workers = 1,
) -> CrossCheck:
    """Fit the exponent to simulated error probabilities, and compare it with `predicted`.

    The lengths are chosen so that the probabilities run from about e⁻¹⁵⁰ to e⁻¹²⁰⁰. Each trial is
    decided by the test's own statistic; the solver only suggests where to sample.

    Parameters
    ----------
    model
        One pair of laws, and one M.
    test
        As in `error_exponent`. By default, the GL test. For `Reject` it is the chance of a false
        "none" that is fitted, and `reject_exponent` that is predicted.
    predicted
        In nats. By default, `error_exponent(model, test)`.
    rng, workers
        As in `error_probability`.

    Returns
    -------
    CrossCheck

    References
    ----------
    R. R. Bahadur and R. Ranga Rao, "On deviations of the sample mean", Annals of Mathematical
    Statistics 31(4), 1960, for the form of the fit.

    Examples
    --------
    >>> cross_check(Model(mu=[0.3, 0.7], pi=[0.7, 0.3], M=5), rng=0).agrees
    True
    """
    if model.shape:
        require_one_point(model, "a cross-check")
    simulator = simulator_for(model, test)
    of_misses = simulator.test.hints.miss_exponent(model)
    mistake = _fitted_mistake(simulator, of_misses is not None)
    exponent = simulator.exponent.value if of_misses is None else of_misses.value
    n = _lengths(_shortest(simulator, mistake, exponent), exponent)
    predicted = float(exponent if predicted is None else predicted)
    if not 0 <= predicted < np.inf:
        raise ValueError(f"predicted is {predicted}; give a finite exponent, in nats")

    with mapper_for(workers) as mapper:
        runner = Runner(np.random.default_rng(rng), mapper)
        deep = []
        for length in with_progress(n.tolist(), "lengths"):
            rough = replace(runner, precision=_precision(length * exponent))
            deep.append(simulator.worst(length, "importance", rough, mistake))
        short, by_plain, sampled = _at_a_short_length(simulator, mistake, n[0].item(), runner)
    fitted = gather(n, deep)
    if fitted.is_upper_limit.any():
        raise ValueError("importance sampling found no error at some length, so nothing was fitted")
    fit = _fit(n, fitted.log_value, fitted.relative_error)
    points = gather(np.append(short, n), [by_plain, *deep])
    counted = _NAMES[mistake if simulator.test.abstains else None]
    return CrossCheck(predicted, *fit, points, sampled.error, counted)
