"""The paper's tests, run on counts."""

from .detect import Detection, detect
from .monitor import Monitor

__all__ = ["Detection", "Monitor", "detect"]
