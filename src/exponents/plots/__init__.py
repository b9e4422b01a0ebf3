"""Figures. Each function takes `ax=None` and returns the axes that it drew on."""

from .against_m import plot_against_m
from .against_n import plot_error_probability
from .series import plot_scan

__all__ = ["plot_against_m", "plot_error_probability", "plot_scan"]
