import itertools

import numpy as np
import pytest
from helpers import close, cost_and_violation, random_pair
from scipy.special import rel_entr

import exponents as ex
from exponents.solvers import newton

FUNCTIONS = ex.gl_lower_bound, ex.gl_exponent, ex.optimal_exponent
KINDS = "uniform", "heavy", "apart"
SIZES = np.array([3, 4, 7, 30, 1000, 10**6, 10**9])


def pairs(seed, alphabets=(2, 3, 6)):
    rng = np.random.default_rng(seed)
    return [random_pair(rng, K, kind) for K in alphabets for kind in KINDS]


@pytest.mark.parametrize(("mu", "pi"), pairs(0))
def test_bound_below_gl_below_optimal_and_the_bound_rises(mu, pi):
    bound, gl, optimal = (f(ex.Model(mu, pi, SIZES)).value for f in FUNCTIONS)
    assert (bound <= gl).all()
    assert (gl <= optimal * (1 + 1e-12)).all()
    assert (np.diff(bound) >= 0).all()
    assert gl[-1] == close(optimal[-1], 1e-6)


@pytest.mark.parametrize(("mu", "pi"), pairs(1, (3, 5)))
def test_reordering_symbols_or_adding_an_unused_one_changes_nothing(mu, pi):
    order = np.random.default_rng(0).permutation(len(mu) + 1)
    other = ex.Model(np.append(mu, 0)[order], np.append(pi, 0)[order], [4, 200])
    for function in FUNCTIONS:
        assert function(other).value == close(function(ex.Model(mu, pi, [4, 200])).value)


@pytest.mark.parametrize(("mu", "pi"), pairs(2))
def test_the_minimiser_is_feasible_and_costs_the_value(mu, pi):
    results = ex.gl_exponent(ex.Model(mu, pi, SIZES[:5]))
    for result in results:
        cost, violation = cost_and_violation(result.minimiser)
        assert result.minimiser.types.sum(1) == close(1, 1e-13)
        assert cost == close(result.value)
        assert violation <= 1e-12


def test_entries_that_vanish_beside_one():
    usual, tiny = (
        ex.gl_exponent(ex.Model([e, 1 - e], [2 * e, 1 - 2 * e], 5)) for e in (1e-9, 1e-50)
    )
    assert tiny.value == close(1e-41 * usual.value, 1e-6)
    assert ex.gl_exponent(ex.Model([1e-100, 1], [0, 1], 5)).value == close(1e-100, 1e-6)


def test_a_batch_that_mixes_regimes_equals_its_points():
    mu, pi = np.array([*pairs(3, (3,)), ([1, 0, 0], [0, 0.5, 0.5]), ([1, 0, 0],) * 2]).swapaxes(
        0, 1
    )
    M = np.array([3, 12, 500])
    for function in FUNCTIONS:
        batch = function(ex.Model(mu, pi, M[:, None]))
        points = [[function(ex.Model(*p, m)).value for p in zip(mu, pi, strict=True)] for m in M]
        assert batch.value == close(np.array(points), 1e-10)
    assert 0 < ex.gl_exponent(ex.Model(mu, pi, 12)).convex.mean() < 1


@pytest.mark.parametrize("distance", [1e-5, 1e-9])
def test_close_pairs_lose_two_parts_in_M(distance):
    mu, pi = random_pair(np.random.default_rng(4), 4)
    model = ex.Model(pi + distance * (mu - pi), pi, SIZES)
    ratio = ex.gl_exponent(model).value / ex.optimal_exponent(model).value
    assert ratio == close((SIZES - 2) / SIZES, 10 * distance)


@pytest.mark.parametrize(("mu", "pi"), pairs(5, (2, 2)))
@pytest.mark.parametrize("M", [3, 8])
def test_no_point_of_a_fine_grid_beats_the_lower_bound(mu, pi, M):
    def D(s, t):
        return rel_entr(s, t) + rel_entr(1 - s, 1 - t)

    def scatter(s):
        mean = (s + (M - 2) * r) / (M - 1)
        return D(s, mean) + (M - 2) * D(r, mean)

    a, b, r = np.ix_(*[np.linspace(0, 1, 201)] * 3)
    cost = D(a, mu[0]) + D(b, pi[0]) + (M - 2) * D(r, pi[0])
    least = cost[scatter(a) <= scatter(b)].min()
    result = ex.gl_exponent(ex.Model(mu, pi, M))
    assert result.lower <= least <= result.upper + 0.02


def test_the_bound_is_certified_all_along_a_long_curve():
    assert ex.gl_lower_bound(ex.Model([0.3, 0.7], [0.7, 0.3], range(3, 100_000))).certified.all()


@pytest.mark.parametrize("K", [1000, 100_000])
def test_large_alphabets(K):
    model = ex.Model(*random_pair(np.random.default_rng(6), K), [3, 10**9])
    bound, gl, optimal = (f(model) for f in FUNCTIONS)
    assert gl.certified.all()
    assert gl.value[1] == close(optimal.value[1], 1e-8)
    assert bound.value[1] == close(optimal.value[1], 1e-3)
    assert cost_and_violation(gl.minimiser[0])[0] == close(gl.value[0])


@pytest.mark.parametrize(
    ("mu", "pi", "expected"),
    [
        ((0.5, 0.5, 0), (0, 0.5, 0.5), 2 * np.log(2)),
        ((1, 0), (0, 1), np.inf),
        ((0.5, 0.5), (0.50001, 0.49999), 1e-10),
    ],
)
@pytest.mark.parametrize("known", ["pi", "mu", "both"])
def test_knowing_either_law_achieves_2B(mu, pi, expected, known):
    model = ex.Model(mu, pi, 5, known=known)
    assert ex.optimal_exponent(model).value == close(expected)
    assert ex.gl_exponent(model).value == close(expected)


@pytest.mark.parametrize("pi", [(0.5, 0.5), (0.1, 0.25, 0.3, 0.35), (0.02, 0.11, 0.87)])
@pytest.mark.parametrize("M", [3, 6, 1000])
def test_disjoint_supports_give_the_best_partition(pi, M):
    masses = [sum(A) for k in range(1, len(pi)) for A in itertools.combinations(pi, k)]
    expected = min(-np.log(s) - (M - 2) * np.log1p(-s) for s in masses)
    model = ex.Model([1] + [0] * len(pi), [0, *pi], M)
    assert ex.gl_exponent(model).value == close(expected)
    assert ex.gl_lower_bound(model).value == 0


@pytest.mark.parametrize(
    ("mu", "pi", "expected"),
    [
        ((0.3, 0.7), (0.3, 0.7), 0),
        ((1, 0), (0, 1), np.inf),
        ((0.5, 0.5), (0, 1), np.log(2)),
        ((0.5, 0.5), (1e-310, 1), np.log(2)),
    ],
)
def test_degenerate_laws(mu, pi, expected):
    result = ex.gl_exponent(ex.Model(mu, pi, 5))
    assert result.certified
    assert result.value == close(expected)


def test_the_sure_method_takes_over_when_newton_fails(monkeypatch):
    model = ex.Model([0.2, 0.3, 0.5], [0.5, 0.3, 0.2], [3, 10, 100])
    expected = ex.gl_exponent(model).value
    monkeypatch.setattr(newton, "_STEPS", 1)
    assert ex.gl_exponent(model).value == close(expected)


def test_results_act_as_numbers():
    curve = ex.gl_exponent(ex.Model([0.3, 0.7], [0.7, 0.3], [3, 10]))
    assert np.asarray(curve).tolist() == curve.value.tolist()
    assert float(curve[1]) == np.asarray(curve[1]) == curve.value[1]
    assert f"{curve[1]:.3f}" == "0.139"
    assert curve.minimiser.types.shape == (2, 3, 2)


@pytest.mark.parametrize("function", FUNCTIONS)
def test_an_empty_batch_gives_an_empty_result(function):
    assert function(ex.Model([0.3, 0.7], [0.7, 0.3], [])).value.shape == (0,)
