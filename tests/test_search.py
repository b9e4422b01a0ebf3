"""The search for any test's cheapest error, and tests that are any decision."""

import itertools
import pickle

import numpy as np
import pytest
from helpers import close, reference
from scipy.special import rel_entr, xlogy
from scipy.stats import binom
from scores import NAMES, SCORES, chosen

import exponents as ex
from exponents import programs
from exponents.simulation import searched

TWO, THREE = ([0.3, 0.7], [0.7, 0.3]), ([0.2, 0.3, 0.5], [0.5, 0.3, 0.2])


def errs(name, outliers, typical):
    """Whether a typical row scores as much as an outlier, to rounding."""
    scores = SCORES[name](np.concatenate([outliers, typical], axis=-2))
    T = outliers.shape[-2]
    return scores[..., T:].max(-1) >= scores[..., :T].min(-1) * (1 - 1e-6)


@pytest.mark.parametrize("row", reference("rough_tests"))
def test_rough_tests(row):
    model = ex.Model(row["mu"], row["pi"], row["M"], row.get("T", 1))
    found = ex.error_exponent(model, chosen(row["test"]))
    assert found.value <= row["at_most"] * 1.005
    way = found.minimiser
    assert way.sizes @ rel_entr(way.types, way.sources).sum(1) == close(found.value, 1e-7)
    rows = way.types.repeat(way.sizes, 0)
    outlying = np.isin(way.labels, ["missed", "kept"]).repeat(way.sizes)
    assert errs(row["test"], rows[outlying], rows[~outlying])


@pytest.mark.parametrize("seed", range(24))
def test_no_plain_error_is_cheaper_than_the_exponent(seed):
    rng = np.random.default_rng(seed)
    name = [*NAMES, "median", "largest gap"][seed % 6]
    K, T = rng.integers(2, 5), rng.integers(1, 4)
    M = 2 * T + rng.integers(1, 4)
    laws = rng.dirichlet(np.full(K, 0.5), 2) + 1e-3
    laws[seed % 2, 0] *= K == 2 or seed % 3 > 0
    laws /= laws.sum(1, keepdims=True)
    exponent = ex.error_exponent(ex.Model(*laws, M, T), chosen(name)).value

    sources = laws.repeat([T, M - T], 0)
    costs = []
    for n in 2, 8, 32, 128, 512:
        types = rng.multinomial(n, sources, (3000, M)) / n
        errors = types[errs(name, types[:, :T], types[:, T:])]
        costs += rel_entr(errors, sources).sum((1, 2)).tolist()
    assert min(costs) >= exponent * (1 - 1e-3)


RARE_SYMBOL = ex.Model([0.017, 0.449, 0.534], [0.003, 0.092, 0.905], 5, 2)


def test_an_error_in_which_rows_lack_a_rare_symbol():
    # One outlier and two typical rows lack it. Its median is then 0, so the other outlier and the
    # third typical row score infinity, and are named. There are six such triples.
    cost = -np.log(1 - 0.017) - 2 * np.log(1 - 0.003)
    assert ex.error_exponent(RARE_SYMBOL, "median").value == close(cost, 1e-4)
    found = ex.error_probability(RARE_SYMBOL, 4000, test="median", rng=0)
    assert found.log_value == pytest.approx(np.log(6) - 4000 * cost, abs=3 * found.relative_error)
    assert found.relative_error < 0.05


def test_plain_trials_give_the_sampler_an_error_that_the_search_lacks(monkeypatch):
    expected = ex.error_probability(RARE_SYMBOL, 4000, test="median", rng=0)
    monkeypatch.setattr(searched.Region, "minima", lambda _, tables, __: tables.take(np.arange(0)))
    found = ex.error_probability(RARE_SYMBOL, 4000, test="median", rng=0)
    assert found.log_value == pytest.approx(expected.log_value, abs=0.15)


def test_the_cross_check_has_a_length_at_which_plain_trials_err():
    check = ex.cross_check(RARE_SYMBOL, test="median", rng=0)
    assert check.agrees
    assert check.points[0].method == "plain"
    assert check.points[0].value > 1e-3


def test_the_median_moves_with_half_of_many_rows():
    model = ex.Model([0.33, 0.49, 0.18], [0.15, 0.3, 0.55], [54, 62, 70, 80])
    assert (np.diff(ex.error_exponent(model, "median").value) > 0).all()


def gl_decision(counts_of_outliers):
    """The GL test over sets of these sizes, which also pools its outliers if there are several."""

    def entropy(counts):
        return xlogy(counts.sum(-1), counts.sum(-1)) - xlogy(counts, counts).sum(-1)

    def decide(counts):
        M = counts.shape[-2]
        sets = [S for size in counts_of_outliers for S in itertools.combinations(range(M), size)]
        inside = np.array([np.isin(np.arange(M), S) for S in sets])
        statistics = entropy(inside @ counts) + entropy(~inside @ counts)
        return inside[statistics.argmin(-1)]

    return ex.Decision(decide)


@pytest.mark.parametrize(
    ("model", "sizes"),
    [
        (ex.Model(*TWO, 5), [1]),
        (ex.Model(*THREE, 4), [1]),
        (ex.Model(*TWO, 5, 2, at_most=True), [1, 2]),
        (ex.Model(*THREE, 5, 2, at_most=True), [1, 2]),
        (ex.Model(*TWO, 9, {2, 4}), [2, 4]),
    ],
)
def test_the_gl_test_as_a_decision_has_the_certified_exponent(model, sizes):
    certified = ex.gl_exponent(model)
    assert certified.certified
    assert ex.error_exponent(model, gl_decision(sizes)).value == close(certified.value, 0.005)


def more_ones(counts):
    return counts[..., 1] > counts[..., 0]


class MoreOnes(ex.Procedure):
    def decide(self, tables, target=(), coin=0.0):
        return ex.Verdicts.naming(more_ones(tables), target)


def error_of_more_ones(n, M):
    """Each row is judged alone, and for an odd n either law errs as often."""
    return -np.expm1(M * np.log1p(-binom.sf(n // 2, n, 0.3)))


@pytest.mark.parametrize("test", [ex.Decision(more_ones), MoreOnes()])
def test_a_decision_serves_everywhere(test):
    model = ex.Model(*TWO, 5, 2, at_most=True)
    assert ex.error_exponent(model, test).value == close(ex.chernoff(*TWO), 1e-3)
    for n in 21, 401:
        found = ex.error_probability(model, n, test=test, rng=0)
        assert found.value == close(error_of_more_ones(n, 5), 3.5 * found.relative_error + 1e-9)
    plan = ex.sample_size(ex.Model(*TWO, 5), 0.01, test=test, rng=0)
    assert error_of_more_ones(plan.n | 1, 5) < 0.01 < error_of_more_ones((plan.n | 1) - 10, 5)
    assert ex.detect([[7, 3], [6, 4], [8, 2]], test=test).outliers == []
    assert ex.detect([[3, 7], [4, 6], [8, 2]], test=test).outliers == [0, 1]
    assert pickle.loads(pickle.dumps(test)).title == test.title


def lenient_at(place, M):
    """More ones, but one place needs a share of 0.65."""
    shares = np.where(np.arange(M) == place, 0.65, 0.5)
    return lambda counts: counts[..., 1] > shares * counts.sum(-1)


class LenientLast(ex.Procedure):
    def decide(self, tables, target=(), coin=0.0):
        M = tables.shape[1]
        return ex.Verdicts.naming(lenient_at(M - 1, M)(tables), target)


@pytest.mark.parametrize(
    ("test", "M"),
    [
        (LenientLast(), 5),
        (ex.Decision(lenient_at(199, 200)), 200),
        (ex.Decision(lenient_at(77, 300)), 300),
    ],
)
def test_the_weakest_place_sets_the_exponent(test, M):
    expected = ex.kl([0.35, 0.65], TWO[0])
    assert ex.error_exponent(ex.Model(*TWO, M), test).value == close(expected, 1e-3)


def test_a_procedure_that_depends_on_the_order_gets_its_mean_error():
    found = ex.error_probability(ex.Model(*TWO, 5), 401, test=LenientLast(), rng=0)
    expected = binom.cdf(int(0.65 * 401), 401, 0.7) / 5
    assert found.value == close(expected, 3.5 * found.relative_error + 1e-6)


def test_a_decision_passes_the_cross_check():
    assert ex.cross_check(ex.Model(*TWO, 4), test=ex.Decision(more_ones), rng=0).agrees


def test_a_test_that_depends_on_the_order_gets_its_mean_error():
    def first_of_most_ones(counts):
        return np.arange(counts.shape[-2]) == counts[..., 1].argmax(-1)[..., None]

    model = ex.Model(*TWO, 4)
    fair = ex.error_probability(model, 6, test=lambda counts: counts[..., 1], method="exact")
    test = ex.Decision(first_of_most_ones)
    assert ex.error_probability(model, 6, test=test, method="exact").value == close(fair.value)
    found = ex.error_probability(model, 6, test=test, method="plain", rng=0)
    assert found.value == close(fair.value, 3.5 * found.relative_error)


def test_a_contrast_is_told_the_known_laws():
    class FromPi(ex.Contrast):
        def distance(self, rows):
            assert rows.types.ndim == 3
            return rel_entr(rows.types, self.given.pi[:, None]).sum(1)

    found = ex.error_exponent(ex.Model(*TWO, 5, known="pi"), FromPi())
    assert found.value == close(2 * ex.bhattacharyya(*TWO), 1e-4)
    assert "FromPi test" in repr(found)


def test_a_typical_law_on_one_symbol():
    event = programs.error_event(ex.Model([0.551, 0.449], [0, 1], 4))
    assert event.solve() == close(-np.log(0.449), 1e-6)
    assert event.solve(margin=0.1) == np.inf
    found = ex.gl_exponent(ex.Model([0, 1 - 0.9, 0.9], [0, 1, 0], 10))
    assert found.certified
    assert found.value == close(np.log(10))


def test_any_set_of_outlier_counts():
    found = ex.gl_exponent(ex.Model(*TWO, 9, {2, 4}))
    assert found.certified
    assert found.value == close(0.0769047, 1e-6)
    up_to_three = ex.gl_exponent(ex.Model(*THREE, 9, 3, at_most=True))
    assert ex.gl_exponent(ex.Model(*THREE, 9, {1, 2, 3})).value == close(up_to_three.value)
    assert ex.cross_check(ex.Model(*TWO, 9, {2, 4}), rng=0).agrees

    test = gl_decision([2, 4])
    for table in np.random.default_rng(0).multinomial(1000, np.linspace(*THREE, 9), (10, 9)):
        assert ex.detect(table, {2, 4}).outliers == ex.detect(table, test=test).outliers


def test_the_commands_take_a_set_of_counts(run):
    assert "0.0769" in run("compare --mu 0.3,0.7 --pi 0.7,0.3 -M 9 -T 2,4").out


def test_fewer_laws_than_sequences_are_dealt_out_in_turn():
    laws, pi = [[0.1, 0.9], [0.4, 0.6]], TWO[1]
    spelt_out = ex.Model([*laws, *laws, laws[0]], pi, 5, 2, distinct=True)
    dealt = ex.gl_exponent(ex.Model(laws, pi, [5, 1000, np.inf], 2, distinct=True)).value
    assert dealt[0] == close(ex.gl_exponent(spelt_out).value)
    assert dealt[0] < dealt[1] < dealt[2] == close(2 * ex.bhattacharyya(laws[1], pi))


def test_a_searched_curve_looks_different_and_keeps_its_colour():
    from matplotlib.figure import Figure

    from exponents import plots

    def lines(tests):
        ax = plots.plot_against_m(ex.Model(*TWO, [3, 5]), tests=tests, ax=Figure().subplots())
        return {line.get_label(): line for line in ax.lines}

    few, more = lines(["mmd"]), lines(["gl", "mean", "mmd"])
    label = "MMD test (upper bound)"
    assert few[label].get_color() == more[label].get_color()
    assert more[label].get_markerfacecolor() == "white" != more["GL test"].get_markerfacecolor()


def random_model(K, M):
    return ex.Model(*np.random.default_rng([K, M]).dirichlet(np.full(K, 2), 2), M)


def test_on_many_symbols_the_search_descends_from_the_tie():
    """Random errors alone end at 0.5756·2B. The cheaper one is checked here to be an error."""
    model = random_model(100, 5)
    found = ex.error_exponent(model, "mean")
    rows = found.minimiser
    types, sources = (a.repeat(rows.sizes, 0) for a in (rows.types, rows.sources))
    assert errs("mean", types[:1], types[1:])
    assert rel_entr(types, sources).sum() == close(found.value, 1e-9)
    assert found.value < 0.564 * ex.optimal_exponent(model).value


@pytest.mark.parametrize(
    ("test", "K", "M", "n"),
    [("mmd", 30, 10, 60), ("leave-one-out", 30, 10, 126), ("median", 20, 6, 150)],
)
def test_spikes_and_faces_among_many_symbols_against_plain_trials(test, K, M, n):
    model = random_model(K, M)
    plain = ex.error_probability(model, n, test=test, method="plain", trials=60_000, rng=0)
    found = ex.error_probability(model, n, test=test, method="importance", trials=4000, rng=0)
    error = np.hypot(plain.relative_error, found.relative_error)
    assert abs(found.log_value - plain.log_value) < 3 * error < 0.3
