"""Laws as people have them, limits, gradients, and the tails of one law."""

import json
import pickle

import mpmath
import numpy as np
import pytest
from helpers import close, random_pair
from scipy import stats

import exponents as ex

TWO, DIE = ([0.3, 0.7], [0.7, 0.3]), ([1 / 6] * 6, np.arange(1, 7))


def two_B(pair):
    return 2 * ex.bhattacharyya(pair.mu, pair.pi)


@pytest.mark.parametrize(
    ("mu", "K", "value"),
    [((1, 1), 2, 0.158564), ((1, 1), 4, 0.220464), ((1, 1), 8, 0.241334), ((0, 2), 2, 0.150762)],
)
def test_quantised_normal_laws(mu, K, value):
    pair = ex.quantise(stats.norm(*mu), stats.norm(), K)
    assert two_B(pair) == pytest.approx(value, abs=5e-7)
    x = stats.norm(*mu).ppf((np.arange(10**5) + 0.5) / 10**5)
    assert np.bincount(pair.symbols(x)) / len(x) == pytest.approx(pair.mu, abs=1e-4)


def test_quantising_other_laws():
    def value(mu, pi, K, how="optimal"):
        return two_B(ex.quantise(mu, pi, K, how))

    poisson = stats.poisson(5), stats.poisson(2)
    masses = np.array([[law.cdf(range(30)), law.sf(range(30))] for law in poisson])
    assert value(*poisson, 2) == close(-2 * np.log(np.sqrt(masses.prod(0)).sum(0).min()))
    assert value(*poisson, 60) == close((np.sqrt(5) - np.sqrt(2)) ** 2, 1e-7)
    assert value(stats.bernoulli(0.7), stats.bernoulli(0.3), 4) == close(0.174353, 1e-5)
    assert value(stats.uniform(0.5), stats.uniform(), 3) == close(2 * np.log(2))
    assert value(stats.norm(), stats.norm(), 3) == 0
    assert value(stats.norm(1), stats.norm(), 300) == close(0.25, 1e-4)
    for mu in stats.cauchy(1), stats.expon(), stats.norm(14), stats.norm(1e-3):
        assert value(mu, stats.norm(), 6) > value(mu, stats.norm(), 5)
        assert value(mu, stats.norm(), 6) >= value(mu, stats.norm(), 6, "quantiles")
    alone = ex.quantise(None, stats.expon(), 4, "quantiles")
    assert (alone.mu, alone.pi) == (None, close([0.25] * 4))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ex.Model(stats.norm(1), stats.norm(), 5), "quantise"),
        (lambda: ex.quantise([0.3, 0.7], stats.norm(), 2), "such as scipy.stats"),
        (lambda: ex.quantise(stats.norm(0, -1), stats.norm(), 2), "not one valid law"),
        (lambda: ex.quantise(stats.poisson(1), stats.norm(), 2), "discrete and one continuous"),
        (lambda: ex.gl_lower_bound(ex.Model(*TWO, 5)).gradient, "only the optimal and the GL"),
        (lambda: ex.renyi(*TWO, -1), "from 0 to infinity"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_the_commands_take_named_laws_and_limits(run):
    laws = "--mu 'norm(1,1)' --pi 'norm(0, scale=1)'"
    finite, limit = json.loads(run(f"compare {laws} -K 8 -M 5,inf --json").out)
    assert (finite["M"], limit["M"], len(limit["mu"])) == (5, "Infinity", 8)
    assert limit["gl"] == limit["bound"] == pytest.approx(0.241334, abs=5e-7)
    assert "-K goes with" in run(f"compare {laws} -M 5").err
    for text in "exit(0)", "norm(exit(0))", "norm(0,1).rvs()", "norm(1,2,3)":
        assert run(f"compare --mu '{text}' --pi 'norm(0,1)' -K 2 -M 5").status == 2
    np.savetxt("t.txt", np.random.default_rng(0).normal([[0], [0], [1], [0]], size=(4, 100)))
    for known in "", f"{laws} -K 4":
        assert json.loads(run(f"detect t.txt {known} --json").out)["outliers"] == [2]


@pytest.mark.parametrize("setting", [{}, {"T": 2}, {"T": 2, "at_most": True}, {"known": "pi"}])
@pytest.mark.parametrize("pair", [TWO, ([0.5, 0.5], [0.95, 0.05])])
def test_an_infinite_m_gives_each_limit(pair, setting):
    model = ex.Model(*pair, [10**9, np.inf], **setting)
    functions = [ex.gl_exponent, ex.optimal_exponent]
    if "at_most" not in setting:
        functions += [ex.gl_lower_bound, lambda model: ex.error_exponent(model, "mean")]
    for function in functions:
        near, limit = function(model).value
        assert limit == close(near, 1e-3 if function is ex.gl_lower_bound else 1e-6)


RARE = [0.05, 0.15, 0.8], [0.8, 0.15, 0.05]
THREE = random_pair(np.random.default_rng(3), 3)
DISTINCT = np.random.default_rng(0).dirichlet([3, 3, 3], 5), THREE[1]


@pytest.mark.parametrize("function", [ex.gl_exponent, ex.optimal_exponent])
@pytest.mark.parametrize(
    ("pair", "M", "setting"),
    [
        (THREE, 4, {}),
        (THREE, 10**6, {}),
        (THREE, np.inf, {}),
        (RARE, 5, {}),
        (RARE, 20, {}),
        (THREE, 5, {"T": 2}),
        (THREE, 7, {"T": 2, "at_most": True}),
        (DISTINCT, 5, {"T": 2, "distinct": True}),
    ],
)
def test_gradients_match_finite_differences(function, pair, M, setting):
    rng, (mu, pi), h = np.random.default_rng(0), map(np.array, pair), 3e-4
    a, b = (v - v.mean(-1, keepdims=True) for v in (rng.random(mu.shape), rng.random(pi.shape)))
    steps = np.array([-h, 0, h])
    mus, pis = mu + np.multiply.outer(steps, a), pi + np.multiply.outer(steps, b)
    found = function(ex.Model(mus, pis, M, **setting))
    gradient = pickle.loads(pickle.dumps(found[1])).gradient
    slope = (gradient.mu * a).sum() + gradient.pi @ b
    assert slope == close((found.value[2] - found.value[0]) / (2 * h), 2e-4)


@pytest.mark.parametrize("order", [1e-9, 0.2, 0.5, 1 - 1e-9, 1.5, 40])
@pytest.mark.parametrize(
    "q", [[0.1 + 2**-30, 0.2, 0.7 - 2**-30], [0.9, 0.1, 1e-200], [0.5, 0.5, 0]]
)
def test_renyi(order, q):
    p = [0.1, 0.2, 0.7]
    with mpmath.workdps(80):
        a, terms = mpmath.mpf(order), zip(map(mpmath.mpf, p), map(mpmath.mpf, q), strict=True)
        total = 1 + sum((y and x**a * y ** (1 - a)) - a * x - (1 - a) * y for x, y in terms)
        expected = float(mpmath.log(total) / (a - 1)) if order < 1 or all(q) else np.inf
    assert ex.renyi(p, q, order) == close(expected, 1e-8)


def test_renyi_at_its_ends():
    p, q = [0.25, 0.75, 0], [0.5, 0.25, 0.25]
    assert ex.renyi(p, q, [0, 1, np.inf]) == close([-np.log(0.75), ex.kl(p, q), np.log(3)])


def test_cramers_curve():
    levels = np.array([0.1, 0.3, 0.5, 0.99, 1, 1.1])
    found = ex.sanov([0.7, 0.3], [0, 1], at_least=levels)
    inner = levels[2:5]
    assert found.value == close([0, 0, *ex.kl(np.c_[1 - inner, inner], [0.7, 0.3]), np.inf])
    assert found.tilt[:4] == close([0, 0, np.log(7 / 3), np.log(99 * 7 / 3)], 1e-7)
    assert ex.sanov([0.7, 0.3], [0, 2], at_most=0.2).tilt == close(np.log(7 / 27) / 2, 1e-7)


@pytest.mark.parametrize("n", [1, 7, 1000, 10**7])
def test_exact_tails_on_a_lattice(n):
    def log_chance(**limits):
        return ex.sanov_log_probability([0.7, 0.3], [0.1, 0.4], n=n, **limits)

    for k in n // 5, n // 2, n:
        level, law = 0.1 + 0.3 * k / n, stats.binom(n, 0.3)
        up, down = np.arange(k, min(k + 1000, n) + 1), np.arange(max(k - 1000, 0), k + 1)
        assert log_chance(at_least=level, at_most=level) == close(law.logpmf(k), 1e-8)
        side = {"at_least": level} if k > 0.3 * n else {"at_most": level}
        expected = np.logaddexp.reduce(law.logpmf(up if k > 0.3 * n else down))
        assert log_chance(**side) == close(expected, 1e-8)
    assert log_chance(at_least=0.5) == -np.inf


def test_a_lattice_with_holes():
    found = ex.sanov_log_probability([0.5, 0.3, 0.2], [0, 1, 1000], [100, 1], [100, 1], n=4)
    assert found == close([-np.inf, 4 * np.log(0.3)])


def test_bahadur_rao():
    exact, rough = (
        ex.sanov_log_probability(*DIE, 4, n=[1001, 10**5], method=m)
        for m in ("exact", "bahadur-rao")
    )
    assert (np.abs(rough - exact) < [2e-2, 2e-4]).all()
    uneven = [0.5, 0.3, 0.2], [0, 1, np.sqrt(7)], 1.6
    exact, rough = (
        ex.sanov_log_probability(*uneven, n=600, method=m) for m in ("exact", "bahadur-rao")
    )
    assert abs(rough - exact) < 0.03
