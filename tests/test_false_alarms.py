"""The chance of a false alarm, far beyond what plain trials can see."""

import numpy as np
import pytest
from helpers import log_vanishing_false_alarm
from scipy.stats import multivariate_hypergeom

import exponents as ex
from exponents.detection import level
from exponents.procedures.vanishing import vanishing_threshold
from exponents.simulation.error_probability import false_alarms
from exponents.simulation.running import Runner
from exponents.simulation.shells.signed_roots import split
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


SKEWED = [0.2, 0.8], [0.85, 0.15]
BY_RULE = {"false_alarm": "vanishing"}


@pytest.mark.parametrize(
    ("model", "test", "n", "exact"),
    [
        (ex.Model(*SKEWED, 5, 2), ex.Reject(0.2), 50, 1.43e-9),
        (ex.Model([0.2, 0.8], [0.7, 0.3], 4), ex.Reject(0.3), 120, 6.88e-19),
        (ex.Model([0.3, 0.7], [0.97, 0.03], 5, 2), ex.Reject(0.3), 25, None),
        (ex.Model([0.2, 0.3, 0.5], [0.7, 0, 0.3], 4), ex.Reject(0.3), 60, None),
        (ex.Model([0.2, 0.3, 0.5], [0.9, 0.07, 0.03], 4), ex.Reject(0.5), 12, None),
        (ex.Model([0.2, 0.8], [0.6, 0.4], 5, 2, **BY_RULE), None, 90, 1.28e-31),
        (ex.Model([0.2, 0.8], [0.8, 0.2], 5, 2, known="pi", **BY_RULE), None, 30, None),
        (ex.Model([0.2, 0.8], [0.7, 0.3], 5, 2, at_most=True, **BY_RULE), None, 36, None),
    ],
)
def test_other_rules_and_several_outliers_against_exact_sums(model, test, n, exact):
    """The values that are given are from exact sums too, which take seconds or minutes."""
    simulator, runner = Simulator(model, test), Runner(np.random.default_rng(0), trials=40_000)
    exact = exact or simulator.false_alarm(n, "exact", runner).value
    found = simulator.false_alarm(n, "importance", runner)
    assert found.method == "importance"
    assert abs(found.value / exact - 1) < 3 * found.relative_error < 0.45


def test_deep_false_alarms_of_several_rows_are_estimated_and_not_bounded():
    found = false_alarms(vanishing(4, 20, 3), 5000, 0)
    assert found.method == "importance"
    assert found.relative_error < 0.05
    assert found.log_value < -vanishing_threshold(20, 4, 5000) + 40


def test_normal_numbers_give_hypergeometric_counts_once_they_are_weighed():
    z = np.random.default_rng(0).standard_normal((2, 20_000))
    pool = np.array([3, 10, 27])
    counts, log_masses = split(np.tile(pool[:, None], 20_000).astype(float), 12, z)
    outcomes, first, times = np.unique(counts.T, axis=0, return_index=True, return_counts=True)
    expected = 20_000 * np.exp(log_masses[first])
    assert (np.abs(times - expected) < 4 * np.sqrt(expected) + 2).all()
    common = expected > 200
    chances = multivariate_hypergeom.pmf(outcomes[common].astype(int), pool, 12)
    np.testing.assert_allclose(np.exp(log_masses[first][common]), chances, rtol=0.35)


def test_stand_ins_decide_as_each_tables_own_draws_do(monkeypatch):
    """On two symbols a count is a step of half a nat, and a table passes from the step beyond the
    quantile. Stand-ins that ignored that would raise too many false alarms."""
    models = [ex.Model([0.3, 0.7], [p, 1 - p], 6, false_alarm=0.05) for p in (0.5, 0.6, 0.7, 0.8)]

    def rates():
        runner = Runner(np.random.default_rng(0), trials=60_000)
        found = [Simulator(model).false_alarm(30, "plain", runner) for model in models]
        return np.array([[rate.log_value, rate.relative_error] for rate in found]).T

    own, own_errors = rates()
    monkeypatch.setattr(level, "MOST_CACHED_NULLS", 1)
    others, errors = rates()
    assert (errors > 1.5 * own_errors).all()  # so they did stand in
    assert (np.abs(others - own) < 3 * errors).all()
    assert abs(np.mean(others - own)) < 0.1
