"""The explorer's pages, as a client gets them. test_browser.py moves their controls."""

import csv
import io
import re
import sys

import numpy as np
import pytest
from bs4 import BeautifulSoup
from scipy.stats import binom

import exponents as ex
from exponents.cli import explore
from exponents.explorer.lessons import LESSONS
from exponents.explorer.server import app
from exponents.explorer.setting import Setting
from exponents.explorer.shown import probability

CLIENT = app.test_client()


def page(lesson, **setting):
    return BeautifulSoup(
        CLIENT.get("/", query_string={"lesson": lesson} | setting).text, "html.parser"
    )


def result(lesson, **setting):
    return page(lesson, **setting).select_one("#result")


def test_the_address_is_the_setting():
    shown = page("Outliers", M=25, mu=".4", pi=0.8)
    assert f"{ex.gl_exponent(ex.Model([0.4, 0.6], [0.8, 0.2], 25)):.6g} nats" in shown.text
    assert [shown.select_one(f"#{name}")["value"] for name in ("M", "mu")] == ["25", "0.4"]
    assert all("M=25" in link["href"] for link in shown.select("nav a"))


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ({"M": 2}, "M is “2”; give a whole number from 3"),
        ({"M": 3.5}, "whole number"),
        ({"mu": "nan"}, "from 0 to 1"),
        ({"mu": "<b>x</b>"}, "“<b>x</b>”"),
        ({"m": 5}, "“m” is not a setting"),
        ({"mu": 0.7}, "μ = π"),
        ({"T": 5}, "T"),
    ],
)
def test_a_bad_value_gets_a_sentence_and_stays_text(setting, words):
    shown = result("Outliers", **setting)
    assert words in shown.select_one("[role=alert]").text
    assert not shown.select("img, b")


def test_an_unknown_lesson():
    assert "no lesson “<i>”" in result("<i>").text


@pytest.mark.parametrize("lesson", LESSONS)
def test_each_csv_is_the_table_on_the_screen(lesson):
    shown = result(lesson, mu=0.25, n=1000)
    on_screen = [[cell.text for cell in row.select("th, td")] for row in shown.select("tr")]
    names, *rows = csv.reader(io.StringIO(CLIENT.get(shown.find("a", string="CSV")["href"]).text))
    assert names == on_screen[0] + [f"setting_{name}" for name in LESSONS[lesson].controls]
    assert all(re.search("^(n|M|test)$|^log10_|_(nats|bits|sample)$", n) for n in on_screen[0])
    for seen, saved in zip(on_screen[1:], rows, strict=True):
        for text, cell in zip(seen, saved, strict=False):
            assert text == cell or float(text) == pytest.approx(float(cell), rel=1e-5)
    assert CLIENT.get(shown.find("a", string="PDF")["href"]).data.startswith(b"%PDF")


def test_probabilities_are_written_one_way():
    assert probability(-60.88) == "1.3 × 10⁻⁶¹"
    assert probability(np.log10(0.0999)) == "1.0 × 10⁻¹"
    assert probability(binom.logsf(169, 200, 0.7) / np.log(10)) in result("One tail").text
    assert "1.3 × 10⁻⁶¹" in result("Error against n", n=1000).text


def test_the_real_lengths_stand_beside_the_limit():
    text = result("Reject or stop").text
    assert "23.2 samples" in text
    assert "fixed length of 51" in text
    assert float(re.search(r"takes ([\d.]+)", text)[1]) == pytest.approx(51.5, abs=2)


@pytest.mark.parametrize("lesson", LESSONS)
def test_every_lesson_at_the_ends_of_its_controls(lesson):
    ends = [{"mu": 0, "pi": 1, "shift": 0}, {"mu": 1, "level": 1, "n": 10, "shift": 100}]
    for setting in *ends, {"pi": 0, "M": 3, "rate": 0, "length": 500}:
        assert result(lesson, **setting).select("img, [role=alert]")


@pytest.mark.parametrize("lesson", ["Two laws", "Reject or stop"])
@pytest.mark.parametrize("laws", [(0, 0.7), (0.3, 1), (0, 1)])
def test_a_zero_in_a_law_still_gives_a_curve(lesson, laws):
    rates = next(iter(LESSONS[lesson].show(Setting(*laws)).table.values()))
    assert len(np.unique(rates[np.isfinite(rates)])) > 30


def test_a_third_symbol_changes_the_label():
    assert page("Two laws", mu_third=0.2).select_one("#label-mu").text == "μ(0) / (μ(0) + μ(1))"


def test_simulating_on_request():
    assert "By simulation it is" in result("Error against n", sample=1, T=2).text


def test_a_clear_message_when_the_extra_is_missing(run, monkeypatch):
    monkeypatch.setattr(sys.modules[explore.callback.__module__], "find_spec", lambda _: None)
    result = run("explore")
    assert (result.status, "[explore]" in result.err) == (2, True)
