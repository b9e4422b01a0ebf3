"""Markov sources, laws on the line, and the rest of the textbook chapter."""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from helpers import close
from scipy import optimize, stats
from scipy.special import xlogy

import exponents as ex

REFERENCE = json.loads((Path(__file__).parent / "reference" / "chains.json").read_text())
STICKY, LOOSE = ex.Chain([[0.9, 0.1], [0.2, 0.8]]), ex.Chain([[0.5, 0.5], [0.4, 0.6]])
MODEL = ex.Model(STICKY, LOOSE, 5)


@pytest.mark.parametrize("row", REFERENCE)
def test_reference_values(row):
    mu, pi = ex.Chain(row["mu"]), ex.Chain(row["pi"])
    for name in "kl", "bhattacharyya", "chernoff":
        assert getattr(ex, name)(mu, pi) == close(row[name], 1e-6)
    model = ex.Model(mu, pi, row["M"])
    assert ex.optimal_exponent(model).value == close(2 * row["bhattacharyya"], 1e-6)
    assert ex.gl_exponent(model).value == close(row["gl_at_most"], 1e-5)
    for method in ("plain", "importance") if "n" in row else ():
        found = ex.error_probability(model, row["n"], method=method, rng=0)
        assert found.value == close(row["error_probability"], 3.5 * found.relative_error)


@pytest.mark.parametrize(("p", "q"), [([0.3, 0.7], [0.6, 0.4]), ([0.2, 0.3, 0.5], [0.5, 0.4, 0.1])])
def test_a_chain_of_equal_rows_is_iid(p, q):
    P, Q = (ex.Chain([law] * len(law)) for law in (p, q))
    for f in ex.kl, ex.bhattacharyya, ex.chernoff, lambda a, b: ex.renyi(a, b, [0.2, 3]):
        assert f(P, Q) == close(f(p, q))
    assert ex.entropy(P) == close(ex.entropy(p))
    assert ex.hoeffding(P, Q, [0, 0.05]).value == close(ex.hoeffding(p, q, [0, 0.05]).value)
    assert ex.sanov(P, at_most=0.4).value == close(ex.sanov(p, at_most=0.4).value)
    assert ex.optimal_exponent(ex.Model(P, Q, 4)).value == close(2 * ex.bhattacharyya(p, q))


def test_the_minimiser_is_an_error_of_that_cost():
    found = ex.gl_exponent(MODEL)
    assert found.value == close(0.0823093, 1e-5)
    first, second, rest = map(ex.Chain, found.minimiser.transitions)
    assert ex.kl(first, STICKY) + ex.kl(second, LOOSE) + 3 * ex.kl(rest, LOOSE) == close(
        found.value, 1e-5
    )
    own, rival = (
        likelihood(a.pairs) + likelihood(b.pairs + 3 * rest.pairs)
        for a, b in [(first, second), (second, first)]
    )
    assert own == close(rival, 1e-6)


def likelihood(N):
    return xlogy(N, N / np.maximum(N.sum(-1, keepdims=True), 1e-300)).sum((-2, -1))


def exact_error(mu, pi, n):
    """At M = 3, by listing every sequence."""
    words = np.array(list(product(range(2), repeat=n)))
    pairs = 2 * words[:, :-1] + words[:, 1:]
    counts, kinds = np.unique(
        (pairs[..., None] == np.arange(4)).sum(1), axis=0, return_inverse=True
    )
    a, b = (
        np.bincount(kinds.ravel(), c.stationary[words[:, 0]] * c.transitions.ravel()[pairs].prod(1))
        for c in (mu, pi)
    )
    N = counts.reshape(-1, 2, 2)
    alone, two = likelihood(N), likelihood(N[:, None] + N)
    scores = np.array(
        np.broadcast_arrays(
            alone[:, None, None] + two, alone[:, None] + two[:, None], alone + two[..., None]
        )
    )
    best = scores > scores.max(0) - 1e-9
    return np.einsum("ijk,i,j,k", 1 - best[0] / best.sum(0), a, b, b)


@pytest.mark.parametrize("mu", [ex.Chain([[0.97, 0.03], [0.02, 0.98]]), ex.Chain([[0, 1], [1, 0]])])
def test_error_bars_cover_the_exact_sum(mu):
    pi = ex.Chain([[0.3, 0.7], [0.6, 0.4]]) if mu.transitions.all() else STICKY
    exact = exact_error(mu, pi, 13)
    found = ex.error_probability(
        ex.Model(mu, pi, 3), [13] * 100, method="importance", trials=3000, rng=0
    )
    assert np.sum(abs(found.value / exact - 1) <= 2 * found.relative_error) >= 88


def test_the_cross_check_and_the_sample_size():
    model = ex.Model(ex.Chain([[0.95, 0.05], [0.1, 0.9]]), ex.Chain([[0.3, 0.7], [0.6, 0.4]]), 4)
    assert ex.cross_check(model, rng=0).agrees
    plan = ex.sample_size(model, 0.01, rng=0)
    assert plan.call == "detect(sequences, order=1)"
    plain = ex.error_probability(model, plan.n, method="plain", rng=1)
    assert 0.007 < plain.value < 0.011


def test_detect_finds_other_transitions_and_holds_its_level():
    rng = np.random.default_rng(0)
    typical = ex.Chain(0.4 * np.eye(3) + 0.2, "abc")
    outlying = ex.Chain(0.1 * np.eye(3) + 0.3, "abc")  # whose letters have the same shares

    def found(chain):
        return ex.detect([c.draw(300, rng) for c in [*[typical] * 7, chain]], order=1)

    assert np.mean([found(typical).p_value_iid <= 0.05 for _ in range(150)]) <= 0.09
    results = [found(outlying) for _ in range(20)]
    assert sum(r.outliers == [7] and r.p_value <= 0.05 for r in results) >= 17


def test_the_commands_take_chains(run):
    (row,) = json.loads(run("compare --mu '.9,.1;.2,.8' --pi '.5,.5; .4,.6' -M 5 --json").out)
    assert (row["gl"], row["mu"]) == (close(0.0823093, 1e-5), STICKY.transitions.tolist())
    reads = [c.draw(400, i) for i, c in enumerate([LOOSE, LOOSE, STICKY, LOOSE])]
    records = (f">r{i}\n{''.join('AC'[y] for y in read)}NNN\n" for i, read in enumerate(reads))
    Path("t.fa").write_text("".join(records))
    assert json.loads(run("detect t.fa --order 1 --json").out)["outliers"] == ["r2"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ex.Chain([[1, 0], [0.5, 0.5]]), "reducible"),
        (lambda: ex.Chain([0.5, 0.5]), "a row and a column"),
        (lambda: ex.Chain.fit("aab"), "nothing follows 'b'"),
        (lambda: ex.kl(STICKY, [0.5, 0.5]), "only one of p and q"),
        (lambda: ex.gutman(STICKY, LOOSE, 0.1), "independent samples"),
        (lambda: ex.Model(STICKY, LOOSE, 5, 2), "exactly one outlier"),
        (lambda: ex.gl_lower_bound(MODEL), "not covered for chains"),
        (lambda: ex.error_probability(MODEL, 9, test="mean"), "only the GL test"),
        (lambda: ex.detect([[70, 30], [68, 32], [31, 69]], order=1), "not counts"),
    ],
)
def test_what_is_not_covered_says_so(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_laws_on_the_line():
    norm = stats.norm
    assert ex.sanov(stats.expon(), at_least=8).value == close(7 - np.log(8))
    assert ex.sanov(stats.pareto(3), at_least=8).value == 0
    assert ex.sanov(norm(), lambda x: x * x, at_least=3).value == close(1 - np.log(3) / 2)
    assert ex.sanov(stats.poisson(2), at_most=[0, 1]).value == close([2, 1 - np.log(2)])
    assert ex.sanov(stats.uniform(), at_least=2).value == np.inf
    assert ex.chernoff(norm(60, 1), norm()) == close(450)
    assert ex.kl(norm(1, 2), norm()) == close(2 - np.log(2))
    assert ex.kl(stats.cauchy(), norm()) == ex.kl(norm(), stats.expon()) == np.inf
    assert ex.renyi(norm(1), norm(), [0.5, 1, 10]) == close([0.25, 0.5, 5])
    assert ex.renyi(norm(0, 2), norm(), 2) == np.inf
    assert ex.hoeffding(norm(1), norm(), 0.02).value == close((1 - 0.2) ** 2 / 2)
    for law in stats.cauchy(), stats.gamma(2.5), stats.binom(30, 0.2):
        assert ex.entropy(law) == close(law.entropy(), 1e-8)


def test_neyman_pearson():
    assert ex.neyman_pearson([0.7, 0.3], [0.3, 0.7], 100, 0.05).log_value == close(-24.98434001)
    p, q = [0.5, 0.3, 0.2], [0.2, 0.3, 0.5]
    found = ex.neyman_pearson(p, q, [200, 400, 800], 0.01)
    assert found.log_value[0] == close(-36.82120521)
    assert np.ptp(found.log_value - found.log_strassen) < 0.7  # it is off by a constant

    # The best randomised test on every sequence, as a linear program.
    p, q = [0.5, 0.3, 0.2, 0], [0, 0.15, 0.1, 0.75]
    under_p, under_q = (np.prod(list(product(law, repeat=3)), axis=1) for law in (p, q))
    best = optimize.linprog(under_q, -under_p[None], [-0.95], bounds=(0, 1))
    assert ex.neyman_pearson(p, q, 3, 0.05).value == close(best.fun, 1e-7)


def test_tails_near_the_mean_and_merged_symbols():
    levels = [0.3, 0.5, 0.505, 0.7, 1]
    exact = stats.binom.logsf(np.ceil(np.multiply(levels, 200) - 1e-9) - 1, 200, 0.5)
    found = ex.sanov_log_probability([0.5, 0.5], [0, 1], levels, n=200, method="saddlepoint")
    assert found == pytest.approx(exact, abs=1e-3)
    f = [[1, 0, 0, 0, 0, 0], [0, 0, 0, 0, 1, 1]]
    ones = np.arange(150, 501)
    chances = stats.binom.pmf(ones, 500, 1 / 6) * stats.binom.sf(199, 500 - ones, 2 / 5)
    assert ex.sanov_log_probability([1 / 6] * 6, f, [0.3, 0.4], n=500) == close(
        np.log(chances.sum())
    )


def test_extreme_tilts_and_densities_that_underflow():
    assert ex.sanov(ex.Chain([[1 / 3] * 3] * 3), [0, 1, 100], at_most=[0, 0.1]).value == close(
        ex.sanov([1 / 3] * 3, [0, 1, 100], at_most=[0, 0.1]).value, 1e-7
    )
    golden = ex.Chain([[0.5, 0.5], [1, 0]])
    assert ex.sanov(golden, [10, 11], at_least=[10.5, 10.6]).value == close(
        [np.log(2) / 2, np.inf], 1e-7
    )
    orders = [1, 1 + 1e-12, 1000, 1500, np.inf]
    assert (np.diff(ex.renyi(ex.Chain([[0.1, 0.9], [0.5, 0.5]]), LOOSE, orders)) > -1e-9).all()
    laplace = stats.laplace
    assert ex.kl(laplace(), laplace(0, 0.01)) == close(99 - np.log(100), 1e-8)
    assert ex.kl(stats.cauchy(), laplace()) == np.inf
    assert ex.sanov(stats.expon(), at_most=1e-8).value == close(1e-8 - 1 - np.log(1e-8), 1e-7)
    with pytest.raises(ValueError, match="f is NaN"):
        ex.sanov(stats.norm(), np.log, at_least=1)


def test_the_sampler_on_four_states_against_plain_trials():
    """Noise is most of each score here, so the cheapest error is a poor guide."""
    mu, pi = map(ex.Chain, np.random.default_rng(3).dirichlet(np.full(4, 2), (2, 4)))
    model = ex.Model(mu, pi, 6)
    n = int(10 / ex.optimal_exponent(model).value)
    plain = ex.error_probability(model, n, method="plain", trials=100_000, rng=0)
    found = ex.error_probability(model, n, method="importance", trials=12_000, rng=0)
    error = np.hypot(plain.relative_error, found.relative_error)
    assert abs(found.log_value - plain.log_value) < 3 * error < 0.3
