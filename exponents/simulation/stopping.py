"""How long a sequential test takes."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Ints, Seed, Shaped
from ..core.display import html_table
from ..core.model import Model, as_integers, error_level, require_one_point
from ..core.progress import ticking, with_progress
from ..core.rules import NoAnswerError
from ..procedures.gl.sequential import State, run_trials
from ..theorems import sequential_exponent
from .running import Runner, Workers, mapper_for

StoppingRule = Literal["mixture", "usual"]

_DEFAULT_SAMPLES = 5 * 10**8  # over all the trials: a few seconds
_FEWEST_TRIALS, _USUAL_TRIALS = 50, 2000  # for a mean to about 7%, and to 1%
_MOST_SAMPLES_IN_A_TRIAL = 10**11  # some minutes
_SAMPLES_IN_A_CHUNK = 10**6
_COUNTS_PER_CALL = 5 * 10**6  # that one compiled call looks at; Ctrl-C is heard between calls


@dataclass(frozen=True, eq=False, repr=False)
class StoppingTime:
    """The `lengths` at which the trials stopped, and the share of them that was `wrong`."""

    lengths: Ints
    wrong: float
    error: float

    @property
    def trials(self) -> int:
        return len(self.lengths)

    @property
    def mean(self) -> float:
        return float(self.lengths.mean())

    @property
    def standard_error(self) -> float:
        return float(self.lengths.std(ddof=1) / np.sqrt(self.trials))

    def quantile(self, q: ArrayLike) -> Shaped:
        return np.quantile(self.lengths, np.asarray(q, float), method="inverted_cdf")

    @property
    def quantiles(self) -> dict[float, int]:
        return {q: int(self.quantile(q)) for q in (0.1, 0.5, 0.9, 0.99)}

    def _repr_html_(self) -> str:
        names = "error", "mean", "standard_error", "wrong", "trials"
        return html_table("Stopping time", {name: getattr(self, name) for name in names})

    def __repr__(self) -> str:
        half, most = self.quantile([0.5, 0.9])
        return (
            f"At an error level of {self.error:g} it stops at n = {self.mean:,.1f} ± "
            f"{self.standard_error:.2g} on average: half by {half:,}, and 90% by {most:,}\n"
            f"  wrong in {round(self.wrong * self.trials):,} of {self.trials:,} trials"
        )


def _sample(
    model: Model, log_odds: float, rule: StoppingRule, trials: int, rng: np.random.Generator
) -> Ints:
    """The trials' lengths, and their answers. Row 0 is the outlier."""
    edges = np.cumsum([model.mu, model.pi], axis=1)
    edges /= edges[:, -1:]
    state = State.start(model.M, len(model.pi))
    per_call = _COUNTS_PER_CALL // state.counts.size + 1
    found = np.zeros((2, trials), np.int64)
    done = 0
    while done < trials:
        done = run_trials(state, edges, log_odds, rule == "usual", rng, per_call, done, *found)
    return found


def _samples_in_a_trial(model: Model, log_odds: float, rule: StoppingRule) -> float:
    """Roughly. A rule waits until n·G passes log(1/ε) and its penalty, at a log n of about 8."""
    M, K = model.M, len(model.pi)
    penalty = 8 * K * (1 / 2 if rule == "mixture" else M)
    G = sequential_exponent(model).value
    samples = M * (log_odds + penalty) / G if G else np.inf
    if samples > _MOST_SAMPLES_IN_A_TRIAL:
        raise ValueError(
            f"the sequential exponent is {G:.3g}, so a trial would take over "
            f"{_MOST_SAMPLES_IN_A_TRIAL:.0e} samples; the mean length is at least log(1/error) "
            "over that exponent"
        )
    return samples


@ticking("Simulating")
def stopping_time(
    model: Model,
    error: float,
    *,
    rule: StoppingRule = "mixture",
    trials: int | None = None,
    rng: Seed = None,
    workers: Workers = 1,
) -> StoppingTime:
    """Simulate a sequential test, in which every sequence gets one sample at a time.

    Beyond n = 2,048 the rule is applied only after each further n/2,048 samples.

    Parameters
    ----------
    model
        One pair of laws and one M, with one outlier and nothing known.
    error
        The probability of error that is allowed.
    rule
        "mixture" is that of `Monitor`. "usual" stops once the two least statistics of the GL test
        are log(1/ε) + (M + 1)·K·log(n + 1) apart.
    trials
        By default 2,000, or as few as 50 if they are long.
    rng, workers
        As in `error_probability`.

    Returns
    -------
    StoppingTime

    References
    ----------
    The usual rule is after Li, Nitinawarat and Veeravalli, arXiv:1411.7324.

    Examples
    --------
    >>> round(stopping_time(Model(mu=[0.3, 0.7], pi=[0.7, 0.3], M=5), 1e-3, rng=0).mean, -1)
    60.0
    """
    require_one_point(model, "a stopping time")
    if model.T != 1 or model.known or model.distinct or model.false_alarm:
        raise NoAnswerError("the sequential rules are for one outlier law, with nothing known")
    if rule not in ("mixture", "usual"):
        raise ValueError(f"rule is {rule!r:.60}; give 'mixture' or 'usual'")
    log_odds = -np.log(error_level(error))
    samples = _samples_in_a_trial(model, log_odds, rule)
    if trials is None:
        trials = int(np.clip(_DEFAULT_SAMPLES // samples, _FEWEST_TRIALS, _USUAL_TRIALS))
    trials = int(as_integers("trials", trials, 2, 10**8))
    chunk = int(_SAMPLES_IN_A_CHUNK / samples) + 1
    with mapper_for(workers) as mapper:
        runner = Runner(np.random.default_rng(rng), mapper)
        parts = runner.in_chunks(partial(_sample, model, log_odds, rule), trials, chunk)
        lengths, answers = np.hstack(
            list(with_progress(parts, "trials", math.ceil(trials / chunk)))
        )
    return StoppingTime(lengths, float(np.mean(answers != 0)), float(error))
