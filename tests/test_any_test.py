"""Tests other than the paper's: their exponents, their error probabilities and their decisions."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from helpers import close, random_pair, reference
from scipy.special import rel_entr, xlogy
from scores import NAMES, SCORES, chosen

import exponents as ex
from exponents import atypicality as at

TWO, THREE = ([0.3, 0.7], [0.7, 0.3]), ([0.2, 0.3, 0.5], [0.5, 0.3, 0.2])


def gl_scores(counts):
    rest = np.maximum(counts.sum(-2, keepdims=True) - counts, 0)
    return (xlogy(counts, counts) + xlogy(rest, rest)).sum(-1)


def assert_a_real_error(found, name):
    way = found.minimiser
    assert way.labels[:2] == ("missed", "named")
    assert way.sizes @ rel_entr(way.types, way.sources).sum(1) == close(found.value, 1e-7)
    scores = SCORES[name](way.types.repeat(way.sizes, 0))
    assert scores[1] >= scores[0] * (1 - 1e-7)


@pytest.mark.parametrize("row", reference("other_tests"))
def test_reference_exponents(row):
    found = ex.error_exponent(ex.Model(row["mu"], row["pi"], row["M"]), chosen(row["test"]))
    assert found.value <= row["at_most"] * 1.001
    assert (found.upper, found.certified) == (found.value, False)
    assert "upper bound found by search" in repr(found)
    assert_a_real_error(found, row["test"])


@pytest.mark.parametrize("seed", range(12))
def test_the_gl_test_as_a_function_has_the_certified_exponent(seed):
    rng = np.random.default_rng(seed)
    pair = random_pair(rng, rng.integers(2, 5), ["uniform", "heavy"][seed % 2])
    model = ex.Model(*pair, rng.choice([3, 5, 20]))
    assert ex.error_exponent(model, gl_scores).value == close(ex.gl_exponent(model).value, 1e-4)


@pytest.mark.parametrize("name", NAMES)
def test_batches_several_outliers_and_zeros(name):
    batch = ex.error_exponent(ex.Model(*THREE, [5, 1000]), name)
    assert batch.value[0] == close(ex.error_exponent(ex.Model(*THREE, 5), name).value, 1e-5)
    assert batch.value[0] < batch.value[1] <= 2 * ex.bhattacharyya(*THREE)
    for model in ex.Model(*THREE, 7, 2), ex.Model([0.5, 0.5, 0], [0.1, 0.5, 0.4], 4):
        found = ex.error_exponent(model, name)
        assert found.minimiser.sizes.sum() == model.M
        assert 0 < found.value <= ex.optimal_exponent(model).value * (1 + 1e-9)
        assert_a_real_error(found, name)
    laws = [[0.1, 0.9], [0.4, 0.6], [0.2, 0.8], [0.1, 0.9]]
    distinct = ex.error_exponent(ex.Model(laws, TWO[1], 4, distinct=True), name)
    assert distinct.value == close(
        ex.error_exponent(ex.Model(laws[1], TWO[1], 4), name).value, 1e-5
    )


def agrees(found, log_value, relative_error=0.0):
    assert found.relative_error <= 0.05
    assert abs(found.log_value - log_value) <= 3 * np.hypot(found.relative_error, relative_error)


@pytest.mark.parametrize("row", reference("other_tests_probability"))
def test_reference_probabilities(row):
    model = ex.Model(row["mu"], row["pi"], row["M"])
    found = ex.error_probability(model, row["n"], test=chosen(row["test"]), rng=0)
    agrees(found, row["log_value"], row["relative_error"])


def test_the_sampler_finds_errors_far_from_the_gl_tests():
    model = ex.Model([0.05, 0.1, 0.2, 0.25, 0.4], [0.4, 0.3, 0.15, 0.1, 0.05], 5)
    found = ex.error_probability(model, 1500, test=lambda c: c[..., 3], rng=0)
    agrees(found, np.log(2.8e-28), 0.01)  # the truths are rounded to two digits
    model = ex.Model([0.3, 0.699, 0.001], [0.7, 0.299, 0.001], 5)
    found = ex.error_probability(
        model, 300, test=lambda c: c[..., 1] + 1e6 * (c[..., 2] >= 16), rng=0
    )
    agrees(found, np.log(4.2e-22), 0.01)


@pytest.mark.parametrize("name", NAMES)
def test_each_named_test_passes_the_cross_check(name):
    assert ex.cross_check(ex.Model(*TWO, 4), test=name, rng=0).agrees


@pytest.mark.parametrize("name", NAMES)
def test_detect_names_the_highest_scores(name):
    counts = np.random.default_rng(0).multinomial(200, np.linspace(*THREE, 7))
    scores = SCORES[name](counts / 200)
    found = ex.detect(counts, 2, test=name)
    assert found.scores / 200 == close(scores)
    assert found.outliers == sorted(np.argsort(scores)[-2:])


def test_misses_and_wrong_names_are_as_often_as_detect_makes_them():
    model, test, n = ex.Model(*TWO, 4), ex.Reject(0.05), 8
    found = ex.error_probability(model, n, test=test)
    tables = np.random.default_rng(0).multinomial(n, [TWO[0], *[TWO[1]] * 3], (1500, 4))
    answers = [ex.detect(table, test=test, dispersion=1, rng=0).outliers for table in tables]
    misses = np.mean([answer == [] for answer in answers])
    errors = np.mean([answer != [0] for answer in answers])
    for part, seen in (found, errors), (found.miss, misses), (found.wrong_name, errors - misses):
        assert 0.03 < seen == pytest.approx(part.value, abs=3 * np.sqrt(seen / 1500))


def test_a_plan_is_for_the_decision_that_detect_makes():
    model = ex.Model(*TWO, 5, false_alarm=0.05)
    plan = ex.sample_size(model, 0.2, rng=0)
    assert plan.call == "detect(counts, false_alarm=0.05, dispersion=1)"
    tables = np.random.default_rng(0).multinomial(plan.n, [TWO[0], *[TWO[1]] * 4], (1000, 5))
    errors = np.mean([ex.detect(t, rng=0, **plan.options).outliers != [0] for t in tables])
    assert errors == pytest.approx(plan.value, abs=3 * np.sqrt(0.16 / 1000))


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ("meen", "give 'gl', "),
        (3, "a function from counts"),
        (lambda c: c.sum(), "into 5 scores"),
        (lambda c: c[..., 0] * np.nan, "NaN"),
        (ex.Decision(lambda c: c[..., 0]), "True or False"),
    ],
)
def test_an_unknown_test_never_gets_anothers_result(test, message):
    with pytest.raises(ValueError, match=message):
        ex.error_exponent(ex.Model(*TWO, 5), test)


def test_a_probability_keeps_its_bound():
    found = at.false_alarm_probability(at.Categorical([0.5, 0.5]), [20, 40], 5)
    assert pickle.loads(pickle.dumps(found))[1].bound == found.bound[1] > found.value[1]


def test_the_commands_take_a_test(run):
    laws = "--mu 0.3,0.7 --pi 0.7,0.3 -M 3"
    (row,) = json.loads(run(f"compare {laws} --test gl,mean,median,mmd --json").out)
    found = [row[name] for name in ("gl", "mean", "median", "mmd")]
    assert found == pytest.approx([0.05739, 0.05414, 0.05852, 0.06069], abs=5e-6)
    assert "detect FILE --test mmd" in run(f"sample-size {laws} --test mmd --error 0.1").out
    Path("t.csv").write_text("a,b\n70,30\n68,32\n31,69\n")
    assert json.loads(run("detect t.csv --test median --json").out)["outliers"] == [2]
