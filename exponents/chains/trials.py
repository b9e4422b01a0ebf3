"""Plain trials of the GL test among chains."""

from collections.abc import Callable

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.model import ChainModel
from ..core.sums import Sums
from ..detection.transitions import transition_scores
from ..procedures.scored import credit_of
from ..simulation.running import Sampler
from .walk import transition_counts

MOST_STEPS = 4 * 10**9
"""Of one estimate: about ten seconds."""

FEWEST_TRIALS = 400

_STEPS_OF_A_CHUNK = 2 * 10**7


class Trials:
    """At one length. Row 0 is the outlier."""

    def __init__(self, model: ChainModel, n: int) -> None:
        self.model = model
        self.n = n
        self.sources = np.array([model.mu.transitions, model.pi.transitions, model.pi.transitions])

    def walk(
        self, transitions: Floats, chains: Ints, rng: np.random.Generator, has_outlier: bool
    ) -> Ints:
        """Counts (trials, rows, K, K). `chains` has each row's place among the `transitions`."""
        K = len(self.model.pi)
        starts = rng.choice(K, chains.shape, p=self.model.pi.stationary)
        if has_outlier:
            starts[:, 0] = rng.choice(K, len(chains), p=self.model.mu.stationary)
        counts = transition_counts(transitions, chains.ravel(), starts.ravel(), self.n, rng)
        return counts.reshape(*chains.shape, K, K)

    def plain(self, trials: int, rng: np.random.Generator) -> Sums:
        cells = np.minimum(np.arange(self.model.M), 2)
        tables = self.walk(self.sources, np.tile(cells, (trials, 1)), rng, has_outlier=True)
        errors = 1 - credit_of(transition_scores(tables).T, np.array([0]))
        return Sums.of_logs(trials, np.log(errors[errors > 0]))

    def sampler(self, method: str, sample: Callable[[int, np.random.Generator], Sums]) -> Sampler:
        # In steps: a count costs about ten to score, and a hundred times that to weigh.
        per_count = 10 * self.model.M + (1000 if method == "importance" else 0)
        work = self.model.M * self.n + per_count * len(self.model.pi) ** 2
        if work * FEWEST_TRIALS > 10 * MOST_STEPS:
            raise ValueError(
                f"each trial draws n·M = {self.n * self.model.M:,} symbols, which is too many; "
                "use the exponent"
            )
        chunk = min(max(_STEPS_OF_A_CHUNK // work, 16), 20_000)
        return Sampler(method, sample, chunk, FEWEST_TRIALS, max(MOST_STEPS // work, FEWEST_TRIALS))
