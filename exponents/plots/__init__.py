"""Figures. Each function takes `ax=None` and returns the axes that it drew on."""

from .against_m import plot_against_m
from .against_n import plot_error_probability
from .best_test import plot_best_test
from .binary import plot_decision_regions, plot_ratio_map
from .series import plot_scan
from .simplex import plot_simplex

__all__ = [
    "plot_against_m",
    "plot_best_test",
    "plot_decision_regions",
    "plot_error_probability",
    "plot_ratio_map",
    "plot_scan",
    "plot_simplex",
]
