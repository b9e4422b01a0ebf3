"""Check an exponent against simulations of the test itself."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats, Ints, Seed
from ..core.display import html_table
from ..core.model import Model, require_one_point
from ..core.progress import ticking, with_progress
from ..core.rules import NoSaddleError
from ..procedures import Test
from .error_probability import ErrorProbability, gather
from .experiment import Mistake
from .running import Runner, Workers, mapper_for
from .simulator import MOST_SAMPLES, Simulator

TOLERANCE = 0.01

_DEPTH = 150  # −log of the largest probability that is fitted
_SPAN = 8  # the longest n over the shortest, at that depth


@dataclass(frozen=True, eq=False, repr=False)
class CrossCheck:
    """The fit of log P = −fitted·n + power·log n + constant to the error probabilities `points`."""

    predicted: float
    fitted: float
    standard_error: float
    power: float
    constant: float
    points: ErrorProbability

    @property
    def agrees(self) -> bool:
        """Whether the fit, give or take two standard errors, is within 1% of the prediction."""
        gap = abs(self.fitted - self.predicted) + 2 * self.standard_error
        return gap <= TOLERANCE * self.predicted

    def _repr_html_(self) -> str:
        names = "predicted", "fitted", "standard_error", "agrees"
        return html_table("Cross-check, in nats", {name: getattr(self, name) for name in names})

    def __repr__(self) -> str:
        n = self.points.n
        return (
            f"Predicted exponent {self.predicted:.6g}, fitted {self.fitted:.6g} ± "
            f"{self.standard_error:.2g}: they {'agree' if self.agrees else 'DO NOT agree'} to 1%\n"
            f"  from {len(n)} lengths, n = {n[0]:,} to {n[-1]:,}"
        )


def _precision(log_value: float) -> float:
    """Beside a logarithm in the hundreds or thousands, a rough probability is ample."""
    return float(np.clip(-log_value / 4000, 0.2, 0.5))


def _shortest(simulator: Simulator, exponent: float) -> int:
    """A length from which the exponent dominates, and the error that is fitted does too."""
    model = simulator.model
    if not 0 < exponent < np.inf:
        raise ValueError(f"the exponent is {exponent}, so there is no rate of decay to fit")
    n = max(_DEPTH * max(1, len(model.pi) / 5) / exponent, 100)
    while True:
        if n * _SPAN * model.M > MOST_SAMPLES:
            raise ValueError(
                f"checking the exponent {exponent:.3g} needs more than {MOST_SAMPLES:.0e} "
                "samples a trial; try laws that are further apart, or a smaller M"
            )
        experiments = (simulator.experiment(round(n), truth) for truth in simulator.truths)
        costs = (way.least_cost(e) for e in experiments for way in e.test.misses(e))
        if simulator.test.miss_exponent(model) or all(
            cost > 1.02 * n * exponent + 10 for cost in costs
        ):
            return round(n)
        n *= 1.5


def _lengths(shortest: int, exponent: float) -> Ints:
    # Deeper down a shorter span is as sharp, and the sampling is slower.
    span = np.clip(_SPAN * np.sqrt(_DEPTH / (shortest * exponent)), 2, _SPAN)
    return np.rint(np.geomspace(shortest, span * shortest, 6)).astype(np.int64)


def _fit(n: Ints, logs: Floats, errors: Floats) -> tuple[float, float, float, float]:
    """The exponent, its standard error, the power and the constant."""
    weights = 1 / np.hypot(errors, 0.05)  # the 0.05 allows for the ripple of whole counts
    design = np.column_stack([-n / n[0], np.log(n), np.ones(len(n))]) * weights[:, None]
    solution = np.linalg.pinv(design)
    slope, power, constant = fit = solution @ (logs * weights)
    misfit = np.sum((design @ fit - logs * weights) ** 2) / (len(n) - 3)
    error = np.sqrt(max(misfit, 1) * solution[0] @ solution[0])
    return float(slope / n[0]), float(error / n[0]), float(power), float(constant)


def _by_the_saddlepoint(simulator: Simulator, longest: int) -> int:
    """The least length, up to `longest`, from which the fit would be within a third of 1%."""
    exponent = simulator.exponent.value
    shortest = min(int(_DEPTH / exponent) + 100, longest)
    while shortest < longest:
        n = _lengths(shortest, exponent)
        logs = np.array([simulator.approximation(k) for k in n.tolist()])
        if abs(_fit(n, logs, 0 * logs)[0] / exponent - 1) < TOLERANCE / 3:
            break
        shortest *= 2
    return min(shortest, longest)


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
    require_one_point(model, "a cross-check")
    simulator = Simulator(model, test)
    of_misses = simulator.test.miss_exponent(model)
    exponent = (of_misses or simulator.exponent).value
    predicted = float(exponent if predicted is None else predicted)
    if not 0 <= predicted < np.inf and 0 < exponent < np.inf:
        raise ValueError(f"predicted is {predicted}; give a finite exponent, in nats")
    shortest = _shortest(simulator, exponent)
    mistake = Mistake.MISS if of_misses else Mistake.WRONG_NAME
    with suppress(NoSaddleError):
        shortest = _by_the_saddlepoint(simulator, shortest)
    n = _lengths(shortest, exponent)
    with mapper_for(workers) as mapper:
        runner = Runner(np.random.default_rng(rng), mapper, precision=_precision)
        found = [
            simulator.worst_part(k, mistake, runner) for k in with_progress(n.tolist(), "lengths")
        ]
    points = gather(n, found)
    if points.is_upper_limit.any():
        raise ValueError("importance sampling found no error at some length, so nothing was fitted")

    return CrossCheck(predicted, *_fit(n, points.log_value, points.relative_error), points)
