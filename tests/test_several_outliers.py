import itertools
from dataclasses import replace

import numpy as np
import pytest
from helpers import close, cost_and_violation, random_pair
from scipy.optimize import minimize

import exponents as ex
from exponents import programs
from exponents.core.cells import Cell, Role
from exponents.core.events import swap
from exponents.solvers.cheapest import CheapestErrors
from exponents.solvers.least import solve_by_newton, solve_globally
from exponents.theorems import outlier_sets

PAIR = [0.3, 0.7], [0.7, 0.3]


def distinct_model(seed, M, T, K=3, spread=1.0, kind="uniform"):
    """With a small spread the outliers are alike, and missing several at once is cheapest."""
    rng = np.random.default_rng(seed)
    mu, pi = random_pair(rng, K, kind)
    return ex.Model(mu + spread * (rng.dirichlet(np.ones(K), M) - mu), pi, M, T, distinct=True)


@np.errstate(all="ignore")
def least_of(batches):
    cheapest = CheapestErrors(1)
    for events in batches:
        solve_globally(solve_by_newton(events, cheapest), cheapest)
    return cheapest


def many_starts(model, rng, starts):
    """The cheapest feasible point that SLSQP finds, over all M laws and all pairs of sets."""
    sizes = range(1 if model.at_most else model.T, model.T + 1)
    sets = [S for size in sizes for S in itertools.combinations(range(model.M), size)]
    pairs = list(itertools.permutations(sets, 2))
    if not model.distinct:  # the sequences are exchangeable
        pairs = {(len(S), len(R), len({*S, *R})): (S, R) for S, R in pairs}.values()
    best = np.inf
    for S, rival in pairs:
        program = programs.as_written(model, S, rival)
        for start in range(starts):
            noise = rng.dirichlet(np.full(len(model.pi), 0.3), model.M).ravel()
            found = minimize(
                **program | {"x0": program["x0"] + (start > 0) * 0.8 * (noise - program["x0"])}
            )
            sums, margin = (constraint["fun"](found.x) for constraint in program["constraints"])
            if np.abs(sums).max() < 1e-10 and margin > -1e-10:
                best = min(best, found.fun)
    return best


@pytest.mark.parametrize("kind", ["uniform", "heavy", "apart"])
@pytest.mark.parametrize(
    ("K", "M", "T", "setting"),
    [(2, 5, 1, ""), (3, 6, 1, ""), (2, 5, 2, ""), (3, 7, 3, ""), (2, 6, 2, "at_most"),
     (3, 5, 2, "at_most"), (2, 5, 2, "distinct")],
)  # fmt: skip
@pytest.mark.filterwarnings("ignore:Values in x were outside bounds")
def test_against_many_starts_on_the_papers_program(kind, K, M, T, setting):
    rng = np.random.default_rng([K, M, T])
    model = ex.Model(*random_pair(rng, K, kind), M, T, at_most=setting == "at_most")
    if setting == "distinct":
        model = distinct_model(0, M, T, K, 0.1, kind)
    result = ex.gl_exponent(model)
    found = many_starts(model, rng, 1 if model.distinct else 12)
    assert result.lower - 1e-8 <= found
    assert found == close(result.value, 1e-5)
    cost, violation = cost_and_violation(result.minimiser, model.at_most)
    assert cost == close(result.value)
    assert violation <= 1e-12


def test_named_sequences_may_differ_from_each_other():
    mu, pi = np.array([[[0.1], [0.9]], [[0.9], [0.1]]])
    cheapest = least_of([swap([Cell(Role.MISSED, 2, mu)], pi, 30, np.arange(1))])
    assert cheapest.upper[0] == close(1.9493, 5e-5)  # with equal members it would be 2.0433
    assert cheapest.lower[0] == close(cheapest.upper[0], 1e-6)


@pytest.mark.parametrize(
    ("mu", "pi"),
    [
        ((0.01, 0.99), (0.99, 0.01)),
        ((0.00123729, 0.99876271), (0.98171268, 0.01828732)),
        ((1, 0, 0), (0, 0.4, 0.6)),
        ((0.9, 0.1, 0), (0, 0.02, 0.98)),
    ],
)
@pytest.mark.parametrize(("T", "at_most"), [(2, False), (4, False), (3, True)])
def test_far_pairs_are_certified_and_their_minimisers_feasible(mu, pi, T, at_most):
    for result in ex.gl_exponent(
        ex.Model(mu, pi, [2 * T + 1, 2 * T + 2, 2 * T + 3, 50], T, at_most=at_most)
    ):
        cost, violation = cost_and_violation(result.minimiser, at_most)
        assert result.certified
        assert cost == close(result.value)
        assert violation <= 1e-12


def test_one_outlier_is_theorem_2_however_it_is_asked_for():
    model = distinct_model(1, 6, 1)
    singles = ex.gl_exponent(ex.Model(model.mu, model.pi, 6)).value
    assert ex.gl_exponent(model).value == close(singles.min())
    assert ex.gl_exponent(ex.Model(model.mu, model.pi, 6, at_most=True)).value == close(singles)


@pytest.mark.parametrize(("M", "T"), [(5, 2), (21, 10), (300, 4)])
@pytest.mark.parametrize("function", [ex.gl_exponent, ex.optimal_exponent, ex.gl_lower_bound])
def test_equal_distinct_laws_give_the_identical_case(M, T, function):
    mu, pi = random_pair(np.random.default_rng(M), 3)
    distinct = ex.Model(np.tile(mu, (M, 1)), pi, M, T, distinct=True)
    assert function(distinct).value == close(function(ex.Model(mu, pi, M, T)).value)


@pytest.mark.parametrize("seed", range(6))
def test_theorem_10_below_9_below_8_below_proposition_7(seed):
    model = distinct_model(seed, [7, 400][seed % 2], 3, spread=0.3)
    values = [ex.gl_lower_bound(model).value]
    values += [ex.gl_exponent(replace(model, known=known)).value for known in (None, "pi", "both")]
    assert values == sorted(values)


@pytest.mark.parametrize("seed", range(10))
def test_pruning_never_changes_the_value(seed):
    model = distinct_model(seed, 9, 4, spread=[0.05, 0.3][seed % 2])
    if seed % 3 == 0:
        model = replace(model, mu=model.mu[[0, 1, 2, 1, 0, 3, 0, 4, 5]])

    def every_set(t):
        sets = np.array(list(itertools.combinations(range(9), t)))
        missed = [Cell(Role.MISSED, 1, model.mu[members].T) for members in sets.T]
        return swap(missed, np.tile(model.pi[:, None], len(sets)), 5 - t, 0 * sets[:, 0])

    assert ex.gl_exponent(model).value == close(least_of(map(every_set, range(1, 5))).upper[0])
    products = model.mu[:, :, None] * model.pi
    i, j = np.triu_indices(9, 1)
    pairs = ex.chernoff(products[i].reshape(-1, 9), products[j].swapaxes(1, 2).reshape(-1, 9))
    assert ex.optimal_exponent(model).value == close(pairs.min())


def test_a_search_over_sets_that_runs_out_of_budget_keeps_a_true_bracket(monkeypatch):
    model = distinct_model(0, 9, 4, spread=0.05)
    exact = ex.gl_exponent(model).value
    monkeypatch.setattr(outlier_sets, "MOST_SET_WORK", 1)
    with pytest.warns(ex.UncertifiedWarning):
        result = ex.gl_exponent(model)
    assert result.lower <= exact <= result.upper


def test_batches_with_different_worst_events_equal_their_points():
    models = [distinct_model(seed, 5, 2, spread=s) for seed, s in enumerate((0.01, 1))]
    batch = ex.Model([m.mu for m in models], [m.pi for m in models], 5, 2, distinct=True)
    for function in ex.gl_exponent, ex.optimal_exponent, ex.gl_lower_bound:
        assert list(map(str, function(batch))) == [str(function(model)) for model in models]


def test_the_worst_event_is_named_in_words():
    assert str(ex.gl_exponent(ex.Model(*PAIR, 5, 2)).minimiser).startswith("2 outliers are missed")
    mu = [[0.3, 0.7], [0.32, 0.68], [0.25, 0.75], [0.9, 0.1], [0.2, 0.8]]
    words = str(ex.gl_exponent(ex.Model(mu, PAIR[1], 5, 2, distinct=True)))
    assert "outlier 3 is missed, at type (0.8623, 0.1377)" in words
    assert "1 typical sequence is named instead" in words


def test_an_unknown_number_costs_the_optimal_test_too():
    model = ex.Model([0.1, 0.9], [0.6, 0.4], 9, 3, at_most=True, known="both")
    assert ex.optimal_exponent(model).value == close(ex.chernoff(model.mu, model.pi))
    assert ex.gl_exponent(model).value == ex.optimal_exponent(model).value


@pytest.mark.parametrize("level", [0.01, "vanishing"])
def test_allowing_no_outlier_changes_no_exponent(level):
    model = ex.Model(*PAIR, 50, 2)
    for function in ex.gl_exponent, ex.optimal_exponent, ex.gl_lower_bound:
        assert function(replace(model, false_alarm=level)).value == function(model).value


@pytest.mark.parametrize(
    ("function", "setting", "reason"),
    [
        (ex.gl_exponent, {"known": "mu"}, "just one outlier"),
        (ex.gl_exponent, {"known": "pi", "at_most": True}, "exact number"),
        (ex.gl_lower_bound, {"at_most": True}, "exact number"),
        (ex.gl_exponent, {"at_most": True, "distinct": True}, "Theorem 12"),
        (ex.optimal_exponent, {"at_most": True, "distinct": True}, "Theorem 12"),
        (ex.gl_lower_bound, {"at_most": True, "distinct": True}, "Theorem 12"),
    ],
)
def test_a_setting_without_an_answer_says_why(function, setting, reason):
    with pytest.raises(ex.NoAnswerError, match=reason):
        function(ex.Model([PAIR[0]] * 5, PAIR[1], 5, 2, **setting))
