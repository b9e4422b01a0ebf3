"""The form of the data never changes the answer. At worst it brings a message."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import close

import exponents as ex

SYMBOLS = ["T", "day", "sample", "t", "time", "count", "n", "year", "Δt", "é", "no", "A", "7", "NA"]
LABELS = ["Lyon", "Gävle", "NA", "x y", "+x", "O'Neil", "null", "a;b", "Zürich", "1st", "T", "nan"]


def random_table(rng):
    M, K = rng.integers(4, 12), rng.integers(2, 7)
    laws = np.tile(rng.dirichlet(np.full(K, 3)), (M, 1))
    laws[rng.integers(M)] = rng.dirichlet(np.ones(K))
    counts = rng.multinomial(rng.integers(200, 5000, M), laws)
    if rng.random() < 0.3:
        counts = counts[np.argsort(counts[:, 0])]
    labels = pd.Index(rng.choice(LABELS, M, replace=False), name="site")
    return pd.DataFrame(counts, labels, rng.choice(SYMBOLS, K, replace=False).tolist())


def in_some_form(table, rng):
    """A frame that has its labels in a column, or none; and whether the rows keep their order."""
    table = table.iloc[:, rng.permutation(table.shape[1])]
    form = rng.choice(["labels first", "labels anywhere", "no labels", "long"])
    if form == "long":
        cells = table.rename_axis(columns="kind").stack().rename("seen").reset_index()
        return cells[cells.seen > 0]
    wide = table.reset_index(drop=form == "no labels")
    return wide.iloc[:, rng.permutation(wide.shape[1])] if form == "labels anywhere" else wide


def is_a_question(message):
    return "hold labels or data? Give" in message


@pytest.mark.parametrize("seed", range(60))
def test_any_frame_of_counts(seed):
    rng = np.random.default_rng(seed)
    table = random_table(rng)
    expected = ex.detect(table.to_numpy(), rng=0)
    order = rng.permutation(len(table))
    frame = in_some_form(table.iloc[order], rng)
    numbers = frame.select_dtypes("number").columns
    dtype = rng.choice(["int64", "uint16", "float32", "Int64", "object", "polars"])
    if dtype == "polars":
        frame = pl.DataFrame(frame.to_dict("list"))
    else:
        frame = frame.astype(dict.fromkeys(numbers, dtype))
    try:
        found = ex.detect(frame, rng=0)
    except ValueError as error:
        message = str(error)
    else:
        assert order[found.outliers].tolist() == expected.outliers
        assert found.scores == close(expected.scores[order], 1e-7)
        assert found.p_value == close(expected.p_value, 1e-6)
        return
    assert is_a_question(message)
    assert ex.detect(frame, columns=list(table)).scores == close(expected.scores[order], 1e-7)


@pytest.mark.parametrize("seed", range(60))
def test_any_file_of_counts(run, seed):
    rng = np.random.default_rng(seed)
    table = random_table(rng)
    expected = ex.detect(table.to_numpy(), rng=0)
    frame = in_some_form(table, rng)
    name = "t" + rng.choice([".csv", ".txt", ".csv.gz", ".csv.bz2", ".csv.xz", ".xlsx"])
    if name == "t.xlsx":
        frame.to_excel(name, index=False)
    else:
        encodings = ["utf-8", "utf-8-sig", "utf-16"] + ["cp1252"] * ("Δt" not in table)
        encoding = rng.choice(encodings) if name.count(".") == 1 else "utf-8"
        ends = rng.choice(["\n", "\r\n"])
        frame.to_csv(
            name, sep=rng.choice([*",;\t|"]), index=False, encoding=encoding, lineterminator=ends
        )
    result = run(f"detect {name} --json")
    if is_a_question(result.err):
        result = run(f"detect {name} --json --columns {','.join(table)}")
    assert result.status == 0, result.err
    found = json.loads(result.out)
    assert found["scores"] == close(expected.scores, 1e-7)
    assert found["p_value"] == close(expected.p_value, 1e-6)


@pytest.mark.parametrize("seed", range(20))
def test_any_sign_and_scale_of_samples(seed):
    rng = np.random.default_rng(seed)
    M, n = rng.integers(4, 9), rng.integers(30, 400)
    x = rng.standard_t(4, (M, n))
    x[rng.integers(M)] *= 3
    x = np.where(rng.random((M, n)) < rng.choice([0, 0.05, 0.8]), rng.normal(), x)
    x = x.round(rng.choice([1, 9]))
    expected = ex.detect(x, rng=0)
    long = pd.DataFrame({"site": np.repeat(LABELS[:M], n), "value": x.ravel()})
    for other in -x, 1e-9 * x, 7 - np.pi * x, long:
        found = ex.detect(other, rng=0)
        assert found.scores == close(expected.scores, 1e-7)
        assert found.p_value == close(expected.p_value, 1e-6)


SPELLINGS = [
    "%Y-%m-%d", "%Y-%m-%dT%H:%M:%S.%f", "%Y/%m/%d %H:%M", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%y",
    "%b %d, %Y", "%d %B %Y", "%d-%b-%y", "%Y%m%d", "%m/%d/%Y %I:%M %p", "%a, %d %b %Y",
    "%Y-%m-%d %H:%M:%S+01:00",
]  # fmt: skip


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("newest_first", [False, True])
def test_any_spelling_of_dates(run, spelling, newest_first):
    days = pd.date_range(end="2024-05-20", periods=130).delete(range(30, 40))
    returns = 0.01 * np.random.default_rng(0).normal(size=120)
    returns[70] = -0.2
    dates = pd.Index(days.strftime(spelling), name="date").str.replace(".000000", "", 1)
    prices = pd.Series(np.exp(returns.cumsum()), dates, name="close")
    prices[:: -1 if newest_first else 1].to_csv("t.csv")
    result = run("scan t.csv --log-returns --law gaussian --json")
    (found,) = json.loads(result.out)
    assert (found["start"], found["from"]) == (49 if newest_first else 70, dates[70])
    assert "which are gaps: 10" in result.err
