"""The paper's tests, run on counts."""

from .counting import count_symbols
from .detect import Detection, detect

__all__ = ["Detection", "count_symbols", "detect"]
