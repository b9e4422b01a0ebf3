"""The same counts, and the same series, in every container and kind of file."""

import json
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import close
from scipy import sparse

import exponents as ex
from exponents import atypicality as at
from exponents.reading import counts as reading

LAW, NAMES = np.array([0.4, 0.3, 0.2, 0.1]), [*"abcde", "Gävle", "g", "h"]
COUNTS = np.random.default_rng(0).multinomial(3000, [LAW] * 5 + [LAW[::-1]] + [LAW] * 2)
FRAME = pd.DataFrame(COUNTS, pd.Index(NAMES, name="shop"), ["w", "x", "y", "z"])
CELLS = FRAME.stack().rename("count").rename_axis(["shop", "drink"]).reset_index()
EVENTS = CELLS.loc[CELLS.index.repeat(CELLS["count"]), ["shop", "drink"]].reset_index(drop=True)
SCORES = ex.detect(COUNTS).scores

CONTAINERS = {
    "csr_array": sparse.csr_array(COUNTS),
    "csr_matrix": sparse.csr_matrix(COUNTS),
    "coo_matrix": sparse.coo_matrix(COUNTS),
    "polars": pl.DataFrame(FRAME.to_dict("list")),
    "labelled polars": pl.DataFrame(FRAME.reset_index().to_dict("list")),
    "lazy polars": pl.LazyFrame(FRAME.reset_index().to_dict("list")),
    "cells": CELLS,
    "events": EVENTS,
    "numbered events": EVENTS.assign(shop=pd.factorize(EVENTS.shop)[0]).rename(
        columns={"shop": "user"}
    ),
    "margins": pd.crosstab(pd.factorize(EVENTS.shop)[0], EVENTS.drink, margins=True),
    "unmasked": np.ma.array(COUNTS),
}


@pytest.mark.parametrize("kind", CONTAINERS)
def test_containers(kind):
    found = ex.detect(CONTAINERS[kind])
    assert found.outliers == [5]
    assert found.scores == close(SCORES)


def test_masked_values_are_never_read():
    with pytest.raises(ValueError, match="row 5, column 3 is missing or masked"):
        ex.detect(np.ma.masked_equal(COUNTS, COUNTS[5, 3]))
    for law in at.Gaussian(0, 1), at.Categorical([0.5, 0.5]):
        with pytest.raises(ValueError, match="masked"):
            at.scan(np.ma.masked_equal([0, 1, 0, 1], 1), law)


@pytest.mark.parametrize("laws", [[[0.7, 0.3], [0.4, 0.6]], [LAW, LAW[::-1]]])
def test_samples_that_could_be_counts_get_both_spellings(laws):
    rng = np.random.default_rng(0)
    x = np.array([rng.choice(len(laws[0]), 200, p=laws[row == 2]) for row in range(6)])
    with pytest.raises(ValueError, match="entries='samples' or entries='counts'"):
        ex.detect(x)
    assert (
        ex.detect(x, entries="samples").outliers == ex.detect(ex.count_symbols(x)).outliers == [2]
    )
    assert ex.detect(x, entries="counts").p_value > 0.05


def test_sparse_counts_of_unequal_lengths_are_not_taken_for_samples():
    rng = np.random.default_rng(0)
    for K in 20, 60, 300:
        for n in 30, 300, 3000:
            table = rng.multinomial(rng.integers(n, 2 * n, 8), np.full(K, 1 / K))
            assert reading.as_counts(table).counts.tolist() == table.tolist()


def test_real_samples_are_cut_at_their_pooled_quantiles():
    x = np.random.default_rng(0).normal(size=(6, 200)) * [[1], [1], [1], [3], [1], [1]]
    for found in ex.detect(x), ex.detect([row[i:] for i, row in enumerate(x)], K=4):
        assert (found.outliers, found.p_value < 0.01) == ([3], True)
    with pytest.raises(ValueError, match="not a share or a rate"):
        ex.detect(x**2 * np.arange(1, 201) ** 3)


def test_a_large_sparse_table_stays_sparse(monkeypatch):
    rng, M, K = np.random.default_rng(0), 20_000, 10**6
    symbols = np.minimum(rng.zipf(1.5, (M, 40)), K - 1)
    symbols[77] = K - 2 - rng.integers(5, size=40)
    table = sparse.coo_array((np.ones(40 * M), (np.arange(M).repeat(40), symbols.ravel())), (M, K))
    tracemalloc.start()
    found, peak = ex.detect(table), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (found.outliers, peak < 5e8) == ([77], True)
    monkeypatch.setattr(reading, "MOST_DENSE", 0)
    assert ex.detect(CONTAINERS["csr_array"]).scores == close(SCORES)


FILES = {
    "cp1252": (lambda p: FRAME.to_csv(p, sep=";", encoding="cp1252"), "Gävle"),
    "utf-16": (lambda p: FRAME.to_csv(p, sep="\t", encoding="utf-16"), "Gävle"),
    "xlsx": (FRAME.to_excel, "Gävle"),
    "thousands": (FRAME.map("{:,}".format).to_csv, "Gävle"),
    "points": (FRAME.map(lambda count: f"{count:,}".replace(",", ".")).to_csv, "Gävle"),
    "three decimals": (FRAME.map("{:.3f}".format).to_csv, "Gävle"),
    "cells": (lambda p: CELLS.to_csv(p, index=False), "Gävle"),
    "coded cells": (
        lambda p: CELLS.assign(drink=["1.1", "1.10", "2", "3"] * 8).to_csv(p, index=False), "Gävle"
    ),
    "events": (lambda p: EVENTS.to_csv(p, index=False), "Gävle"),
    "zeros": (FRAME.set_axis([f"0213{k}" for k in range(8)]).to_csv, "02135"),
    "long ids": (FRAME.set_axis([10**18 + 7 * k for k in range(8)]).to_csv, str(10**18 + 35)),
    "hash": (FRAME.rename({"Gävle": "# 4 shop"}).to_csv, "# 4 shop"),
    "R": (lambda p: FRAME.set_axis(range(1, 9)).to_csv(p, sep=" ", index_label=False), "6"),
}  # fmt: skip


@pytest.mark.parametrize("kind", FILES)
def test_files_of_counts(run, kind):
    (save, label), name = FILES[kind], "t.xlsx" if kind == "xlsx" else "t.csv"
    save(name)
    found = json.loads(run(f"detect {name} --json").out)
    assert (found["outliers"], len(found["symbols"])) == ([label], 4)
    assert found["scores"] == close(SCORES)


def test_a_rising_column_of_unknown_name_is_asked_about(run):
    FRAME.set_axis(pd.Index(np.arange(8) ** 2, name="essay")).to_csv("t.csv")
    assert "--label essay" in run("detect t.csv").err
    assert json.loads(run("detect t.csv --label essay --json").out)["outliers"] == ["25"]


def test_fasta(run):
    reads = ["ACGT\nacgt", "AACC\nGGTT", "GGGG\nGGGG", "TGCA\nTGCA"]
    Path("t.fa").write_text("".join(f">read{i} x\n{read}\n" for i, read in enumerate(reads)))
    assert json.loads(run("detect t.fa --json").out)["outliers"] == ["read2"]


def test_distinct_laws_are_matched_by_label(run):
    Path("t.csv").write_text("b,a\n0.7,0.3\n0.7,0.3\n0.7,0.3\n")
    (row,) = json.loads(run("compare --distinct t.csv --pi a=0.7,b=0.3 --json").out)
    assert row["gl"] == close(0.0573911, 1e-6)


LEVEL = pd.Series(np.random.default_rng(0).normal(size=120).round(2), name="level")
LEVEL[70:85] += 8
GAPPY, DAYS = LEVEL.mask(LEVEL.index.isin(range(20, 40))), pd.date_range("2024-03-01", periods=120)
WAVE = np.random.default_rng(1).normal(size=120)
SERIES = {
    "gaps": GAPPY.to_csv(index=False),
    "blank lines": GAPPY.to_csv(index=False).replace('""', ""),
    "words for gaps": GAPPY.set_axis(DAYS).to_csv(na_rep="n/a"),
    "gaps in two columns": pd.DataFrame({"a": GAPPY, "b": 0 * GAPPY + WAVE}).to_csv(index=False),
    "unnamed": (LEVEL + 100).rename(None).to_csv(index=False),
    "seconds": LEVEL.set_axis(np.arange(120) / 10).to_csv(index_label="time_s"),
    "times that repeat": LEVEL.set_axis(np.arange(120) // 3).to_csv(index_label="clock"),
    "times that fall": LEVEL.set_axis(12 - np.arange(120) / 10).to_csv(index_label="time"),
    "two sites": pd.DataFrame({"north": LEVEL, "south": WAVE}).set_axis(DAYS).stack().to_csv(),
}  # fmt: skip


@pytest.mark.parametrize("kind", SERIES)
def test_files_of_series(run, kind):
    Path("t.csv").write_text(SERIES[kind])
    assert [(s["start"], s["stop"]) for s in json.loads(run("scan t.csv --json").out)] == [(70, 85)]


def test_a_column_that_starts_late_is_not_lost(run):
    late = pd.Series(np.resize(WAVE, 400)).where(np.arange(400) >= 310) + 9 * (
        np.arange(400) >= 380
    )
    pd.DataFrame({"inlet": np.random.default_rng(2).normal(size=400), "outlet": late}).to_csv(
        "t.csv", index=False
    )
    assert "'outlet' is empty in 310" in run("scan t.csv --law gaussian").err
    assert json.loads(run("scan t.csv --json").out)[0]["start"] == 380


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y"])
def test_a_series_saved_newest_first_is_read_oldest_first(run, form):
    returns = 0.01 * np.random.default_rng(0).normal(size=120)
    returns[70] = -0.2
    pd.Series(np.exp(returns.cumsum()), DAYS.strftime(form), name="p")[::-1].to_csv("t.csv")
    (found,) = json.loads(run("scan t.csv --log-returns --law gaussian --json").out)
    assert (found["start"], found["from"]) == (49, DAYS[70].strftime(form))
    assert found["change"].endswith("to -0.2")


def test_rows_are_never_reordered_on_a_guess_between_day_and_month(run):
    dates = [f"{day:02}/{month:02}/2024" for month in (3, 2, 1) for day in range(12, 0, -1)]
    pd.Series(np.sin(range(36)), dates, name="x").to_csv("t.csv")
    assert "the day or the month" in run("scan t.csv").err
