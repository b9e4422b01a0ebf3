import numpy as np
import pytest
from helpers import close, model_of, random_pair, reference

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


def test_the_dual_is_never_passed_off_as_a_non_convex_exponent():
    model = ex.Model([0.1, 0.9], [0.9, 0.1], 20)
    assert programs.theorem_2(model).solve() < 1.0
    assert ex.gl_exponent(model, solver="cvxpy").value == close(1.0216512475, 1e-9)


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
