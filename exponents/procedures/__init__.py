"""The tests. Each file here describes one, by subclassing `Procedure` or a class derived from it.

A subclass with a `name` is found by that name everywhere: in `test=` and in `--test`.
"""

from collections.abc import Callable
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from ..core.exponent import Exponent
from ..core.model import FalseAlarm, Model
from ..core.progress import ticking
from ..core.rules import NoAnswerError
from .functions import ScoreFunction, shuffled
from .given import Given
from .procedure import NAMED_TESTS, Procedure

for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

__all__ = ["NAMED_TESTS", "Given", "Procedure", "Test", "as_procedure", "error_exponent"]

Test = str | Callable[[Any], Any] | Procedure | None
"""What `test=` takes."""


def as_procedure(test: Test, given: Given) -> Procedure:
    """The test that a name or a function stands for, told what is `given`."""
    if test is None or (isinstance(test, str) and test in NAMED_TESTS):
        test = NAMED_TESTS[test or "gl"]()
    elif callable(test) and not isinstance(test, type):
        test = ScoreFunction(test)
    if not isinstance(test, Procedure):
        raise ValueError(
            f"test is {test!r:.60}; give {', '.join(map(repr, sorted(NAMED_TESTS)))}, "
            "a function from counts to scores, or a test object"
        )
    return test.told(given)


def refuse_two_rules_for_none(test: Procedure, false_alarm: FalseAlarm) -> None:
    if test.abstains and false_alarm is not None:
        raise NoAnswerError(f"the {test.title} has its own rule for 'none'; drop false_alarm")


@ticking("Solving")
def error_exponent(model: Model, test: Test = None) -> Exponent:
    """The exponent of any test.

    Parameters
    ----------
    model
        The laws, the number of sequences, and what the test is told. It may be a batch.
    test
        None or "gl" for the test that the model's flags describe; "mean", "median",
        "leave-one-out" or "mmd"; a test object, such as a `Decision`; or a function from counts of
        shape (M, K) to M scores, of which the T highest are named. A function runs much faster if
        it also takes a stack of tables, of shape (…, M, K).

    Returns
    -------
    Exponent
        For the GL test, that of `gl_exponent`; for `Reject`, the less of that and
        `reject_exponent`. For any other test, the cost of the cheapest error that a
        search finds: an upper bound, with that error as its minimiser.

    References
    ----------
    Geiger, Koch, Mihaljević and Toller, arXiv:2601.00712, for the mean and median tests.
    Zou, Liang, Poor and Shi, arXiv:1405.2294, for the MMD test.

    Examples
    --------
    >>> model = Model(mu=[0.3, 0.7], pi=[0.7, 0.3], M=3)
    >>> for test in "gl", "mean", "median", "mmd", lambda counts: counts[..., 1]:
    ...     print(f"{error_exponent(model, test):.5f}", end=" ")
    0.05739 0.05414 0.05852 0.06069 0.17435
    """
    # A batch has laws for each point, so the test learns those that it knows point by point.
    procedure = as_procedure(shuffled(test), Given(model.outlier_counts))
    refuse_two_rules_for_none(procedure, model.false_alarm)
    return procedure.exponent(model)
