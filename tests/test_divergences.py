import mpmath
import numpy as np
import pytest
from helpers import close
from scipy.optimize import minimize_scalar

import exponents as ex

CLOSE = (0.1, 0.2, 0.7), (0.1 + 1e-9, 0.2, 0.7 - 1e-9)
EMPTY_CELL = (0.25, 0.75, 0), (0.5, 0.25, 0.25)


@pytest.mark.parametrize(
    ("function", "pair", "expected", "rel"),
    [
        (ex.kl, CLOSE, 5.71429e-18, 1e-5),
        (ex.bhattacharyya, CLOSE, 1.42857e-18, 1e-5),
        (ex.chernoff, CLOSE, 1.42857e-18, 1e-5),
        (ex.kl, ((0.5, 0.5), (1, 1e-310)), 356.207542234, 1e-11),
        (ex.bhattacharyya, ((1, 1e-200, 0), (0, 1e-200, 1)), 460.517018599, 1e-11),
        (ex.chernoff, ((1, 1e-200, 0), (0, 1e-200, 1)), 460.517018599, 1e-11),
        (ex.kl, EMPTY_CELL, 0.650672421361, 1e-11),
        (ex.kl, EMPTY_CELL[::-1], np.inf, 0),
        (ex.bhattacharyya, EMPTY_CELL, 0.240078526339, 1e-11),
        (ex.chernoff, ((1, 0), (0.5, 0.5)), np.log(2), 1e-14),
        (ex.chernoff, ((0.5, 0.5), (1, 0)), np.log(2), 1e-14),
        (ex.chernoff, ((1, 0), (0, 1)), np.inf, 0),
        (ex.bhattacharyya, ((1, 0), (0, 1)), np.inf, 0),
    ],
)
def test_hard_inputs(function, pair, expected, rel):
    assert function(*pair) == close(expected, rel)


@pytest.mark.parametrize("function", [ex.kl, ex.bhattacharyya, ex.chernoff])
def test_equal_laws_give_exactly_plus_zero(function):
    p = np.array([2, 4, 3, 1]) / 10
    assert repr(function(p, p)) == "0.0"


@pytest.mark.parametrize("distance", [0.5, 1e-2, 1e-3, 1e-6])
def test_against_fifty_digits(distance):
    p, q = np.random.default_rng(0).dirichlet(np.ones(6), 2)
    q = p + distance * (q - p)
    with mpmath.workdps(50):
        P, Q = (mpmath.matrix(law) / mpmath.fsum(law) for law in (p, q))
        kl = sum(a * mpmath.log(a / b) for a, b in zip(P, Q, strict=True))
        B = -mpmath.log(sum(mpmath.sqrt(a * b) for a, b in zip(P, Q, strict=True)))
    assert ex.kl(p, q) == close(float(kl), 1e-12)
    assert ex.bhattacharyya(p, q) == close(float(B), 1e-12)


def test_chernoff_against_a_scalar_search():
    rng = np.random.default_rng(1)
    p, q = rng.dirichlet(np.full(5, 0.3), (2, 40))
    p[::2, 0] = 0
    p /= p.sum(1, keepdims=True)
    for a, b, value in zip(p, q, ex.chernoff(p, q), strict=True):

        def log_overlap(s, a=a[a > 0], b=b[a > 0]):
            return np.log(a**s @ b ** (1 - s))

        found = minimize_scalar(log_overlap, bounds=(0, 1), options={"xatol": 1e-10})
        assert value == close(-min(found.fun, log_overlap(0)))


@pytest.mark.parametrize("function", [ex.kl, ex.bhattacharyya, ex.chernoff])
def test_broadcasting(function):
    p, q = np.random.default_rng(2).dirichlet(np.ones(3), (2, 4))
    assert function(p[:, None], q) == close(np.array([[function(a, b) for b in q] for a in p]))
