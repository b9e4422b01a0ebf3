"""The GL test with a reject option."""

from .events import false_none
from .procedure import Reject

__all__ = ["Reject", "false_none"]
