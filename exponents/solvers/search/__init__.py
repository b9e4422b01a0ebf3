"""The cheapest errors of a test of which only the scores are known.

Such a test errs when some typical sequence scores at least as much as some outlier. So

    minimise  F = Σ_c n_c D(q_c‖p_c)   subject to   lead = score(named) − score(missed) ≥ 0.

The lead need not be smooth or even continuous, and the problem is not convex. `starts` aims many
rays away from the sources, `rays` finds where each first meets an error, and `descent` slides the
best of those along the edge of the errors. Every point that is kept is a real error.
"""

from .minima import LIMIT, SLACK, Errors, Search, in_one_basin, local_minima
from .rays import Lead
from .starts import MISSED, MOVED, NAMED, REST, cells

__all__ = [
    "LIMIT",
    "MISSED",
    "MOVED",
    "NAMED",
    "REST",
    "SLACK",
    "Errors",
    "Lead",
    "Search",
    "cells",
    "in_one_basin",
    "local_minima",
]
