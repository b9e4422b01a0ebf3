"""The paper's generalised likelihood tests, for whatever is given."""

from .procedure import GL

__all__ = ["GL"]
