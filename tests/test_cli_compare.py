import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import close

PAIR = "--mu 0.3,0.7 --pi 0.7,0.3"


def test_the_table(run):
    result = run(f"compare {PAIR} -M 3,10")
    assert (result.status, result.err) == (0, "")
    assert result.out.splitlines()[-1].split() == ["10", "0.174353", "0.13873", "0.0192101", "yes"]


def test_json_has_each_pair_at_every_M(run):
    rows = json.loads(run(f"compare {PAIR} --mu 1/3,2/3 -M 3..5,1e6 --json").out)
    assert [row["M"] for row in rows] == [3, 4, 5, 10**6] * 2
    assert (rows[0]["gl"], rows[0]["certified"]) == (close(0.05739111536525703), True)
    assert rows[4]["mu"] == [1 / 3, 2 / 3]


def test_json_stays_valid_with_infinite_and_missing_values(run):
    def refuse(constant):
        raise AssertionError(constant)

    out = run("compare --mu 1,0,0 --pi 0,.5,.5 -M 5 -T 2 --at-most --json").out
    (row,) = json.loads(out, parse_constant=refuse)
    assert (row["optimal"], row["bound"]) == ("Infinity", None)


def test_csv_in_bits_with_a_plot(run):
    out = run(f"compare {PAIR} -M 10,20 --csv --bits --plot curve.svg").out
    row = next(csv.DictReader(out.splitlines()))
    assert float(row["gl"]) == close(0.13873022883795297 / np.log(2))
    assert "bits per sample" in Path("curve.svg").read_text()


def test_distinct_laws_from_a_file(run):
    Path("laws.csv").write_text("a,b\n.3,.7\n.32,.68\n.25,.75\n.9,.1\n.2,.8\n")
    out = run("compare --distinct laws.csv --pi .7,.3 -T 2").out
    assert "0.0327406" in out
    assert "outlier 3 is missed" in out


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--mu 30,10 --pi .5,.5 -M 3", "sums to 40"),
        ("--mu .5,x --pi .5,.5 -M 3", "'x' is not a number"),
        ("--mu .5,.5 --pi .2,.3,.5 -M 3", "2, 3 symbols"),
        (PAIR, "-M"),
        (f"{PAIR} -M 2", "M is 2"),
        (f"{PAIR} -M 9..3", "empty"),
        (f"{PAIR} -M 10,000", "not 1,000"),
        (f"{PAIR} -M 3..1e9", "more than 1,000,000"),
        (f"{PAIR} -M 5 -T 2 --known mu", "just one outlier"),
        (f"{PAIR} -M 5 --plot nowhere/a.png", "no folder"),
        (f"{PAIR} -M 5 --plot a.xyz", "xyz"),
        ("--distinct absent.csv --pi .5,.5", "absent.csv: No such file"),
    ],
)
def test_bad_input_gives_one_line_and_leaves_no_file(run, line, cause):
    result = run(f"compare {line}")
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert cause in result.err
    assert not list(Path().iterdir())


def test_a_convex_exponent_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "exponents", "compare", *PAIR.split()]
    done = subprocess.run([*command, "-M", "10"], capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "numpy" in loaded
    assert not loaded & {"cvxpy", "matplotlib", "numba", "pandas", "scipy"}
