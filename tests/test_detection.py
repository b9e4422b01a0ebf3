import json
from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import close, every_statistic, level_with_noise, statistic

import exponents as ex
from exponents.detection import iid
from exponents.detection.uneven import uneven_p_value
from exponents.procedures import Given, as_procedure
from exponents.procedures.gl import procedure, sets, swaps
from exponents.procedures.gl.statistic import set_scores
from exponents.procedures.vanishing import vanishing_threshold
from exponents.procedures.verdicts import members

MU, PI = np.array([0.5, 0.3, 0.2]), np.array([0.2, 0.3, 0.5])
TABLE = [[70, 30], [68, 32], [31, 69], [146, 54]]
SETTINGS = [
    {"T": 1},
    {"T": 3},
    {"T": 3, "at_most": True},
    {"T": 1, "mu": MU},
    {"T": 2, "pi": PI},
    {"T": 2, "mu": MU, "pi": PI},
    {"T": 3, "at_most": True, "mu": MU, "pi": PI},
    {"T": 2, "mu": np.linspace(MU, [0.1, 0.8, 0.1], 8), "pi": PI},
]


@pytest.mark.parametrize("setting", SETTINGS)
def test_the_set_named_has_the_least_statistic(setting, monkeypatch):
    monkeypatch.setattr(iid, "MOST_NULL_COUNTS", 0)
    rng = np.random.default_rng(0)
    for _ in range(30):
        lengths = rng.integers(1, rng.choice([4, 50, 2000]), 8)
        counts = rng.multinomial(lengths, rng.dirichlet(np.full(3, rng.choice([0.5, 30])), 8))
        U = every_statistic(counts, **setting)
        found = ex.detect(counts, **setting, rng=rng)
        assert found.exhaustive
        assert U[tuple(found.outliers)] == pytest.approx(min(U.values()), abs=1e-8)
        loud = max(U.values()) - min(U.values()) > vanishing_threshold(8, 3, lengths.mean())
        assert bool(ex.detect(counts, **setting, false_alarm="vanishing").outliers) == loud


@pytest.mark.parametrize("K", [2, 4, 12])
def test_the_caps_about_a_good_set_cover_every_better_set(K):
    """Sparse counts, unequal lengths, unlike outliers and exact ties included."""
    rng, test, M, T = np.random.default_rng(K), procedure.GL().told(Given([4])), 11, 4
    every = members(np.array(list(combinations(range(M), T))), M)
    for _ in range(40):
        lengths = rng.integers(1, rng.choice([3, 20, 500]), M) + rng.choice([0, 30])
        laws = rng.dirichlet(np.full(K, rng.choice([0.3, 5])), 3)[
            rng.choice(3, M, p=[0.7, 0.2, 0.1])
        ]
        terms = test._terms(rng.multinomial(lengths, laws)[None].repeat(len(every), 0))
        scores = set_scores(terms, every.nonzero()[1].reshape(-1, T))
        given = np.argsort(-scores)[[0, 1, 5, 100]]
        caps = swaps.caps(terms.take(given), every[given], scores[given], 1)
        as_good = scores >= scores[given, None] - 1e-9
        assert (caps @ every.T >= scores)[as_good].all()


def test_thirty_outliers_among_a_hundred_are_searched_exhaustively():
    laws = np.where(np.arange(100)[:, None] < 30, MU, PI)
    found = ex.detect(np.random.default_rng(0).multinomial(150, laws), 30, dispersion=1)
    assert (found.outliers, found.exhaustive) == (list(range(30)), True)


def test_the_best_pair_need_not_be_the_two_best_rows():
    counts = np.array([[10, 90], [12, 88], [50, 50], [52, 48], [81, 19]])
    found = ex.detect(counts, 2)
    assert found.outliers == [0, 1]
    assert found.scores.argmax() == 4
    assert found.scores[0] == close(statistic(counts, []) - statistic(counts, [0]))


@pytest.mark.parametrize(("T", "tied"), [(1, 5), (2, 10)])
def test_ties_are_broken_uniformly(T, tied, monkeypatch):
    monkeypatch.setattr(iid, "MOST_NULL_COUNTS", 0)
    rng = np.random.default_rng(0)
    seen = Counter(tuple(ex.detect([[3, 4]] * 5, T, rng=rng).outliers) for _ in range(100 * tied))
    assert len(seen) == tied
    assert 60 < min(seen.values()) <= max(seen.values()) < 140


@pytest.mark.parametrize("at_most", [False, True])
def test_a_search_that_is_cut_short_says_so_and_concentrates(monkeypatch, at_most):
    monkeypatch.setattr(sets, "MOST_TABLE_WORK", 0)
    laws = [[0.75, 0.25]] * 14 + [[0.5, 0.5]] * 15 + [[0.42, 0.58]] * 2
    found = ex.detect(np.random.default_rng(0).multinomial(2000, laws), 14, at_most=at_most)
    assert (found.outliers, found.exhaustive) == (list(range(14)), False)
    assert "not exhaustive" in str(found)


@pytest.mark.parametrize(
    ("K", "lengths", "options"),
    [
        (2, [20] * 3, {}),
        (60, [15] * 6, {}),
        (8, [3, 20, 50, 2000], {}),
        (3, [40] * 5, {"T": 2, "pi": PI}),
    ],
)
def test_false_alarms_stay_within_the_level(K, lengths, options):
    rng = np.random.default_rng(0)
    tables = rng.multinomial(
        lengths, options.get("pi", rng.dirichlet(np.ones(K))), (400, len(lengths))
    )
    found = [ex.detect(t, false_alarm=0.2, rng=rng, **options) for t in tables]
    assert all(bool(f.outliers) == (f.p_value <= 0.2) for f in found)
    assert all(f.p_value >= f.p_value_iid for f in found)
    assert 0.1 < np.mean([f.p_value_iid <= 0.2 for f in found]) <= level_with_noise(0.2, 400)


def test_the_tail_bound_is_above_the_resampled_p_value(monkeypatch):
    counts = [[70, 30], [68, 32], [49, 51], [146, 54]]
    resampled = ex.detect(counts, dispersion=1, rng=0).p_value
    monkeypatch.setattr(iid, "MOST_NULL_COUNTS", 0)
    assert resampled < 0.005 < ex.detect(counts, dispersion=1).p_value <= 1


def least_p_value(table):
    """`detect`'s p-value is the greater of this and the i.i.d. one, whose draws are slow."""
    judge = as_procedure(None, Given())
    return uneven_p_value(judge, table, judge.decide(table[None]).named[0])[0]


def test_over_dispersion_is_measured_and_allowed_for():
    rng = np.random.default_rng(0)
    tables = rng.multinomial(
        1000, rng.dirichlet(np.full(40, 500 / 40), (600, 12))
    )  # 3 times i.i.d.
    assert np.mean([ex.detect(table, rng=rng).dispersion for table in tables[:20]]) == close(3, 0.1)
    assert np.mean([least_p_value(table) <= 0.05 for table in tables]) <= level_with_noise(
        0.05, 600
    )
    assert all(ex.detect(table, dispersion=1, rng=rng).p_value < 0.01 for table in tables[:5])


def test_rows_that_differ_in_how_much_they_vary_raise_few_false_alarms():
    rng = np.random.default_rng(1)

    def table():
        return rng.multinomial(
            2000, [rng.dirichlet(np.full(40, a)) for a in rng.lognormal(3, 0.5, 10)]
        )

    assert np.mean([least_p_value(table()) <= 0.01 for _ in range(600)]) <= level_with_noise(
        0.01, 600
    )
    outliers = rng.multinomial(2000, rng.dirichlet(np.ones(40), 200))
    found = [ex.detect(np.vstack([table(), row]), false_alarm=0.01, rng=rng) for row in outliers]
    assert np.mean([f.outliers == [10] for f in found]) > 2 / 3


@pytest.mark.parametrize(("alpha", "lengths"), [(100, [1000] * 5), (100, [200] * 9 + [5000])])
def test_the_level_holds_for_rows_that_vary_among_themselves(alpha, lengths):
    rng, pi = np.random.default_rng(0), np.array([0.5, 0.3, 0.2])
    tables = rng.multinomial(lengths, rng.dirichlet(alpha * pi, (200, len(lengths))))
    found = [ex.detect(table) for table in tables]
    assert np.mean([f.p_value <= 0.05 for f in found]) <= level_with_noise(0.05, 200)
    assert np.mean([f.p_value_iid <= 0.05 for f in found]) > 0.5
    tables[:, 0] = rng.multinomial(lengths[0], [0.02, 0.08, 0.9], 200)
    assert np.median([ex.detect(table).p_value for table in tables[:20]]) < 0.05


def test_many_identical_outliers_are_significant():
    rng, pi = np.random.default_rng(0), np.full(20, 0.05)
    laws = [pi * np.linspace(0.5, 1.5, 20)] * 45 + [pi] * 56
    found = ex.detect(rng.multinomial(200, laws), 45, at_most=True)
    assert len(set(found.outliers) ^ set(range(45))) <= 4
    assert found.p_value < 1e-10


def test_a_symbol_that_pi_cannot_emit_marks_an_outlier():
    counts = [[9, 1, 0], [5, 5, 0], [500, 499, 1], [4, 6, 0], [5, 5, 0]]
    found = ex.detect(counts, 2, pi=[0.5, 0.5, 0])
    assert (found.outliers, found.p_value) == ([0, 2], 0)


def test_sequences_of_every_kind_share_one_alphabet():
    words = ["aaab", "bbbc", "abab" * 100]
    frame = pd.DataFrame([pd.Series(list(word)) for word in words])
    for sequences in words, [*map(list, words)], [np.array([*w]) for w in words], frame:
        counts, symbols = ex.count_symbols(sequences)
        assert (symbols, counts.tolist()) == (
            ["a", "b", "c"],
            [[3, 1, 0], [0, 3, 1], [200, 200, 0]],
        )
        assert ex.detect(sequences).outliers == [1]
    assert ex.count_symbols(np.array([[1, 2, np.nan], [2, 2, 1]])).counts.tolist() == [
        [1, 1],
        [1, 2],
    ]


def test_labels_are_kept_and_labelled_laws_are_matched():
    frame = pd.DataFrame(TABLE, index=list("wxyz"), columns=["no", "yes"])
    assert ex.detect(frame).labels == ["y"]
    assert ex.detect(frame, pi=pd.Series({"yes": 0.3, "no": 0.7})).labels == ["y"]
    assert ex.detect(ex.count_symbols({"p": "aaaa", "q": "bbbb", "r": "aaaa"})).labels == ["q"]
    assert ex.detect(TABLE).labels is None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"counts": TABLE[:2]}, "at least 3"),
        ({"counts": "abc"}, "several sequences"),
        ({"counts": [[0.3, 0.7]] * 3}, "row 0, column 0 is 0.3"),
        ({"counts": [[1, 2], [3, -4], [5, 6]]}, "row 1, column 1 is -4"),
        ({"counts": [[1, 2], [0, 0], [5, 6]]}, "row 1 has no samples"),
        ({"counts": pd.DataFrame({"who": list("abc"), "n": 1.5, "m": 2})}, "column 'n' has '1.5'"),
        ({"T": 2}, "fewer than half"),
        ({"pi": [0.2, 0.3, 0.5]}, "one probability for each column"),
        ({"pi": [1, 0]}, "4 rows have a symbol"),
        ({"dispersion": 0}, "positive"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        ex.detect(**{"counts": TABLE} | arguments)


def test_the_command_reads_tables_and_text(run):
    Path("t.csv").write_text("paper,who,a,b\n7,x,70,30\n8,x,68,32\n12,y,31,69\n20,x,146,54\n")
    assert "--label paper or --columns paper,a,b" in run("detect t.csv").err
    assert json.loads(run("detect t.csv --label paper --json").out)["outliers"] == ["12"]
    assert json.loads(run("detect t.csv --columns a,b --json").out)["outliers"] == ["y"]
    assert "used: a, b; labels: paper; not used: who" in run("detect t.csv --label paper").out
    Path("t.txt").write_text("abababab\naabbabba\ncccccccc\nbbaabaab\n")
    assert json.loads(run("detect t.txt --json").out)["outliers"] == [2]
    assert "sequences: none" in run("detect t.txt --false-alarm 1e-12").out
