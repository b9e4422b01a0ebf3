import numpy as np
import pytest
from helpers import close, cost_and_violation, random_pair
from scipy.optimize import minimize
from scipy.special import kl_div, rel_entr

import exponents as ex
from exponents.solvers import bounding, branch_and_bound, one_symbol


def certified(mu, pi, M):
    result = ex.gl_exponent(ex.Model(mu, pi, M))
    cost, violation = cost_and_violation(result.minimiser)
    assert result.certified
    assert cost == close(result.value, 1e-8)
    assert violation <= 1e-14 * M
    return result


@pytest.mark.parametrize(("K", "M"), [(24, 6), (24, 11), (26, 40), (400, 7), (2000, 300)])
def test_many_rare_symbols_beside_a_heavy_one(K, M):
    rng = np.random.default_rng(K + M)
    pi = np.append(0.97, 0.03 * rng.dirichlet(np.ones(K - 1)))
    assert not certified(rng.dirichlet(np.ones(K)), pi, M).convex


@pytest.mark.parametrize("M", [8, 36, 115])
def test_rare_symbols_that_are_nearly_alike(M):
    rng = np.random.default_rng(M)
    pi = np.append(0.98, 0.02 * rng.dirichlet(np.full(22, 30)))
    assert not certified(rng.dirichlet(np.full(23, 30)), pi, M).convex


def test_sparse_laws_whose_dual_is_flat():
    rng = np.random.default_rng(0)
    for _ in range(40):
        certified(*rng.dirichlet(np.full(22, 0.05), 2), round(10 ** rng.uniform(3, 8)))


@pytest.mark.parametrize("M", [3, 5, 30])
def test_disjoint_supports_with_many_symbols_reach_a_nearly_perfect_partition(M):
    pi = np.append(0, np.random.default_rng(M).dirichlet(np.ones(200)))
    perfect = np.log(M - 1) - (M - 2) * np.log1p(-1 / (M - 1))
    assert certified(np.eye(201)[0], pi, M).value == close(perfect, 1e-6)


def test_the_hull_and_the_chords_alone_give_brackets_that_meet(monkeypatch):
    rng = np.random.default_rng(1)
    mu, pi = np.array([random_pair(rng, 7, "heavy") for _ in range(30)]).swapaxes(0, 1)
    model = ex.Model(mu, pi, rng.integers(4, 60, 30))
    boxes = []
    hull = bounding.convexify
    monkeypatch.setattr(bounding, "convexify", lambda *a: boxes.append(len(a[1])) or hull(*a))
    both = ex.gl_exponent(model)
    monkeypatch.setattr(bounding, "convexify", bounding.chords)
    chords = ex.gl_exponent(model)
    assert sum(boxes) > 100
    assert (both.lower <= chords.upper * (1 + 1e-12)).all()
    assert (chords.lower <= both.upper * (1 + 1e-12)).all()


@pytest.mark.parametrize("seed", range(12))
def test_one_symbol_is_cheapest_at_one_of_its_two_choices(seed):
    rng = np.random.default_rng(seed)
    m, mu, pi = rng.integers(1, 12), 10 ** rng.uniform(-4, -1), rng.uniform(0.01, 0.2)
    nu_a, nu_b, nu_r, gamma = *rng.normal(0, [0.5, 0.5, 0.05]), rng.uniform(0.05, 1)
    left, right = rng.uniform(-6, 1), rng.uniform(2, 9)

    def lagrangian(logs, z):
        a, r = np.exp(logs)
        b = r * np.exp(z)
        U, rival = (
            rel_entr(q, (q + m * r) / (m + 1)) + m * rel_entr(r, (q + m * r) / (m + 1))
            for q in (b, a)
        )
        F = kl_div(a, mu) + kl_div(b, pi) + m * kl_div(r, pi)
        sums = nu_a * (a - mu) + nu_b * (b - pi) + m * nu_r * (r - pi)
        return F + (1 + gamma) * (rival - U) + sums

    def h(z):
        start = np.log([mu, pi / (1 + np.exp(z) / m)])
        return minimize(lagrangian, start, (z,), "Powell", tol=1e-9).fun

    symbol = one_symbol.Symbols(np.array([m]), *np.reshape([mu, pi, left, right], (4, 1, 1)))
    with np.errstate(all="ignore"):
        found = one_symbol.choices(symbol, np.reshape([nu_a, nu_b, nu_r, gamma], (4, 1)))
    _, b, r = found.q[:, found.h.argmin(), 0, 0]
    assert found.h.min() == pytest.approx(h(np.log(b / r)), abs=1e-8)
    assert found.h.min() <= min(map(h, np.linspace(left, right, 15))) + 1e-12


def test_a_search_that_runs_out_of_budget_says_so(monkeypatch):
    monkeypatch.setattr(branch_and_bound, "MOST_BOX_WORK", 1)
    with pytest.warns(ex.UncertifiedWarning, match="budget"):
        result = ex.gl_exponent(ex.Model([0.1] * 10, [0.91] + [0.01] * 9, 100))
    assert not result.certified
    assert result.lower <= 1.0547803164792562 <= result.upper * (1 + 1e-9)
    assert "NOT CERTIFIED" in str(result)
