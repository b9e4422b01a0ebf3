"""Figures. Each function takes `ax=None` and returns the axes that it drew on."""

from .against_m import plot_against_m

__all__ = ["plot_against_m"]
