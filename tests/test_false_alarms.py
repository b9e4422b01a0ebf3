"""The chance of a false alarm, far beyond what plain trials can see."""

import numpy as np
import pytest
from helpers import log_vanishing_false_alarm

import exponents as ex
from exponents.procedures.vanishing import vanishing_threshold
from exponents.simulation.error_probability import false_alarms
from exponents.simulation.running import Runner
from exponents.simulation.simulator import Simulator


def vanishing(K, M, T=1, **setting):
    law = np.arange(1, K + 1) / (K * (K + 1) / 2)
    return ex.Model(law, law[::-1], M, T, false_alarm="vanishing", **setting)


def agrees(found, log_truth):
    return abs(found.log_value - log_truth) < 3 * found.relative_error < 0.13


@pytest.mark.parametrize(
    ("K", "M", "n", "known"),
    [
        (2, 3, 200, None),
        (2, 5, 70, None),
        (2, 3, 150, "pi"),
        (2, 4, 70, "mu"),
        (2, 4, 60, "both"),
    ],
)
def test_against_exact_sums(K, M, n, known):
    simulator, runner = Simulator(vanishing(K, M, known=known)), Runner(np.random.default_rng(0))
    exact, found = (simulator.false_alarm(n, method, runner) for method in ("exact", "importance"))
    assert -np.inf < exact.log_value < -10
    assert agrees(found, exact.log_value)


@pytest.mark.parametrize(("K", "M"), [(3, 3), (10, 5)])
def test_against_the_normal_limit(K, M):
    truth = log_vanishing_false_alarm(K, M, 10**9)
    assert agrees(false_alarms(vanishing(K, M), 10**9, 0), truth)


def test_an_estimate_that_cannot_be_trusted_gives_way_to_a_bound():
    runner = Runner(np.random.default_rng(0), trials=300)
    found = Simulator(vanishing(8, 7, 2)).false_alarm(1000, "importance", runner)
    assert (found.method, found.is_upper_limit) == ("bound", True)
    assert -vanishing_threshold(7, 8, 1000) < found.log_value < -400
