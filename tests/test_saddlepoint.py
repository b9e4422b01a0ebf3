"""The saddlepoint, and the sampler and the sample size that are built on it."""

import numpy as np
import pytest
from helpers import close
from scipy.special import rel_entr, xlogy
from scipy.stats import binom

import exponents as ex
from exponents.core.hypothesis import Hypothesis
from exponents.procedures.gl import GL
from exponents.simulation import experiment
from exponents.simulation.tilted.rivals import IndependentRivals

TWO = [0.3, 0.7], [0.7, 0.3]


def convex_model(K, M, **setting):
    rng = np.random.default_rng([K, M])
    while True:
        model = ex.Model(*rng.dirichlet(np.full(K, 2), 2), M, **setting)
        if (exponent := ex.gl_exponent(model)).convex:
            return model, exponent.value


def pooled_terms(x, r):
    return xlogy(x, x) - xlogy(x + r, x + r)


def one_rival_by_sum(model, n):
    """P(a given rival beats the outlier) on two symbols, summed over the counts of a, b and the
    rest."""
    a, N, chance = np.arange(n + 1), (model.M - 2) * n, 0
    outlier, rival = binom.pmf(a, n, model.mu[0]), binom.pmf(a, n, model.pi[0])
    for r, weight in enumerate(binom.pmf(np.arange(N + 1), N, model.pi[0])):
        scores = pooled_terms(a, r) + pooled_terms(n - a, N - r)
        order = scores.argsort()
        tails = np.append(rival[order][::-1].cumsum()[::-1], 0)
        ends = scores[order].searchsorted([scores - 1e-9, scores + 1e-9])
        chance += weight * outlier @ tails[ends].mean(0)
    return chance


@pytest.mark.parametrize("M", [3, 4, 7, 12])
@pytest.mark.parametrize("pair", [TWO, ([0.45, 0.55], [0.2, 0.8]), ([0.15, 0.85], [0.5, 0.5])])
def test_the_saddlepoint_against_an_exact_sum_over_one_rival(pair, M):
    """So deep down, two rivals hardly ever win at once, and the union bound is the answer."""
    model = ex.Model(*pair, M)
    n = int(40 / ex.gl_exponent(model).value)
    found = ex.error_probability(model, n, method="saddlepoint")
    assert found.value == close((M - 1) * one_rival_by_sum(model, n), 0.1)


@pytest.mark.parametrize("known", [None, "pi", "mu", "both"])
@pytest.mark.parametrize(("pair", "n"), [(TWO, 150), (([0.1, 0.3, 0.6], [0.5, 0.3, 0.2]), 22)])
def test_the_saddlepoint_against_exact_sums_over_whole_tables(pair, n, known):
    model = ex.Model(*pair, 3, known=known)
    found, exact = (ex.error_probability(model, n, method=m) for m in ("saddlepoint", "exact"))
    assert found.value == close(exact.value, 0.1)


@pytest.mark.parametrize("K", [2, 5, 30])
@pytest.mark.parametrize("M", [3, 40, 5000])
def test_ordinary_models_are_sampled_from_their_tilt(K, M, caplog):
    model, exponent = convex_model(K, M)
    with caplog.at_level("INFO", "exponents"):
        ex.error_probability(model, int(30 / exponent), method="importance", trials=100, rng=0)
    assert caplog.messages == []


def test_a_tilt_that_does_not_serve_is_logged(caplog):
    with caplog.at_level("INFO", "exponents"):
        ex.error_probability(ex.Model([0, 1], [1, 0], 3), 9, method="importance", trials=100)
    assert "no tilt of the counts" in caplog.text


@pytest.mark.parametrize(
    ("K", "M", "known"),
    [(3, 1000, None), (10, 12, None), (100, 4, None), (26, 1000, None)]
    + [(8, 5, known) for known in ("pi", "mu", "both")],
)
def test_the_saddlepoint_against_sampling_where_no_sum_is_feasible(K, M, known):
    model, exponent = convex_model(K, M, known=known)
    n = int((18 + np.log(M) + 2 * np.sqrt(K)) / exponent)
    sampled = ex.error_probability(model, n, method="importance", trials=20_000, rng=0)
    found = ex.error_probability(model, [n, 100 * n], method="saddlepoint")
    assert found.value[0] == close(sampled.value, 0.15 if M <= 12 else 0.33)
    assert -found.log_value[1] / (100 * n) == close(exponent, 0.1)
    assert "approximation" in repr(found)


@pytest.mark.parametrize(
    ("mu", "pi", "M", "n"),
    [([0.697, 0.303], [0.045, 0.955], 3, 96), ([0.3, 0.7], [0.96, 0.04], 3, 70)],
)
def test_a_rival_at_a_face_of_the_simplex(mu, pi, M, n):
    """The tilted counts have a second mode there, which the totals rule out."""
    model = ex.Model(mu, pi, M)
    found, exact = (ex.error_probability(model, n, method=m) for m in ("saddlepoint", "exact"))
    assert found.value == close(exact.value, 0.15)
    assert found.method == "saddlepoint"


def test_a_symbol_that_nearly_fills_the_sequences():
    model = ex.Model([0.089, 0.899, 0.012], [0.053, 0.942, 0.005], 4)
    found, sampled = (
        ex.error_probability(model, 9643, method=m, rng=0) for m in ("saddlepoint", "auto")
    )
    assert found.value == close(sampled.value, 0.15)


@pytest.mark.parametrize(
    ("model", "test", "message"),
    [
        (ex.Model([0.1, 0.9], [0.9, 0.1], 20), None, "several modes"),
        (ex.Model(*TWO, 5, 2), None, "one outlier"),
        (ex.Model(*TWO, 5), "mean", "for GL tests"),
        (ex.Model(TWO[0], TWO[0], 5), None, "equal"),
    ],
)
def test_it_refuses_where_it_could_be_far_off(model, test, message):
    with pytest.raises(ex.NoAnswerError, match=message):
        ex.error_probability(model, 100, method="saddlepoint", test=test)


@pytest.mark.parametrize(("K", "M", "depth"), [(60, 4, 7), (6, 1000, 11)])
def test_the_tilted_sampler_against_plain_trials(K, M, depth):
    model, exponent = convex_model(K, M)
    n = int(depth / exponent)
    plain = ex.error_probability(model, n, method="plain", trials=10**8 // (K * M), rng=0)
    found = ex.error_probability(model, n, method="importance", rng=0)
    assert found.relative_error < 0.021
    assert abs(found.log_value - plain.log_value) < 3 * np.hypot(
        found.relative_error, plain.relative_error
    )


@pytest.mark.parametrize("n", [20, 90, 300])
def test_a_million_sequences_against_an_exact_sum(n):
    M, k = 10**6, np.arange(n)
    # With both laws known the test names the fewest zeros, and the rows are independent.
    fewer, as_few = binom.cdf([k - 1, k], n, 0.7).clip(0, 0.5)
    wins = np.diff(-np.expm1(M * np.log1p([-fewer, -as_few])), axis=0)[0] / M / binom.pmf(k, n, 0.7)
    exact = binom.pmf(k, n, 0.3) @ np.where(as_few > 1e-12, 1 - wins, M * (fewer + as_few) / 2)
    found = ex.error_probability(ex.Model(*TWO, M, known="both"), n, rng=0)
    assert abs(found.value / exact - 1) < 3 * found.relative_error < 0.065


@pytest.mark.parametrize(
    ("mu", "pi", "n"), [(*TWO, 45), ([0.36, 0.33, 0.31], [0.3, 0.33, 0.37], 1800)]
)
def test_independent_rivals_stand_for_whole_tables(mu, pi, n, monkeypatch):
    model = ex.Model(mu, pi, 1000)
    quick = ex.error_probability(model, n, method="importance", rng=0)
    monkeypatch.setattr(experiment, "VERY_MANY_ROWS", np.inf)
    whole = ex.error_probability(model, n, method="importance", rng=0, trials=20_000)
    assert abs(quick.log_value - whole.log_value) < 3 * np.hypot(
        quick.relative_error, whole.relative_error
    )


@pytest.mark.parametrize(
    ("pi", "n", "sampled"),
    [
        ([0.3, 0.7], 3000, False),
        ([0.94, 0.05, 0.01], 9000, False),
        ([0.98, 0.015, 0.004, 0.001], 150, True),
        ([0.9] + [0.01] * 10, 100, True),
    ],
)
def test_a_rivals_tail_when_its_types_are_too_many_to_list(pi, n, sampled):
    model, K = ex.Model(pi[::-1], pi, 1000), len(pi)
    hypothesis = Hypothesis(model, n, np.arange(1))
    rivals = IndependentRivals.of(hypothesis, GL().pairwise_error(hypothesis, 0, 1), 10, sampled)
    counts = np.random.default_rng(0).multinomial(n, model.pi, 3 * 10**6 // K)
    scores = rel_entr(counts, n * model.pi).sum(1)
    levels = np.quantile(scores, [0.9, 0.99, 0.997])
    expected = (scores > levels[:, None] - 1e-9).mean(1)
    assert np.exp(rivals.tail.logs(levels)[1]) == close(expected, 0.12)


def test_several_outliers_on_many_symbols():
    model, exponent = convex_model(40, 6, T=2)
    n = int(11 / exponent)
    plain = ex.error_probability(model, n, method="plain", trials=60_000, rng=0)
    found = ex.error_probability(model, n, method="importance", trials=12_000, rng=0)
    error = np.hypot(found.relative_error, plain.relative_error)
    assert abs(found.log_value - plain.log_value) < 3 * error < 0.3


def test_sample_sizes_of_a_batch_on_many_symbols():
    law = np.arange(1, 11) / 55
    model = ex.Model(law, law[::-1], [[4], [8]])
    found = ex.sample_size(model, [1e-3, 1e-8], rng=0)
    assert (found.value <= [1e-3, 1e-8]).all()
    shorter = ex.error_probability(model, found.n - 2, trials=10_000, rng=1)
    assert (shorter.value > [1e-3, 1e-8]).all()
