"""What the simulations ask of a model, for chains."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ..core.exponent import Exponent
from ..core.model import ChainModel
from ..core.rules import NoAnswerError
from ..procedures import Test
from ..procedures.gl import GL
from ..procedures.verdicts import Mistake
from ..simulation.methods import Method
from ..simulation.running import Runner
from ..simulation.simulator import Outcome, Simulator
from .cheapest import Error
from .exponents import gl_errors, gl_exponent
from .trials import FEWEST_TRIALS, MOST_STEPS, Trials

_PILOT_TRIALS = 4000
_COMMON = 0.02  # from this share of errors, plain trials reach 2% about as soon


class ChainSimulator(Simulator):
    model: ChainModel

    def __init__(self, model: ChainModel, test: Test = None) -> None:
        if test not in (None, "gl"):
            raise NoAnswerError("for chains there is only the GL test; drop test")
        if model.M == np.inf:
            raise ValueError("M is infinite, and a simulation needs a number of sequences")
        self.model = model
        self.test = GL()

    @cached_property
    def exponent(self) -> Exponent:
        return gl_exponent(self.model, "auto")

    @cached_property
    def _errors(self) -> list[Error]:
        return [error for error in gl_errors(self.model, self.model.M) if error.cost < np.inf]

    def is_smooth_at(self, n: int) -> bool:
        """The visits to each state vary, which blurs the lattice of the counts."""
        return True

    def _errors_are_common(self, n: int, rng: np.random.Generator) -> bool:
        if n * self.exponent.value > 8 + np.log(self.model.M) + len(self.model.pi) ** 2:
            return False
        trials = Trials(self.model, n)
        pilot = Runner(rng, trials=FEWEST_TRIALS).run(trials.sampler("plain", trials.plain))
        return bool(pilot.value > _COMMON)

    def longest_plain(self, mistake: Mistake, n: int) -> tuple[int, int]:
        rng = np.random.default_rng(0)
        length = 2
        while 2 * length < n and self._errors_are_common(2 * length, rng):
            length *= 2
        return length, max(MOST_STEPS // (20 * length * self.model.M), FEWEST_TRIALS)

    def worst(self, n: int, method: Method, runner: Runner, only: Mistake | None = None) -> Outcome:
        if method not in ("auto", "plain", "importance"):
            raise NoAnswerError(f"method is {method!r}; chains take 'plain' or 'importance'")
        if method == "plain" or (method == "auto" and self._errors_are_common(n, runner.rng)):
            trials = Trials(self.model, n)
            return Outcome(runner.run(trials.sampler("plain", trials.plain)), (0,))
        from .importance import Weighted  # SciPy loads on first use

        if not self._errors:  # there may be none, so a short run gives an upper limit
            runner = replace(runner, trials=runner.trials or 10 * FEWEST_TRIALS)
        weighted = Weighted(self.model, n, self._errors)
        sampler = weighted.sampler("importance", weighted.weighted)
        pilot = min(_PILOT_TRIALS, sampler.chunk, max((runner.trials or np.inf) / 3, FEWEST_TRIALS))
        weighted.tune(int(pilot), runner.rng)
        return Outcome(runner.run(sampler), (0,))
