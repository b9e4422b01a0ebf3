"""The rules of docs/reading.md, each on inputs that a guess would misread."""

import gzip
import json
import unicodedata
from collections import Counter
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from helpers import close
from scipy import sparse, stats

import exponents as ex
from exponents import atypicality as at

DNA = pd.DataFrame(
    {
        "A": [250, 240, 255, 248],
        "C": [251, 262, 243, 250],
        "G": [249, 247, 250, 252],
        "T": [245, 251, 256, 700],
    }
)
SCORES = ex.detect(DNA.to_numpy()).scores
NAMED = DNA.set_axis(pd.Index([*"pqrs"], name="name"))

LEVEL = np.random.default_rng(0).normal(10, 1, 400)
LEVEL[250:280] += 2
HOURS = pd.date_range("2024-01-01", periods=400, freq="h")
SERIES = pd.DataFrame({"when": HOURS, "level": LEVEL})
STRETCH = [segment[:2] for segment in at.scan(LEVEL)]


def stretches(result):
    assert result.status == 0, result.err
    return [(found["start"], found["stop"]) for found in json.loads(result.out)]


def verdict(result):
    assert result.status == 0, result.err
    return json.loads(result.out)


# The part that a column plays


@pytest.mark.parametrize(
    "frame",
    [
        DNA,
        DNA[["T", "A", "C", "G"]],
        DNA.astype(object),
        DNA.astype(str),
        DNA.astype("Int32"),
        DNA.astype({"C": pd.SparseDtype(int), "G": "category"}),
        NAMED.reset_index().T.T,
    ],
)
def test_numbers_are_data_whatever_their_values_and_dtype(frame):
    assert ex.detect(frame).scores == close(SCORES)


def test_counts_that_look_like_row_numbers_or_rise_together_are_counted():
    assert ex.detect(pd.DataFrame({"a": range(5), "b": 50, "c": 60})).usage.columns == [*"abc"]
    by_length = np.random.default_rng(0).multinomial(1000 * np.arange(1, 13), [0.25] * 4)
    assert ex.detect(pd.DataFrame(by_length, columns=[*"TACG"])).usage.columns == [*"TACG"]


def test_a_column_that_could_be_either_gets_both_spellings():
    frame = DNA.set_axis(pd.Index([1, 2, 3, 4], name="sample")).reset_index()
    with pytest.raises(ValueError, match=r"label='sample' or columns=\['sample', 'A'"):
        ex.detect(frame)
    assert ex.detect(frame, label="sample").labels == [4]
    found = ex.detect(frame.assign(note="x"), label="sample", columns=[*"ACT"])
    assert str(found).endswith("columns used: A, C, T; labels: sample; not used: G, note")
    assert found.usage.unused == ["G", "note"]
    with pytest.raises(ValueError, match="not one"):
        ex.detect(DNA.to_numpy(), label="sample")


def test_a_long_table_whose_symbols_are_numbers(run):
    rng = np.random.default_rng(0)
    counts = rng.integers(1, 99, (6, 40)) * (rng.random((6, 40)) < 0.2)
    lines = [(101 + 104 * y, f"s{row}", counts[row, y]) for row, y in np.argwhere(counts)]
    pd.DataFrame(lines, columns=["otu", "sample", "count"]).to_csv("t.csv", index=False)
    assert verdict(run("detect t.csv --label sample --json"))["scores"] == close(
        ex.detect(counts, entries="counts").scores
    )


def test_samples_in_the_columns(run):
    NAMED.T.to_csv("t.csv", index_label="base")
    assert verdict(run("detect t.csv --transpose --json"))["outliers"] == ["s"]


def test_dates_are_labels_in_any_frame(run):
    days = pd.date_range("2024-01-01", periods=400).date.tolist()
    found = at.scan(pl.DataFrame({"on": days, "level": LEVEL}))
    assert [segment[:2] for segment in found] == STRETCH
    assert (found.usage.label, found.usage.columns) == ("on", ["level"])
    SERIES.assign(site="north")[["site", "when", "level"]].to_csv("t.csv", index=False)
    assert verdict(run("scan t.csv --json"))[0]["from"] == str(HOURS[STRETCH[0][0]])


def test_marks_for_gaps(run):
    SERIES.assign(level=[":"] * 40 + LEVEL[40:].tolist()).to_csv("t.csv", index=False)
    assert "has ':'" in run("scan t.csv").err
    assert stretches(run("scan t.csv --missing : --json")) == STRETCH
    is_lost = np.arange(400) % 20 == 5
    SERIES.assign(level=np.where(is_lost, -9999, LEVEL)).to_csv("t.csv", index=False)
    assert "--missing -9999" in run("scan t.csv").out
    assert stretches(run("scan t.csv --missing -9999 --json")) == STRETCH


# Labels


def test_labelled_things_are_matched_by_label():
    for kind in pd.Series, dict:
        found = ex.sanov(kind({"H": 0.3, "T": 0.7}), kind({"T": 0, "H": 1}), at_least=0.5)
        assert found.value == close(0.0871767, 1e-6)
    with pytest.raises(ValueError, match="has the symbols"):
        ex.sanov({"H": 0.3, "T": 0.7}, {"X": 0, "H": 1}, at_least=0.5)
    model = ex.Model(pl.DataFrame({"a": [0.3], "b": [0.7]}), {"b": 0.3, "a": 0.7}, 5)
    assert model.pi.tolist() == [0.7, 0.3]
    laws = [pd.Series({"a": 0.3, "b": 0.7}), {"b": 0.6, "a": 0.4}]
    assert ex.Model(laws, [0.5, 0.5], 5, distinct=True).mu.tolist() == [[0.3, 0.7], [0.4, 0.6]]


def test_tallies_are_counts():
    tallies = {
        name: Counter(dict(row[::-1] if name == "q" else row)) for name, row in NAMED.iterrows()
    }
    assert ex.detect(tallies).scores == close(SCORES)
    assert ex.detect([pd.Series(tally) for tally in tallies.values()]).scores == close(SCORES)


@pytest.mark.parametrize("frame", [DNA, NAMED])
def test_a_monitors_updates_are_matched_by_label(frame):
    monitor = ex.Monitor(4, 4, 0.01)
    monitor.update(frame)
    monitor.update(frame.iloc[::-1, [2, 0, 3, 1]])
    assert monitor.counts.tolist() == (2 * DNA).to_numpy().tolist()
    with pytest.raises(ValueError, match="has the symbols"):
        monitor.update(frame.rename(columns={"T": "U"}))
    with pytest.raises(ValueError, match="at most 100,000,000 counts"):
        ex.Monitor(10**6, 10**4, 0.1)


# Times


def test_an_absent_row_is_a_gap(run):
    hours = np.arange(1440)
    x = 20 + 5 * np.sin(2 * np.pi * hours / 24) + np.random.default_rng(0).normal(0, 0.5, 1440)
    x[1000:1012] += 3
    times = pd.date_range("2024-01-01", periods=1440, freq="h")
    series = pd.Series(x, times, name="x")[(hours < 500) | (hours > 506)]
    series.to_csv("t.csv")
    assert stretches(run("scan t.csv --json --plot t.png")) == [(993, 1005)]
    assert [segment[:2] for segment in at.scan(series)] == [(993, 1005)]


def test_weekends_are_no_gaps():
    prices = pd.Series(LEVEL, pd.bdate_range("2024-01-01", periods=400))
    assert at.scan(prices).usage.notes == ()
    assert "which are gaps: 2" in str(at.scan(prices.drop(prices.index[[7, 90]])))


# Samples


def test_an_atom_has_its_own_cell():
    rng = np.random.default_rng(0)
    x = rng.uniform(0.5, 5, (6, 200)) * (rng.random((6, 200)) < np.c_[[0.03] * 4 + [0.3, 0.03]])
    assert ex.detect(100 - x).outliers == ex.detect(x).outliers == [4]
    x = rng.uniform(0.5, 5, (6, 200)) * (rng.random((6, 200)) < 0.12)
    x[2] *= 100
    assert (ex.detect(x).outliers, ex.detect(x).p_value < 0.01) == ([2], True)
    assert ex.quantise(None, stats.bernoulli(0.7), 2, "quantiles").pi == close([0.3, 0.7])


def test_accents_are_composed():
    lines = ["café thé " * 30] * 4 + ["café thé thé " * 20]
    lines[1] = unicodedata.normalize("NFD", lines[1])
    assert ex.detect(lines).outliers == ex.detect([s.split() for s in lines]).outliers == [4]


@pytest.mark.parametrize("dtype", [np.uint8, bool])
def test_repeated_sparse_entries_do_not_wrap(dtype):
    rows, symbols = np.divmod(np.arange(16).repeat(DNA.to_numpy().ravel()), 4)
    table = sparse.coo_array((np.ones(len(rows), dtype), (rows, symbols)))
    assert ex.detect(table).scores == close(SCORES)


def test_laws_that_are_hard_to_quantise():
    pair = ex.quantise(stats.zipf(3), stats.zipf(4), 8)
    k = np.arange(1, 10**5)
    exact = -np.log(np.sqrt(stats.zipf(3).pmf(k) * stats.zipf(4).pmf(k)).sum())
    assert 0.99 * exact < ex.bhattacharyya(pair.mu, pair.pi) < exact
    assert ex.quantise(stats.uniform(0.3, 1.1), stats.uniform(0, 2), 8).cuts == close([0.3, 1.4])
    for mu, pi, cause in [
        (stats.gamma, stats.norm(), "with its parameters"),
        (stats.multivariate_normal([0, 0]), stats.norm(), "one variable"),
        (stats.vonmises(2, loc=1), stats.vonmises(2), "on a circle"),
        (stats.poisson(3, loc=0.5), stats.poisson(3), "no value in common"),
    ]:
        with pytest.raises(ValueError, match=cause):
            ex.quantise(mu, pi, 4)


# Files


@pytest.mark.parametrize("symbols", ["✓✗", "аб", "Δ€"])
def test_short_texts_in_utf8(run, symbols):
    Path("t.txt").write_text("\n".join([symbols * 3] * 3), "utf-8")
    assert verdict(run("detect t.txt --json"))["symbols"] == sorted(symbols)


def workbook(rows, merged=None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    if merged:
        book.active.merge_cells(merged)
    return book


ROWS = [["name", *DNA], *NAMED.reset_index().to_numpy().tolist()]


def test_the_sheet_is_the_fullest_visible_one(run):
    book = workbook(ROWS)
    hidden = book.create_sheet("old")
    for row in [*ROWS[:4], ["z", 1, 1, 1, 999], ["y", 250, 250, 250, 250]]:
        hidden.append(row)
    hidden.sheet_state = "hidden"
    notes = book.create_sheet("notes")
    notes["A1"] = notes["Z90"] = "a note"
    book.save("t.xlsx")
    assert verdict(run("detect t.xlsx --json"))["outliers"] == ["s"]
    assert verdict(run("detect t.xlsx --sheet old --json"))["outliers"] == ["z"]
    assert "its sheets are Sheet, old, notes" in run("detect t.xlsx --sheet new").err


def test_a_workbooks_cells_keep_their_types(run):
    workbook([*ROWS, ["t", 12.125, 3, 4, 5]]).save("t.xlsx")
    assert "row 6, column 'A' has '12.125'" in run("detect t.xlsx").err
    workbook([ROWS[0], *([*row[:4], "=B2+1"] for row in ROWS[1:])]).save("t.xlsx")
    assert "formulas" in run("detect t.xlsx").err
    cells = NAMED.stack().rename("count").rename_axis(["name", "base"])
    cells.to_excel("t.xlsx")  # which merges each name over its four lines
    assert verdict(run("detect t.xlsx --json"))["scores"] == close(SCORES)


READS = ["".join(base * count for base, count in row.items()) for _, row in DNA.iterrows()]


def test_fasta_and_fastq(run):
    records = [f">r{i}\tnote\n;comment\n{read}\n" for i, read in enumerate(READS)]
    records[1] += "N" * 900 + "-" * 900 + "\n"
    Path("t.fasta.gz").write_bytes(gzip.compress("".join([";made today\n", *records]).encode()))
    fastq = (f"@r{i} x\n{read}\n+\n{'@' * len(read)}\n" for i, read in enumerate(READS))
    Path("t.fastq").write_text("".join(fastq))
    pd.DataFrame({"sequence": READS, "name": ["r0", "r1", "r2", "r3"]}).to_csv("t.csv", index=False)
    for name in "t.fasta.gz", "t.fastq", "t.csv":
        found = verdict(run(f"detect {name} --json"))
        assert (found["outliers"], found["scores"]) == (["r3"], close(SCORES))


def test_a_loggers_header(run):
    header = "TOA5,site,CR1000,1234,Std.32,CPU:x.CR1,5678,Table1\nTIMESTAMP,RECORD,level,volts\n"
    header += "TS,RN,m,V\n,,Avg,Smp\n"
    volts = np.random.default_rng(1).normal(12, 0.1, 400)
    rows = SERIES.assign(record=range(400), volts=volts)[["when", "record", "level", "volts"]]
    Path("t.dat").write_text(header + rows.to_csv(index=False, header=False))
    ((start, stop),) = stretches(run("scan t.dat --json"))
    assert (start, stop) == pytest.approx((250, 280), abs=2)
    assert stretches(run("scan t.dat --skip 4 --columns 2 --json")) == STRETCH


def test_what_is_not_read_is_named(run):
    DNA.to_json("t.json", indent=1)
    assert "is JSON" in run("detect t.json").err
    Path("t.csv.gz").write_bytes(gzip.compress(DNA.to_csv().encode())[:-9])
    assert "cannot be unpacked" in run("detect t.csv.gz").err
    with pytest.raises(ValueError, match="change the unit"):
        at.scan(LEVEL * 1e200)


# What a table may have gone through


def test_a_leftover_index_yields_to_the_labels():
    table = NAMED.reset_index()
    assert ex.detect(table.sort_values("A")).labels == ["s"]
    cells = table.melt("name", var_name="base", value_name="count")
    for long in (
        cells.sort_values("name"),
        cells.set_index("name"),
        cells.groupby(["name", "base"]).sum(),
        cells.assign(year=2024),
    ):
        assert ex.detect(long).scores == close(SCORES)
    monitor = ex.Monitor(4, 4, 0.01)
    monitor.update(table)
    monitor.update(table[::-1].reset_index(drop=True).sort_values("A"))
    assert monitor.counts.tolist() == (2 * DNA).to_numpy().tolist()
    resorted = SERIES[::-1].reset_index(drop=True).sort_values("when")
    assert [segment[:2] for segment in at.scan(resorted)] == STRETCH
    with pytest.raises(ValueError, match="not in the order of their dates"):
        at.scan(SERIES.sample(frac=1, random_state=0))


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("shop,2022,2023\na,70,30\nb,68,32\nc,31,69\nd,72,29\n", "--header or --no-header"),
        ("group,yes,no\nA,7,3\nA,6,4\nB,7,2\nB,6,5\nC,7,1\nC,6,9\n", "symbols or counts"),
        ("shop,tea,rum\na,70,50\nb,68,05\nc,31,49\n", "leading zeros"),
    ],
)
def test_questions(run, text, question):
    Path("t.csv").write_text(text)
    assert question in run("detect t.csv").err


def test_dates_come_before_ids_and_series_may_have_numbers_for_names(run):
    SERIES[::-1].assign(id=range(400))[["id", "when", "level"]].to_csv("t.csv", index=False)
    assert "newest first" in run("scan t.csv").out
    other = SERIES.assign(level=np.random.default_rng(1).normal(size=400), site=2)
    found = at.scan(pd.concat([SERIES.assign(site=1), other]))
    assert (found.usage.columns, len(found)) == (["level 1", "level 2"], 1)
