"""What the samplers' tuning constants are worth, and how large the ripples in n are. Ten minutes.

Each constant is halved and doubled in turn. None of them can change an estimate's mean.
"""

import time
import warnings

import numpy as np
from timing import heading, row

import exponents as ex
from exponents.simulation import mixture, plan, tilted, weighting
from exponents.simulation.mixture import fitting
from exponents.simulation.tilted import last_count, steering


def case(K, M, T=1, test=None, **setting):
    model = ex.Model(*np.random.default_rng([K, M]).dirichlet(np.full(K, 2), 2), M, T, **setting)
    return model, int((16 + np.log(M) + np.sqrt(K)) / ex.gl_exponent(model).value), test


BY_URNS = [case(3, 5, test="mmd"), case(2, 5, test="median"), case(3, 7, 2, at_most=True)]
BY_TILT = [case(2, 5), case(5, 40), case(26, 5)]

CONSTANTS = [
    (weighting, "_TRUST_IN_A_PILOT", BY_URNS),
    (mixture, "_MOST_FITTED", BY_URNS),
    (mixture, "_EVEN_AMONG_URNS", BY_URNS),
    (mixture, "_FOR_THE_NEWEST", BY_URNS),
    (fitting, "_LEAST_DISPERSION", BY_URNS),
    (fitting, "_WIDENING", BY_URNS),
    (fitting, "_SHRINKAGE", BY_URNS),
    (plan, "_PILOT_TRIALS", BY_URNS),
    (plan, "_FEWEST_PILOTS", BY_URNS),
    (plan, "_MOST_PILOTS", BY_URNS),
    (plan, "_WORTHWHILE_GAIN", BY_URNS),
    (plan, "_EVEN_AMONG_STRATA", BY_URNS),
    (plan, "_ENOUGH_ERRORS", BY_URNS),
    (plan, "_ROWS_PER_TRIAL", BY_URNS),
    (tilted, "_DEFENSIVE_SHARE", BY_TILT),
    (steering, "_LEEWAY_OF_TOTALS", BY_TILT),
    (steering, "_LEEWAY_OF_DIFFERENCE", BY_TILT),
    (steering, "_LEEWAY_PER_VARIANCE", BY_TILT),
    (last_count, "_LONGER_TAILS", BY_TILT),
]


def seconds_to_two_percent(cases):
    """The geometric mean over the cases and two seeds."""
    logs = []
    for (model, n, test), seed in ((case, seed) for case in cases for seed in range(2)):
        start = time.process_time()
        found = ex.error_probability(model, n, method="importance", test=test, rng=seed)
        shortfall = max(found.relative_error / 0.02, 1) ** 2
        logs.append(np.log((time.process_time() - start) * shortfall))
    return np.exp(np.mean(logs))


def tuning():
    heading("Constant", "Value", "Time if halved", "If doubled")
    seconds_to_two_percent(BY_URNS + BY_TILT)
    for module, name, cases in CONSTANTS:
        value, usual, ratios = getattr(module, name), seconds_to_two_percent(cases), []
        doubled = 0.85 if name == "_TRUST_IN_A_PILOT" else 2 * value  # the most that it can be
        for changed in type(value)(value / 2), doubled:
            setattr(module, name, changed)
            ratios.append(f"{seconds_to_two_percent(cases) / usual:.1f}×")
        setattr(module, name, value)
        row(f"`{name.lstrip('_')}`", value, *ratios)


def ripples():
    """The greatest rise of log P from one n to the next, in exact sums at M = 3."""
    heading("K", "Pairs", "Lengths", "Pairs whose error ever rises", "Greatest rise")
    for K, longest in (2, 40), (3, 12), (4, 7), (5, 5):
        pairs = np.random.default_rng(K).dirichlet(np.ones(K), (40, 2))
        n = np.arange(1, longest + 1)
        curves = [ex.error_probability(ex.Model(*pair, 3), n, method="exact") for pair in pairs]
        rises = np.array([np.diff(curve.log_value).max() for curve in curves])
        row(K, len(pairs), f"1 to {longest}", np.sum(rises > 0), f"{max(rises.max(), 0):.3f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    ripples()
    tuning()
