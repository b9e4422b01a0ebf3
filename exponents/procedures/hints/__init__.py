"""What a test may tell the simulations, so that they reach its rare errors quickly.

Nothing here is part of the test. A trial is always decided by the test's own `decide`.
"""

from collections.abc import Callable

from ...core.arrays import Bools, Ints
from ...core.exponent import Exponent
from ...core.hypothesis import Hypothesis
from ...core.model import Model
from ..verdicts import Mistake
from .pairwise import PairwiseError
from .stratum import Stratum


class Hints:
    """The defaults, which give no advice."""

    decision_cost = 1
    """The time to decide a table, over the time to draw it."""

    treats_rows_alike = True
    """Whether reordering a table's rows only reorders the answer."""

    depends_on_order = False
    """Whether its error is to be averaged over the orders of the rows."""

    names_the_highest = False
    """Whether it names the rows of the highest scores, so that an error names the typical row
    that scores most: the *leader*."""

    leader_screen: Callable[[Stratum, Ints], Bools] | None = None
    """For such a test, if the rest count only by their total: whether a stratum's first typical
    row scores as much as some outlier."""

    errors_are_pairwise = False
    """Whether the test errs just when some typical row outscores its one outlier, in a sum over
    symbols. Its one stratum then has a `PairwiseError`."""

    approximate = False
    """Whether `prepared_for` has changed the test slightly. See `added_error`."""

    def strata(self, hypothesis: Hypothesis, mistake: Mistake) -> list[Stratum] | None:
        """The strata into which a mistake falls. They are searched for if this is None, and the
        list is empty if they are too many."""
        return None

    def pairwise(self, hypothesis: Hypothesis) -> PairwiseError | None:
        """For a test with a `leader_screen`: that same event, if it is a sum over symbols."""
        return None

    def added_error(self, log_probability: float) -> float:
        """The relative error that an `approximate` test adds to a miss or a false alarm."""
        return 0.0

    def log_false_alarm_bound(self, hypothesis: Hypothesis) -> float:
        """An upper bound from theory, for when sampling fails."""
        return 0.0

    def miss_exponent(self, model: Model) -> Exponent | None:
        """That of a false "none", if the test is judged by it. A cross-check then fits that."""
        return None
