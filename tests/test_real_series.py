"""The scan with a law that it chooses itself."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from events import EVENTS, is_found
from helpers import close
from noises import NOISES as MORE_NOISES
from scipy.signal import lfilter

from exponents import atypicality as at
from exponents.atypicality.search import run_program

T = np.arange(1500)
NOISES = {
    "AR(1)": (lambda r: lfilter([1], [1, -0.95], r.normal(size=2000))[500:], "normal, serial"),
    "AR(2)": (lambda r: lfilter([1], [1, -1.2, 0.5], r.normal(size=2000))[500:], "to lag 2"),
    "t": (lambda r: r.standard_t(3, 1500), "heavy-tailed"),
    "skewed": (lambda r: r.lognormal(size=1500), "skewed"),
    "rare counts": (lambda r: r.poisson(0.05, 1500) * 1.0, "no serial"),
    "counts": (lambda r: r.poisson(2, 1500) * 1.0, "Poisson"),
    "rounded": (lambda r: np.rint(r.normal(20.3, 0.5, 1500)) / 10, "no serial"),
    "cycle": (lambda r: 2 * np.sin(T * 2 * np.pi / 37.3) + r.normal(size=1500), "cycle of 37.[23]"),
    "columns": (lambda r: r.standard_t(5, (1500, 2)) + [0, 1e9], "heavy-tailed"),
}


def places(*arguments, **options):
    return [segment[:2] for segment in at.scan(*arguments, **options)]


def near(found, start, stop, slack=3):
    return len(found) == 1 and abs(found[0][0] - start) <= slack >= abs(found[0][1] - stop)


@pytest.mark.parametrize("name", NOISES)
def test_typical_series_raise_few_alarms_and_a_shift_is_found(name):
    (draw, words), rng = NOISES[name], np.random.default_rng(0)
    series = [draw(rng) for _ in range(10)]
    laws = list(map(at.fit, series))
    assert pd.Series(map(str, laws)).str.contains(words).sum() >= 8
    assert sum(bool(at.scan(x, law)) for x, law in zip(series, laws, strict=True)) <= 1
    shifted = (x + np.multiply.outer((T >= 700) & (T < 800), 3 * x.std(0)) for x in series[:5])
    assert sum(near(places(x), 700, 800, 10) for x in shifted) >= 4


def test_a_shift_that_a_plain_fit_would_absorb():
    rng, shift = np.random.default_rng(0), 2 * (np.arange(100) < 28)
    assert sum(near(places(rng.normal(size=100) + shift), 0, 28, 5) for _ in range(30)) >= 20


def test_series_without_noise():
    burst = np.zeros(500)
    burst[200:230] = np.random.default_rng(0).normal(5, 1, 30)
    assert places(burst) == [(200, 230)]
    assert places(np.repeat([1.5, 4.0], [400, 100])) == [(400, 500)]
    assert places(np.full(100, 7.25)) == places(np.sin(T / 5)) == []


def test_units_spikes_and_gaps():
    x = np.random.default_rng(0).normal(size=1500)
    x[700:760] += 3
    (found,) = at.scan(x)
    assert near([found[:2]], 700, 760)
    for moved in x * 1e-6, x + 1e9:
        assert at.scan(moved) == [(*found[:2], close(found.bits, 1e-3))]
    x[100], x[300:400] = 1e12, np.nan
    assert places(x) == [(100, 101), found[:2]]


@pytest.mark.parametrize("phi", [[0.9], [1.2, -0.5], [-0.7]])
def test_the_level_of_a_dependent_series_equals_a_brute_force_search(phi):
    """The likelihood ratio is written out, with the filter as a matrix."""
    x = lfilter([1], [1, *-np.array(phi)], np.random.default_rng(0).normal(size=200))
    x[-5:] = np.nan  # so that no stretch's last jump lies beyond the series
    law = at.fit(x)
    level = law.codes[0]
    series = law.encode(law.prepared(x), np.arange(200))[0]
    u = np.nan_to_num(law.innovations(law.prepared(x), np.arange(200))[:, 0])
    a = level.filters[0]
    best = np.zeros(201)
    for j in range(1, 201):
        best[j] = best[j - 1]
        for length in range(1, min(j, 60) + 1):
            shift = np.convolve(np.ones(length), a)
            variance = shift @ shift + (length * a.sum()) ** 2 / law.fitted
            seen = u[j - length : j + len(a) - 1]
            saving = (shift[: len(seen)] @ seen) ** 2 / (2 * variance) - level.price(length, 1.0)
            best[j] = max(best[j], best[j - length] + saving)
    lengths, costs = run_program(series, level, 1.0, 1, 60)
    saved, j = 0.0, 200
    while j:
        saved -= costs[j]
        j -= max(lengths[j], 1)
    assert saved == close(best[-1], 1e-6)


@pytest.mark.parametrize("name", EVENTS)
def test_events_that_anyone_sees(name):
    cases = (EVENTS[name](np.random.default_rng(seed)) for seed in range(3))
    assert all(is_found(at.scan(x), stretch) for x, stretch in cases)


@pytest.mark.parametrize("name", ["GARCH(1, 1)", "Cauchy", "a random walk"])
def test_wild_noises_raise_few_alarms(name):
    rng = np.random.default_rng(0)
    assert sum(bool(at.scan(MORE_NOISES[name](rng, 1500))) for _ in range(12)) <= 1


def test_the_result_says_which_code_it_took():
    rng = np.random.default_rng(0)
    for name, words in [
        ("a tripled spread", "spread × [23]"),
        ("a stuck sensor", "spread × 0"),
        ("five series that move in step", "correlation"),
        ("150 alternating bits", "memory: chance of"),
    ]:
        assert re.search(words, at.scan(EVENTS[name](rng)[0])[0].change)


def test_ranked_p_values_are_calibrated_and_those_that_pass_come_first():
    rng, law = np.random.default_rng(0), at.Gaussian(0, 1)
    best = np.array([at.rank(rng.normal(size=300), law, 1)[0].p_value for _ in range(300)])
    for level in 0.05, 0.2:
        assert level / 3 < np.mean(best <= level) < level + 2.5 * np.sqrt(level / 300)
    x = rng.normal(size=3000)
    x[500:2000] += 5
    for ranked in at.rank(x, law, 6), at.rank(np.append(x, rng.normal(size=1000)), top=6):
        assert (len(ranked), ranked[0].stop - ranked[0].start) == (6, 1500)
        assert [s.bits > 0 for s in ranked] == [s.p_value < 0.01 for s in ranked]
        assert sorted(s.p_value for s in ranked) == [s.p_value for s in ranked]
        assert np.diff(np.array(sorted(s[:2] for s in ranked)).ravel()).min() >= 0


def test_a_scan_does_not_depend_on_earlier_ones():
    tau = at.default_tau(at.Categorical([0.5, 0.5]), 1000)
    at.scan([0, 1] * 500, at.Categorical.fit([0, 1] * 200))
    assert at.default_tau(at.Categorical([0.5, 0.5]), 1000) == tau


def on_a_circle(theta):
    return [2 * np.cos(theta[0]), 2 * np.sin(theta[0]), 0]


def test_a_nonlinear_signal_equals_a_brute_force_search():
    law = at.Gaussian(np.zeros(3), np.eye(3), signal=on_a_circle, bounds=[(-np.pi, np.pi)])
    x = np.random.default_rng(0).normal(size=(150, 3))
    x[20:40] += on_a_circle([1])
    x[90:110, 2] += 3  # which is no such signal
    best = np.zeros(151)
    for j in range(1, 151):
        lengths = np.arange(1, j + 1)
        radii = np.linalg.norm(x[:j, :2][::-1].cumsum(0), axis=1) / lengths
        savings = lengths / 2 * (4 * radii - 4) - 1.5 * np.log(lengths) - 3 * np.log(2)
        best[j] = max(best[j - 1], (best[j - lengths] + savings).max())
    assert sum(s.bits for s in at.scan(x, law, 3)) * np.log(2) == close(best[-1], 1e-6)
    (found,) = at.scan(x, law)
    assert near([found[:2]], 20, 40)
    assert float(found.change.split("(")[1].split(")")[0]) == pytest.approx(1, abs=0.3)
    rng, tau = np.random.default_rng(1), at.default_tau(law, 200, 0.1)
    assert sum(bool(at.scan(law.draw(200, rng), law, tau)) for _ in range(200)) <= 28


def test_the_command_shows_the_next_best_apart(run):
    np.savetxt("t.txt", np.random.default_rng(0).normal(size=500))
    before, after = run("scan t.txt --plot t.svg").out.split("do not pass the level")
    assert "Atypical stretches: 0" in before
    assert after.count("from") == 3
    assert "next best" in Path("t.svg").read_text()
    assert json.loads(run("scan t.txt --json").out) == []


def test_markov_symbols():
    rng = np.random.default_rng(0)
    x = np.array([*"abc"], object)[
        ((rng.random(3000) > 0.9) * rng.integers(1, 3, 3000)).cumsum() % 3
    ]
    assert "order 1" in str(at.fit(x))
    assert places(x) == []
    x[700:800], x[50:150] = rng.choice([*"abc"], 100), None
    assert near(places(x), 700, 800, 10)
    assert places("".join(x[200:]), at.fit(x[1000:])) == [(a - 200, b - 200) for a, b in places(x)]


@pytest.mark.parametrize(
    ("law", "other", "length"),
    [
        (at.Categorical([0.5, 0.5]), at.Categorical([0.15, 0.85]), 60),
        (at.Gaussian(0, 1, "covariance"), at.Gaussian(0, 4), 30),
    ],
)
def test_tau_spends_its_level(law, other, length):
    rng, tau = np.random.default_rng(0), at.default_tau(law, 1000)
    assert (
        0.004
        <= np.mean([bool(at.scan(law.draw(1000, rng), law, tau)) for _ in range(3000)])
        <= 0.015
    )
    planted = (np.append(law.draw(1000 - length, rng), other.draw(length, rng)) for _ in range(500))
    assert np.mean([bool(at.scan(x, law, tau)) for x in planted]) >= 0.86


@pytest.mark.parametrize(
    "p",
    [[1 / 6] * 6, [1 / 8] * 8, [0.4, 0.3, 0.2, 0.05, 0.03, 0.01, 0.01], [0.999, 0.0005, 0.0005]],
)
def test_tau_keeps_its_level_where_single_symbols_save_much(p):
    rng, law = np.random.default_rng(0), at.Categorical(p)
    tau = at.default_tau(law, 1000)
    assert len(at.scan(law.draw(10**6, rng), law, tau)) <= 20  # in 1,000 series' worth
    planted = np.append(law.draw(970, rng), rng.choice([1, 2], 30))
    assert at.scan(planted, law, tau)[-1].stop > 990


def test_the_command_says_what_it_chose_and_can_be_overridden(run):
    np.savetxt("t.txt", NOISES["cycle"][0](np.random.default_rng(0)) + 4 * (T // 50 == 20))
    for options in "", "--train 100:900":
        result = run(f"scan t.txt --json {options}")
        assert near([(s["start"], s["stop"]) for s in json.loads(result.out)], 1000, 1050)
        assert "Typical law: normal, a cycle of 37." in result.err
    assert "Typical law: Gaussian" in run("scan t.txt --law gaussian").out
    Path("t.txt").write_text("1\n2\n4\n")
    assert "takes at least 10" in run("scan t.txt").err


def test_gaps_in_one_column_and_collinear_columns_are_no_events():
    g, h = np.random.default_rng(0).normal(size=(2, 1000))
    gappy = np.column_stack([g, g + 0.3 * h])
    gappy[300:400, 0] = np.nan
    for x in gappy, np.column_stack([g, 1.8 * g + 32]), np.column_stack([g, h, g + h]):
        assert places(x) == []
    departing = np.column_stack([g, g + 0.03 * h + 0.5 * (np.arange(1000) // 100 == 4)])
    assert near(places(departing), 400, 500)


def test_opposite_changes_stay_apart_and_new_symbols_are_welcome():
    x = np.random.default_rng(0).normal(size=1000) + 5 * np.repeat(
        [0, 1, -1, 0], [400, 50, 50, 500]
    )
    ranked = at.rank(x, at.Gaussian(0, 1), 2, max_length=20)
    assert sorted(segment[:2] for segment in ranked) == [(400, 450), (450, 500)]
    assert near(places("aababbbaab" + "cdefghi" + "i" * 60, at.fit("aababbbaab" * 50)), 16, 77)


def test_bits_are_symbols_whatever_their_dtype():
    x = np.random.default_rng(0).integers(2, size=1000)
    x[400:480] = np.arange(80) % 2
    assert [found[:2] for found in at.scan(x * 1.0)] == [found[:2] for found in at.scan(x)] != []


@pytest.mark.parametrize("seed", range(4))
def test_a_new_level_in_a_quarter_of_the_series(seed):
    """A quartile then lies in the jump, so leaving out a few samples moves it far."""
    rng = np.random.default_rng(seed)
    x = lfilter([0.04], [1, -0.98], rng.normal(size=4000)) + 0.3 * rng.gamma(2, size=4000)
    x[3050:] = 8 + 0.8 * rng.normal(size=950)
    assert sum(stop - start for start, stop, _ in at.scan(x) if start > 3000) > 900
