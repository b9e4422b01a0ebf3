"""The tests. Each file here describes one, by subclassing `Procedure` or a class derived from it.

A subclass with a `name` is found by that name everywhere: in `test=` and in `--test`.
"""

from collections.abc import Callable
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from .procedure import NAMED_TESTS, Given, Procedure
from .user import UserTest

for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

__all__ = ["NAMED_TESTS", "Given", "Procedure", "Test", "as_procedure"]

Test = str | Callable[[Any], Any] | Procedure | None
"""What `test=` takes."""


def as_procedure(test: Test, given: Given) -> Procedure:
    """The test that a name or a function stands for, told what is `given`."""
    if test is None or (isinstance(test, str) and test in NAMED_TESTS):
        test = NAMED_TESTS[test or "gl"]()
    elif callable(test) and not isinstance(test, type):
        test = UserTest(test)
    if not isinstance(test, Procedure):
        raise ValueError(
            f"test is {test!r:.60}; give {', '.join(map(repr, sorted(NAMED_TESTS)))}, "
            "a function from counts to scores, or a test object"
        )
    return test.told(given)
