"""Files and numbers as people save and type them."""

import io
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import close

import exponents as ex
from exponents.cli import typed
from exponents.reading.files import roles_in
from exponents.reading.source import Source


def parse_table(text, series=True):
    roles = roles_in(Source("t.csv", text), None, None, series, not series)
    x = roles.table.matrix(roles.data)
    roles.table.require(np.isfinite(x), roles.data, "a number")
    return x, roles.labels


@pytest.mark.parametrize("seed", range(150))
def test_any_way_of_saving_a_table_gives_its_numbers(seed):
    rng = np.random.default_rng(seed)
    values = (
        rng.normal(size=(rng.integers(5, 12), rng.integers(2, 5))) * 10 ** rng.integers(5)
    ).round(2)
    delimiter = rng.choice([",", ";", "\t", ", "])
    comma = "," not in delimiter and rng.random() < 0.5
    rows = [[f"{v:.2f}".replace(".", "," if comma else ".") for v in row] for row in values]
    header = [f"x{c}" for c in range(values.shape[1])]
    kind = rng.choice(["none", "name", "index", "date"])
    labels = {
        "name": [f"site {i}" for i in range(len(rows))],
        "index": [str(i) for i in range(len(rows))],
        "date": [f"{i + 1:02}.03.2024" for i in range(len(rows))],
    }.get(kind)
    if labels:
        place = rng.choice([0, len(header)]) * (kind != "index")
        for row, label in zip([header, *rows], [kind, *labels], strict=True):
            row.insert(place, label)
    quote = rng.choice(["", '"'])
    lines = [delimiter.join(quote + cell + quote for cell in row) for row in [header, *rows]]
    lines.insert(
        rng.integers(1, len(lines) + 1), rng.choice(["", delimiter.strip(" ") * (len(header) - 1)])
    )
    title = [[], ["Results"], ["Results" + delimiter.strip(" "), ""], ["# made today"]][
        rng.integers(4)
    ]
    x, found = parse_table("\n".join(title + lines), series=False)
    assert x == close(values, 1e-15)
    assert (found if found is None else list(found)) == labels


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,2\n3,5\n", [[1, 2], [3, 5]]),
        ("1  2.5\n 3 5\n", [[1, 2.5], [3, 5]]),
        (",0,1\n0,7,2\n1,3,5\n", [[7, 2], [3, 5]]),
        ('"a","b"\n"r1",7,2\n"r2",3,5\n', [[7, 2], [3, 5]]),
        ("no,yes\n70,30\n68,32\n31,69\n", [[70, 30], [68, 32], [31, 69]]),
        ('a,b\n"1,234.5",2\n−3,5\n', [[1234.5, 2], [-3, 5]]),
        ("a;b\n1.234,5;2\n1 000,25;5\n", [[1234.5, 2], [1000.25, 5]]),
        ('a,b,c\n1,2,"x|7|y"\n3,5,"z|8|w"\n', [[1, 2], [3, 5]]),
        ("t,a,b\n,kg,m\nx,7,2\ny,3,5\nz,1,1\n", [[7, 2], [3, 5], [1, 1]]),
        ("| a | b |\n|---|---|\n| 7 | 2 |\n| 3 | 5 |\n", [[7, 2], [3, 5]]),
    ],
)
def test_other_layouts(text, expected):
    assert parse_table(text)[0].tolist() == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("t,a\nx,\ny,2\nz,5\nw,1\n", "line 2, column 'a' is empty"),
        ("t,a\nx,n/a\ny,2\nz,5\nw,1\n", "line 2, column 'a' has 'n/a'"),
        ("t,a\nx,5%\ny,2%\n", "line 2, column 'a' has '5%'"),
        ("a;b\n1.234;2\n3;5\n", "a decimal or a thousand"),
        ("pace\n1,5\n2,5\n3,5\n", "one number or two"),
        ("a,b\n1,2\n3,4,5\n6,7\n9,1\n", "line 3"),
        ("a\tb\n1.234\t987\n3.012\t5\n", "a decimal or a thousand"),
        ("a,b\n1,2,9\n3,4\n6,7\n9,1\n", "line 2 has more than 2"),
        ('t,a\n"x\ny",1\nz,2\nv,4\nw,oops\n', "line 6, column 'a' has 'oops'"),
        ("a,b\n1,2-\n3,4-\n6,7\n", "line 2, column 'b' has '2-'"),
        ("a,b\n", "no rows"),
    ],
)
def test_what_cannot_be_read_is_pointed_at(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_table(text)


def test_byte_order_marks_windows_line_ends_and_standard_input(run, monkeypatch):
    text = "name;a;b\r\n=1+1;70;30\r\n$x$;68;32\r\n<b>é;31;69\r\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode("utf-8-sig"))))
    assert json.loads(run("detect - --json").out)["outliers"] == ["<b>é"]
    Path("t.csv").write_bytes(text.encode("utf-16"))
    assert json.loads(run("detect t.csv --json").out)["outliers"] == ["<b>é"]
    Path("t.csv").write_bytes(bytes(range(256)))
    assert "not text" in run("detect t.csv").err


@pytest.mark.parametrize("seed", range(30))
def test_typed_lists(seed):
    rng = np.random.default_rng(seed)
    counts = rng.integers(1, 50, rng.integers(2, 6)).tolist()
    left, right = rng.choice(["  ", "[]", "()"])
    join = rng.choice([",", ", ", " ", " ; "]).join
    forms = [
        rng.choice([f"{c}/{sum(counts)}", f"{c} / {sum(counts)}", repr(c / sum(counts))])
        for c in counts
    ]
    assert typed.probabilities(left + join(forms) + right) == [c / sum(counts) for c in counts]
    assert typed.wholes(join([*map(str, counts), "1e3", "7 .. 9"])) == [*counts, 1000, 7, 8, 9]


def test_labelled_laws_are_matched_by_label_or_refused():
    mu, pi = pd.Series({"a": 0.3, "b": 0.7}), pd.Series({"b": 0.3, "a": 0.7})
    assert ex.Model(mu, pi, 5).pi.tolist() == [0.7, 0.3]
    assert ex.kl(pd.DataFrame([mu, mu]), pi) == close(ex.kl([0.3, 0.7], [0.7, 0.3]))
    with pytest.raises(ValueError, match="has the symbols"):
        ex.Model(mu, pi.rename({"a": "c"}), 5)


def test_scan_reports_dates_changes_and_plots(run):
    x = np.random.default_rng(0).standard_normal(400)
    x[200:230] += 4
    dates = [rf"${day.date()}$\bad" for day in pd.date_range("2020-01-01", periods=400)]
    pd.DataFrame({"when": dates, "$x^$": x}).to_csv("t.csv")
    result = run("scan t.csv --label when --json --plot t.svg")
    (found,) = json.loads(result.out)
    assert (found["start"], found["stop"], found["from"]) == (200, 230, dates[200])
    assert found["change"].startswith("mean $x^$")
    assert "not used: 0" in result.err
    assert "7.5% of the samples" in result.err
    assert "$x^$" in Path("t.svg").read_text()
    assert "does not fit" in run("scan t.csv --train 200:230").err


def test_scan_of_prices_counts_rows_of_the_file(run):
    returns = 0.01 * np.random.default_rng(0).standard_normal(400)
    returns[100:120] += 0.1
    np.savetxt("p.txt", np.exp(returns.cumsum()))
    (found,) = json.loads(run("scan p.txt --log-returns --json").out)
    assert (found["start"], found["stop"]) == (100, 120)


@pytest.mark.parametrize("form", ["text", "lines", "heading", "table", "bits"])
def test_scan_of_symbols(run, form):
    x = "ab" * 300 + "b" * 100 + "ab" * 300
    text = {
        "text": x[:700] + "\n" + x[700:],
        "lines": "\n".join(x),
        "heading": "\n".join(["state", *x]),
        "table": "\n".join(["when,state", *(f"day {t},{s}" for t, s in enumerate(x))]),
        "bits": "\n".join(x.replace("a", "0").replace("b", "1")),
    }
    Path("t.txt").write_text(text[form])
    assert [(s["start"], s["stop"]) for s in json.loads(run("scan t.txt --json").out)] == [
        (600, 700)
    ]
