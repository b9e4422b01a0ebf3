import cvxpy as cp
import numpy as np
import pytest
from helpers import close, model_of, random_pair, reference
from scipy.special import rel_entr

import exponents as ex
from exponents import programs

MODEL = ex.Model([0.3, 0.7], [0.7, 0.3], 10)


def agree(function, model):
    fast, conic = function(model), function(model, solver="cvxpy")
    assert conic.value == close(fast.value, 1e-6)
    assert conic.minimiser.types == pytest.approx(fast.minimiser.types, abs=1e-3)
    return conic


@pytest.mark.parametrize("function", [ex.gl_exponent, ex.optimal_exponent, ex.gl_lower_bound])
@pytest.mark.parametrize("K", [2, 5, 20])
def test_newton_and_cvxpy_agree(function, K):
    agree(function, ex.Model(*random_pair(np.random.default_rng(K), K), [3, 300]))


@pytest.mark.parametrize("row", reference("theorem_9") + reference("theorem_11"))
def test_cvxpy_with_several_outliers(row):
    assert agree(ex.gl_exponent, model_of(row)).value == close(row["value"], 1e-6)
    agree(ex.optimal_exponent, model_of(row))


def test_cvxpy_bound_for_distinct_outliers():
    agree(ex.gl_lower_bound, model_of(reference("theorems_3_and_10")[-1].values[0]))


def test_cvxpy_with_supports_that_differ():
    model = ex.Model((0.5, 0.5, 0), (0, 0.5, 0.5), 5)
    assert agree(ex.optimal_exponent, model).value == close(2 * np.log(2), 1e-6)
    agree(ex.gl_exponent, model)


def test_an_exponent_below_cvxpys_tolerance_is_not_certified():
    with pytest.warns(ex.UncertifiedWarning, match="cvxpy"):
        result = ex.optimal_exponent(ex.Model((0.5, 0.5), (0.50001, 0.49999), 5), solver="cvxpy")
    assert 0 <= result.lower <= 1.0000000002e-10
    assert result.upper >= 0.9999999999e-10


SMALL = [
    p for p in reference("theorem_2") if len(p.values[0]["mu"]) <= 5 and p.values[0]["M"] <= 1e6
]


@pytest.mark.parametrize("row", SMALL)
def test_a_program_gives_the_theorems_value_or_raises(row):
    problem = programs.theorem_2(model_of(row))
    assert isinstance(problem, cp.Problem)
    if row["value"] > 1e-4:
        assert problem.solve() == problem.value == close(row["value"], 1e-5)
    else:
        with pytest.raises(cp.SolverError, match="can only place"):
            problem.solve()


def test_cvxpy_itself_answers_in_both_regimes_and_at_a_large_m():
    found = ex.gl_exponent(ex.Model([0.1, 0.9], [0.9, 0.1], [3, 20, 10**6]), solver="cvxpy")
    assert (found.solver, found.certified.all()) == ("cvxpy", True)
    assert found.value[1] == close(1.0216512475, 1e-9)
    assert programs.theorem_2(ex.Model([0.1, 0.9], [0.99, 0.01], 10)).solve() == close(1.786, 3e-4)
    several = ex.Model([0.1, 0.9], [0.9, 0.1], 9, 2)
    least = min(programs.theorem_9(several, missed).solve() for missed in (1, 2))
    assert least == close(ex.gl_exponent(several).value, 1e-6)


def test_values_that_no_solver_can_tell_from_nearly_so():
    assert programs.theorem_1(ex.Model([1, 0], [0, 1], 3)).solve() == np.inf
    assert programs.theorem_3(ex.Model(MODEL.mu, MODEL.pi, 3)).solve() == 0
    assert programs.theorem_2(ex.Model(MODEL.pi, MODEL.pi, 3)).solve() == 0
    with pytest.raises(cp.SolverError):
        programs.theorem_1(ex.Model([0.5, 0.5], [0.50001, 0.49999], 3)).solve()


def test_the_rest_held_at_pi():
    event = programs.error_event(ex.Model(MODEL.mu, MODEL.pi, 5))
    found = event.solve([event.types["rest"] == MODEL.pi])
    assert (round(found, 6), found.certified, found.convex) == (0.168901, True, False)
    assert event.F.value == close(found.value)
    assert event.U_rival.value <= event.U.value * (1 + 1e-12)
    assert event.solve([event.types["rest"][0] >= 2]).value == np.inf
    with pytest.raises(ValueError, match="not a convex constraint"):
        event.solve([event.D("rest", MODEL.pi) >= 0.1])


@pytest.mark.parametrize("seed", range(8))
def test_edited_binary_programs_agree_with_a_grid(seed):
    rng = np.random.default_rng(seed)
    (mu, pi), M = random_pair(rng, 2, ["uniform", "heavy"][seed % 2]), rng.integers(3, 30)
    short, margin, cap = rng.uniform(0.3, 1.5), rng.uniform(0, 0.05), rng.uniform(0.3, 0.9)
    event = programs.error_event(ex.Model(mu, pi, M), lengths={"missed": short})
    found = event.solve([event.types["missed"][0] <= cap], margin)

    def D(q, p):
        return rel_entr(q, p) + rel_entr(1 - q, 1 - p)

    def V(q, n, r):
        mean = (n * q + (M - 2) * r) / (n + M - 2)
        return n * D(q, mean) + (M - 2) * D(r, mean)

    low, high, tops = np.zeros(3), np.array([cap, 1, 1]), np.array([cap, 1, 1])
    for _ in range(6):  # each grid is finer, about the best point of the last
        axes = np.linspace(low, high, 101).T
        a, b, r = np.ix_(*axes)
        F = short * D(a, mu[0]) + D(b, pi[0]) + (M - 2) * D(r, pi[0])
        F = np.where(V(a, short, r) + margin <= V(b, 1, r), F, np.inf)
        best, reach = axes[range(3), np.unravel_index(F.argmin(), F.shape)], (high - low) / 5
        low, high = np.maximum(best - reach, 0), np.minimum(best + reach, tops)
    assert found.certified
    assert found.lower <= F.min() <= found.value * 1.001


def test_the_programs_have_the_exponents_as_their_values():
    assert programs.theorem_1(MODEL).solve() == close(0.174353, 1e-5)
    assert programs.theorem_2(MODEL).solve() == close(0.138730, 1e-5)
    assert programs.theorem_3(MODEL).solve() == close(0.0192101, 1e-5)
    assert 0 < programs.theorem_2(MODEL, lam=0.5).solve() < 0.138


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: programs.theorem_2(MODEL, lam=1.5), "only from 0 to 1"),
        (lambda: programs.theorem_2(ex.Model(MODEL.mu, MODEL.pi, [3, 4])), "one pair and one M"),
        (lambda: programs.theorem_9(MODEL, missed=2), "from 1 to 1"),
        (lambda: programs.theorem_11(MODEL, 1, 0, 0), "must differ"),
        (lambda: programs.as_written(MODEL, [0], [0]), "two different sets"),
        (lambda: ex.gl_exponent(MODEL, solver="scipy"), "'auto' or 'cvxpy'"),
    ],
)
def test_bad_requests(build, message):
    with pytest.raises(ValueError, match=message):
        build()


@pytest.mark.parametrize("build", [programs.theorem_1, programs.theorem_2, programs.theorem_3])
def test_a_solved_program_has_statistics_and_dual_values(build):
    problem = build(MODEL)
    problem.solve()
    assert problem.solver_stats.solver_name == "CLARABEL"
    assert all(np.isfinite(constraint.dual_value).all() for constraint in problem.constraints)


def test_another_solver_gives_its_own_value_or_gives_way():
    problem = programs.theorem_2(MODEL)
    own = cp.Problem(problem.objective, problem.constraints).solve(solver="SCS")
    assert problem.solve(solver="SCS") == problem.value == close(own, 1e-12)
    assert problem.solver_stats.solver_name == "SCS"

    non_convex = programs.theorem_2(ex.Model([0.1, 0.9], [0.99, 0.01], 10))
    with pytest.warns(UserWarning, match="Clarabel's answer stands"):
        assert non_convex.solve(solver="SCS") == close(1.786, 3e-4)
    assert non_convex.solver_stats.solver_name == "CLARABEL"
