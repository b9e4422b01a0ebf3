import cvxpy as cp
import numpy as np
import pytest
from helpers import close, random_pair
from scipy import stats

import exponents as ex
from exponents import impossibility, plots

P, Q = [0.7, 0.3], [0.3, 0.7]


def slope(log_probability):
    """−d log P/dn far out, with the n^(−1/2) prefactor of a binomial tail taken off."""
    n = np.array([20_000, 40_000])
    return -np.diff(log_probability(n) + np.log(n) / 2).item() / 20_000


@pytest.mark.parametrize("level", [0.3001, 0.5, 0.99, 1])
def test_sanov_for_a_coin_is_a_binary_divergence(level):
    found = ex.sanov(P, [0, 1], at_least=level)
    assert found.value == close(ex.kl([1 - level, level], P))
    assert found.minimiser.types[0] == pytest.approx([1 - level, level], abs=1e-10)
    assert slope(lambda n: ex.sanov_log_probability(P, [0, 1], level, n=n)) == pytest.approx(
        found.value, rel=1e-4, abs=2e-5
    )


def test_sanov_when_the_event_is_typical_or_impossible():
    assert ex.sanov(P, [0, 1], at_most=0.5).value == 0
    assert ex.sanov(P, [0, 1], at_least=1.1).value == np.inf
    assert ex.sanov([0.5, 0.5, 0], [0, 0, 1], at_least=0.1).value == np.inf
    assert ex.sanov([0.2, 0.3, 0.5], np.eye(3)[:2], at_least=0.6).value == np.inf


@pytest.mark.parametrize("seed", range(8))
def test_sanov_with_several_constraints_against_cvxpy(seed):
    rng = np.random.default_rng(seed)
    inside, p = random_pair(rng, 7)
    f = rng.normal(size=(3, 7))
    low, high = f @ inside - [0, 0.1, np.inf], f @ inside + [0, 0.1, 0]
    q = cp.Variable(7)
    limits = [cp.sum(q) == 1, f[:2] @ q >= low[:2], f @ q <= high]
    expected = cp.Problem(cp.Minimize(cp.sum(cp.rel_entr(q, p))), limits).solve(cp.CLARABEL)
    assert ex.sanov(p, f, low, high).value == pytest.approx(expected, abs=1e-6)


def test_exact_probabilities_are_binomial_sums():
    assert ex.sanov_log_probability(P, [0, 1], 0.4, 0.6, n=10) == close(
        np.log(stats.binom.pmf([4, 5, 6], 10, 0.3).sum())
    )
    k = np.arange(31)
    accepted = ex.kl(np.column_stack([30 - k, k]) / 30, P) <= 0.05
    errors = (
        stats.binom.pmf(k[~accepted], 30, 0.3).sum(),
        stats.binom.pmf(k[accepted], 30, 0.7).sum(),
    )
    assert ex.hoeffding_log_errors(P, Q, 0.05, n=30) == close(np.log(errors))


def test_hoeffding_against_the_closed_form_and_the_exact_slope():
    edge = [0.6, 0.4]
    rate = ex.kl(edge, P)
    found = ex.hoeffding(P, Q, rate)
    assert found.value == close(ex.kl(edge, Q))
    assert found.minimiser.types[0] == close(edge)
    assert slope(lambda n: ex.hoeffding_log_errors(P, Q, rate + 1e-12, n=n)[1]) == close(
        found.value, 1e-5
    )


@pytest.mark.parametrize("seed", range(4))
def test_the_curve_runs_through_its_stein_and_chernoff_points(seed):
    p, q = random_pair(np.random.default_rng(seed), 5)
    curve = ex.hoeffding(p, q)
    assert (curve.value[0], curve.rate[-1]) == close((ex.kl(p, q), ex.kl(q, p)))
    assert curve.value[-1] == pytest.approx(0, abs=1e-20)
    assert curve.stein == (ex.kl(p, q), ex.kl(q, p))
    assert (np.diff(curve.value, 2) > 0).all()
    middle = ex.hoeffding(p, q, curve.chernoff)
    assert (middle.value, middle.tilt) == close((ex.chernoff(p, q), curve.chernoff_tilt))


def test_hoeffding_with_supports_that_differ():
    found = ex.hoeffding([0.5, 0.5, 0], [0, 0.5, 0.5], [0.1, np.log(2), 5])
    assert found.value == close([np.inf, np.log(2), np.log(2)])


def test_the_negative_results():
    assert impossibility.example_1(Q, P).value == close(0.029408, 2e-5)
    alarms = impossibility.proposition_4(ex.Model(Q, P, 3), [1000, 10_000], rng=0)
    assert alarms.log_value[1] < alarms.log_value[0] < 0
    assert alarms.log_value[1] / 10_000 > alarms.log_value[0] / 1000 / 5
    limit = ex.kl(Q, P)
    assert (impossibility.theorem_12(Q, P, [0.99 * limit, limit]).value > 0).tolist() == [
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ex.sanov(P, [0, 1]), "give at_least"),
        (lambda: ex.sanov(P, [0, 1, 2], 1), "2 finite numbers"),
        (lambda: ex.sanov(P, [0, 1], np.nan), "at_least is nan"),
        (lambda: ex.hoeffding(P, Q, -1), "rate is -1"),
        (lambda: ex.sanov_log_probability([0.1] * 10, np.sqrt(range(10)), 2, n=1000), "smaller n"),
        (lambda: plots.plot_simplex(ex.Model(P, Q, 3)), "3 symbols"),
        (lambda: plots.plot_decision_regions(ex.Model(P, Q, 4)), "M = 3"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
