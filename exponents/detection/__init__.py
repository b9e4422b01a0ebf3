"""The paper's tests, run on counts."""

from .detect import Detection, detect

__all__ = ["Detection", "detect"]
