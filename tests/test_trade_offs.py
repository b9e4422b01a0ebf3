"""The reject option, Gutman's test and the sequential tests."""

import itertools
import json
import pickle
from pathlib import Path

import cvxpy as cp
import numpy as np
import pytest
from helpers import close, every_statistic, random_pair, reference
from scipy.special import gammaln, logsumexp, xlogy

import exponents as ex
from exponents import programs

TWO, THREE = ([0.3, 0.7], [0.7, 0.3]), ([0.2, 0.3, 0.5], [0.5, 0.3, 0.2])


@pytest.mark.parametrize("row", reference("trade_offs"))
def test_reference_values(row):
    model, rate = ex.Model(row["mu"], row["pi"], row["M"]), row["rate"]
    found = {
        "reject": ex.reject_exponent(model, rate),
        "gutman": ex.gutman(row["pi"], row["mu"], rate, row["ratio"]),
        "sequential": ex.sequential_exponent(model),
    }
    for name, result in found.items():
        assert (result.value, result.certified) == (close(row[name], row["rtol"]), True)
    assert programs.reject(model, rate).solve() == close(row["reject"], row["rtol"])


@pytest.mark.parametrize("seed", range(20))
def test_properties(seed):
    rng = np.random.default_rng(seed)
    mu, pi = random_pair(rng, rng.integers(2, 9), ["uniform", "heavy", "apart"][seed % 3])
    model = ex.Model(mu, pi, round(10 ** rng.uniform(0.5, 5 if seed % 2 else 1.3)))
    rates = ex.sequential_exponent(model).value * np.array([0, 1e-4, 0.1, 0.5, 0.99, 1, 2])
    curve = ex.reject_exponent(model, rates).value
    assert (np.diff(curve[:-1]) < 0).all()
    assert curve[-2:] == pytest.approx([0, 0], abs=1e-20)
    assert (curve[:5] >= ex.gutman(pi, mu, rates[:5], model.M - 2).lower).all()
    assert ex.gutman(pi, mu, rates[1:5], 1e9).value == close(
        ex.hoeffding(pi, mu, rates[1:5]).value, 1e-4
    )


@pytest.mark.parametrize("pair", [THREE, ([0.5, 0.5], [0.97, 0.03]), ([0.97, 0.03], [0.5, 0.5])])
def test_two_outliers_against_every_pair_of_sets(pair):
    rate, q = 0.05, cp.Variable((5, len(pair[0])))
    cost = cp.sum(cp.rel_entr(q, np.array([pair[0]] * 2 + [pair[1]] * 3)))

    def least(sets):
        caps = [
            sum(cp.sum(cp.rel_entr(q[j], sum(q[i] for i in A) / 3)) for j in A) <= rate
            for A in sets
        ]
        return cp.Problem(cp.Minimize(cost), [cp.sum(q, 1) == 1, *caps]).solve()

    firsts, others = [(2, 3, 4), (0, 2, 3), (0, 1, 2)], list(itertools.combinations(range(5), 3))
    expected = min(least([A, B]) for A in firsts for B in others if A != B)
    assert ex.reject_exponent(ex.Model(*pair, 5, 2), rate).value == close(expected, 1e-4)


def test_very_many_sequences_and_no_rates():
    found = ex.reject_exponent(ex.Model(*THREE, [10**9, 10**12, np.inf]), 0.05)
    assert found.value == close([ex.hoeffding(*THREE[::-1], 0.05).value] * 3, 1e-7)
    assert ex.reject_exponent(ex.Model(*THREE, 5), []).shape == (0,)


def test_supports_that_differ():
    apart = ex.Model([1, 0], [0, 1], 3)
    assert ex.reject_exponent(apart, [0.1, 2]).value.tolist() == [np.inf, 0]
    model = ex.Model([0.5, 0.5, 0], [0, 0.5, 0.5], 4)
    assert ex.reject_exponent(model, 0).value == close(4 * np.log(2))
    assert ex.reject_exponent(model, 0.2).value == close(programs.reject(model, 0.2).solve(), 1e-5)


@pytest.mark.parametrize("T", [1, 2])
def test_the_decision_is_by_the_second_least_statistic(T):
    rng, silent = np.random.default_rng(T), 0
    for _ in range(40):
        counts = rng.multinomial(rng.integers(5, 60, 6), [THREE[0]] * T + [THREE[1]] * (6 - T))
        U = every_statistic(counts, T)
        best, second = sorted(U, key=U.get)[:2]
        expected = list(best) if U[second] > 0.17 * counts.sum(1).mean() else []
        assert ex.detect(counts, T, test=ex.Reject(0.17), dispersion=1).outliers == expected
        silent += not expected
    assert 5 < silent < 35


@pytest.mark.parametrize(
    ("model", "rate"),
    [(ex.Model(*TWO, 3), 0.005), (ex.Model(*THREE, 8), 0.1), (ex.Model(*TWO, 6, 2), 0.1)],
)
def test_a_false_none_passes_the_cross_check(model, rate):
    check = ex.cross_check(model, test=ex.Reject(rate), rng=0)
    assert (check.agrees, check.predicted) == (True, ex.reject_exponent(model, rate).value)


@pytest.mark.parametrize("rate", [0.01, 0.15])
def test_the_three_errors_against_exact_sums(rate):
    model, options = ex.Model(*TWO, 4), {"test": ex.Reject(rate), "rng": 0}
    exact, sampled = (
        ex.error_probability(model, 80, method=m, **options) for m in ("exact", "importance")
    )
    for part in "miss", "wrong_name", "false_alarm":
        a, b = getattr(exact, part), getattr(sampled, part)
        assert abs(b.log_value - a.log_value) <= 3 * b.relative_error < 0.4


def test_wrong_names_and_false_alarms_fall_at_least_at_the_rate():
    found = ex.error_probability(ex.Model(*THREE, 6), [250, 500], test=ex.Reject(0.15), rng=0)
    for part in found.wrong_name, found.false_alarm:
        assert not part.is_upper_limit.any()
        # The scatter of the typical rows is half a χ² of at most 10 degrees of freedom.
        assert np.diff(part.log_value) <= -0.15 * 250 + 4 * np.log(2)


def test_the_exponent_of_all_its_errors():
    model = ex.Model(*TWO, [3, 30])
    either = np.minimum(ex.reject_exponent(model, 0.025).value, ex.gl_exponent(model).value)
    assert ex.error_exponent(model, ex.Reject(0.025)).value == close(either)


def test_the_second_order_approximation():
    model, n = ex.Model(*THREE, 5), 20_000
    for rate in ex.sequential_exponent(model).value + np.array([-0.8, 0, 0.5]) / np.sqrt(n):
        simulated = ex.error_probability(
            model, n, test=ex.Reject(rate), method="plain", trials=20_000, rng=0
        )
        assert ex.reject_second_order(model, rate, n).value == pytest.approx(
            simulated.value, abs=0.02
        )


def log_evidence(counts, i):
    """E_i, with every term."""

    def log_kt(c):
        return (
            (gammaln(c + 0.5) - gammaln(0.5)).sum()
            + gammaln(len(c) / 2)
            - gammaln(c.sum() + len(c) / 2)
        )

    rest = counts.sum(0) - counts[i]
    terms = [log_kt(row) + log_kt(rest - row) for row in np.delete(counts, i, 0)]
    return logsumexp(terms) - np.log(len(terms)) - xlogy(rest, rest / rest.sum()).sum()


def test_the_monitor_clears_a_row_only_on_evidence_and_can_be_pickled():
    rng, monitor = np.random.default_rng(0), ex.Monitor(6, 3, 1e-4)
    most, answer = np.full(6, -np.inf), None
    while answer is None:
        monitor = pickle.loads(pickle.dumps(monitor))
        answer = monitor.update(rng.multinomial(rng.integers(1, 4, 6), [*[THREE[1]] * 5, THREE[0]]))
        most = np.maximum(most, [log_evidence(monitor.counts, i) for i in range(6)])
        assert {*np.flatnonzero(most < np.log(1e4))} <= {*monitor.suspects}
        assert not (most[monitor.suspects] > np.log(1.1e4)).any()
    assert answer == monitor.outlier == monitor.update(np.zeros((6, 3))) == 5
    with pytest.raises(ValueError, match="a count is -1"):
        monitor.update(-np.ones((6, 3)))


@pytest.mark.parametrize("outliers", [0, 1])
def test_the_monitor_keeps_its_level_with_sparse_counts_and_unequal_rates(outliers):
    rng, wrong, right = np.random.default_rng(outliers), 0, 0
    for _ in range(200):
        M, K = rng.integers(3, 7), rng.choice([2, 5, 30])
        (mu, pi), monitor = rng.dirichlet(np.full(K, 0.3), 2), ex.Monitor(M, K, 0.2)
        rates, laws = rng.lognormal(0, 1, M), [mu] * outliers + [pi] * (M - outliers)
        for step in range(40):
            answer = monitor.update(rng.multinomial(rng.poisson(rates * 1.1**step), laws))
        right += outliers and answer == 0
        wrong += answer is not None and not (outliers and answer == 0)
    assert wrong <= 0.2 * 200
    assert right >= 140 * outliers


@pytest.mark.parametrize(
    ("pair", "M", "usual", "means"),
    [(TWO, 3, 342, [76, 179]), (TWO, 10, 492, [51, 104]), (THREE, 5, 644, [99, 177])],
)
def test_mean_lengths(pair, M, usual, means):
    model = ex.Model(*pair, M)
    found = [ex.stopping_time(model, error, rng=0) for error in (1e-3, 1e-9)]
    assert [f.mean for f in found] == close(means, 0.1)
    assert found[0].wrong <= 1e-3
    assert ex.stopping_time(model, 1e-3, rule="usual", trials=300, rng=0).mean == close(usual, 0.05)
    assert usual >= 3 * found[0].mean
    assert ex.stopping_time(model, 1e-3, rng=0, workers=2).mean == found[0].mean


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ex.Reject(-1), "0 or more"),
        (lambda: ex.reject_exponent(ex.Model(*TWO, 5, known="pi"), 0.1), "knows neither law"),
        (lambda: ex.detect([[1, 2]] * 5, 2, at_most=True, test=ex.Reject(0.1)), "at_most"),
        (lambda: ex.sequential_exponent(ex.Model(*TWO, 5, 2)), "T = 1"),
        (lambda: ex.stopping_time(ex.Model(TWO[0], TWO[0], 5), 0.1), "exponent is 0"),
        (lambda: ex.Monitor(3, 2, 0.1).update([[1, 2]]), "has shape"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_the_commands(run):
    laws = "--mu .19,.81 --pi .55,.45 -M 3"
    (row,) = json.loads(run(f"compare {laws} --reject 0.1 --sequential --json").out)
    assert [row["reject"], row["sequential"]] == close([0.00426612, 0.143549583], 1e-5)
    assert "detect FILE --reject 0.02" in run(f"sample-size {laws} --reject 0.02 --error 0.2").out
    assert json.loads(run(f"sample-size {laws} --sequential --error 1e-3 --json").out)["mean"] > 48
    Path("t.csv").write_text("a,b\n70,30\n68,32\n31,69\n")
    answers = (run(f"detect t.csv --reject {rate} --json").out for rate in (0.1, 0.2))
    assert [json.loads(answer)["outliers"] for answer in answers] == [[2], []]
