import numpy as np
import pandas as pd
import pytest
from helpers import close
from scipy import stats
from scipy.special import rel_entr

from exponents import atypicality as at

MEAN, COV = np.array([1.0, -2, 0]), np.array([[2, 0.5, 0], [0.5, 1, -0.3], [0, -0.3, 4]])
SPAN = np.array([[1.0, 0], [1, 1], [0, 2]])
LAWS = {
    "binary": at.Categorical([0.5, 0.5]),
    "symbols": at.Categorical([0.6, 0.25, 0.1, 0.05]),
    "scalar": at.Gaussian(3, 4),
    "scalar both": at.Gaussian(3, 4, "both"),
    "span": at.Gaussian(MEAN, COV, span=SPAN),
    **{change: at.Gaussian(MEAN, COV, change) for change in ("mean", "covariance", "both")},
}


def saving(name, x, tau):
    """The definition, written out for one stretch."""
    law, n = LAWS[name], len(x)
    if isinstance(law, at.Categorical):
        k, ratio = (
            len(law.p) - 1,
            n * rel_entr(np.bincount(x, minlength=len(law.p)) / n, law.p).sum(),
        )
    else:
        white = np.linalg.inv(np.linalg.cholesky(law.cov))
        z, d = (x - law.mean) @ white.T, len(law.mean)
        m, S = z.mean(0), z.T @ z / n
        if name == "span":
            m = white @ SPAN @ np.linalg.lstsq(white @ SPAN, m)[0]
        k, ratio = 2 if name == "span" else d, n * m @ m / 2
        if law.change != "mean":
            both = law.change == "both"
            k = d * (d + 1) / 2 + d * both
            ratio = n * (np.trace(S) - np.linalg.slogdet(S - both * np.outer(m, m))[1] - d) / 2
    return ratio / np.log(2) - (k + 2) / 2 * np.log2(n) - tau


def disturbed(law, n, rng):
    x = law.draw(n, rng)
    for start in rng.integers(0, n, 3):
        part = x[start : start + rng.integers(5, 70)]
        if isinstance(law, at.Categorical):
            part[rng.random(len(part)) < 0.7] = rng.integers(len(law.p))
        else:
            part[:] = (
                law.mean
                + (part - law.mean) * rng.uniform(0.3, 2.5)
                + rng.normal(size=part.shape[1])
            )
    return x


@pytest.mark.parametrize("name", LAWS)
@pytest.mark.parametrize(("tau", "extra", "longest"), [(0, 1, 23), (3, None, 90), (8, 11, 60)])
def test_the_scan_equals_a_brute_force_search(name, tau, extra, longest):
    law = LAWS[name]
    x = disturbed(law, 180, np.random.default_rng([tau, len(name)]))
    shortest = law.default_min_length if extra is None else law.shortest + extra
    best = [(0, [])]
    for j in range(1, len(x) + 1):
        options = [best[-1]]
        for i in range(max(0, j - longest), j - shortest + 1):
            bits = saving(name, x[i:j], tau)
            options.append((best[i][0] + bits, [*best[i][1], (i, j, bits)]))
        best.append(max(options, key=lambda option: option[0]))
    found = at.scan(x, law, tau, min_length=shortest, max_length=longest)
    assert sum(s.bits for s in found) == pytest.approx(best[-1][0], abs=1e-3)
    assert [s.bits for s in found] == pytest.approx(
        [saving(name, x[i:j], tau) for i, j, _ in found], abs=1e-3
    )
    if isinstance(law, at.Gaussian):  # symbols can tie
        assert [s[:2] for s in found] == [s[:2] for s in best[-1][1]]


@pytest.mark.parametrize("name", LAWS)
@pytest.mark.parametrize("fit", ["given", "trained", "robust"])
def test_typical_series_rarely_show_a_stretch(name, fit):
    truth, rng, alarms = LAWS[name], np.random.default_rng(0), 0
    options = (
        {"change": truth.change, "span": SPAN if name == "span" else None}
        if hasattr(truth, "change")
        else {}
    )
    for _ in range(runs := 200 if fit == "given" else 25):
        x = truth.draw(150, rng)
        law = (
            truth
            if fit == "given"
            else truth.fit(
                x if fit == "robust" else truth.draw(50, rng), robust=fit == "robust", **options
            )
        )
        alarms += bool(at.scan(x, law, false_alarm=0.1))
    assert alarms <= 0.1 * runs + 2 * np.sqrt(0.09 * runs)


def planted(change="mean", d=1):
    x = np.random.default_rng(1).standard_normal((2000, d))
    x[900:960] = 5 * x[900:960] if change == "covariance" else x[900:960] + 3
    return x


@pytest.mark.parametrize("change", ["mean", "covariance", "both"])
@pytest.mark.parametrize("d", [1, 3])
def test_units_origins_and_spikes_change_nothing(change, d):
    def scan(x):
        return np.array(at.scan(x, at.Gaussian.fit(x, change, robust=True)))

    x = planted(change, d)
    plain = scan(x)
    assert plain[:, :2] == pytest.approx(np.array([[900, 960]]), abs=5)
    assert scan(x * 1e-6) == close(plain)
    assert scan(x + 1e9) == close(plain, 1e-6)
    x[100] = 1e12
    spike, *others = scan(x)
    assert spike[0] <= 100 < spike[1] <= spike[0] + 2 * d + 8
    assert others == close(plain, 0.03)
    given = at.Gaussian(np.zeros(d), np.eye(d), change)
    assert np.array(at.scan(x, given)[1:]) == close(np.array(at.scan(planted(change, d), given)))


@pytest.mark.parametrize("change", ["covariance", "both"])
def test_a_stuck_stretch_has_a_finite_saving_in_any_units(change):
    x = np.tile([1.0, -1, 2, -2], 100)
    x[100:140] = 0
    (found,), (small,) = (at.scan(s * x, at.Gaussian.fit(s * x, change)) for s in (1, 1e-6))
    assert found[:2] == small[:2] == (100, 140)
    assert found.bits == close(small.bits)
    assert np.isfinite(found.bits)


@pytest.mark.parametrize("c", [2, 0.1, 0.3])
@pytest.mark.parametrize("robust", [False, True])
def test_collinear_columns_are_named(c, robust):
    x = planted(d=2)
    with pytest.raises(ValueError, match="columns u, w are collinear"):
        at.Gaussian.fit(pd.DataFrame({"u": x[:, 0], "v": x[:, 1], "w": c * x[:, 0]}), robust=robust)


def test_a_robust_fit_is_not_distorted_by_what_it_seeks():
    rng = np.random.default_rng(0)
    for shift in 1, 10:
        x = rng.standard_normal(5000)
        x[1000:2500] += shift
        law = at.Gaussian.fit(x, robust=True)
        assert (law.mean[0], law.cov[0, 0]) == pytest.approx((0, 1), abs=0.08)
    text = "".join(rng.choice(list("ab"), 3000)) + "a" * 600
    assert at.Categorical.fit(text, robust=True).p == pytest.approx([0.5, 0.5], abs=0.03)


def test_symbols_in_every_form():
    x = [0, 1] * 100 + [1] * 60 + [0, 1] * 100
    expected = at.scan(x, LAWS["binary"])
    assert [s[:2] for s in expected] == [(199, 260)]
    for series in "".join(map(str, x)), np.array(x, bool), np.array(x, float), pd.Series(x):
        assert at.scan(series, LAWS["binary"]) == expected
    assert (
        at.scan([["no", "yes"][i] for i in x], at.Categorical({"yes": 0.5, "no": 0.5})) == expected
    )
    assert at.scan("ab" * 50 + "c" * 30, at.Categorical.fit("ab" * 500))[0][:2] == (100, 130)
    assert at.scan([0, 1, 2, 0], at.Categorical([0.5, 0.5, 0])) == [(2, 3, np.inf)]


def test_exact_false_alarm_probabilities():
    lengths = np.array([1, 10, 100, 1000])
    binary = at.false_alarm_probability(LAWS["binary"], lengths, 2)
    for n, value in zip(lengths, binary, strict=True):
        atypical = [k for k in range(n + 1) if saving("binary", (np.arange(n) < k) * 1, 2) > 0]
        assert value == close(stats.binom.pmf(atypical, n, 0.5).sum())
    assert binary.bound[1:] == close(2.0 ** (1 - 2) * lengths[1:] ** -1.5)
    assert not binary.relative_error.any()
    level = 2 * np.log(2) * (2 + 2 * np.log2(lengths))
    assert np.asarray(at.false_alarm_probability(LAWS["span"], lengths, 2)) == close(
        stats.chi2.sf(level, 2)
    )


@pytest.mark.parametrize(
    ("name", "n", "tau"),
    [("covariance", 6, -6), ("both", 8, -9), ("scalar both", 3, 1), ("symbols", 300, -16)],
)
def test_sampled_false_alarm_probabilities(name, n, tau):
    rng = np.random.default_rng(0)
    plain = np.mean(
        [saving(name, x, tau) > 0 for x in np.split(LAWS[name].draw(n * 8000, rng), 8000)]
    )
    found = at.false_alarm_probability(LAWS[name], n, tau, rng=rng)
    assert 0 < found.relative_error < 0.02
    assert found == pytest.approx(plain, abs=4 * np.sqrt(plain / 8000))
    assert found <= found.bound


def test_the_chance_that_a_sample_is_in_an_atypical_stretch():
    words = (np.arange(2**13)[:, None] >> np.arange(13)) & 1  # every window about the middle bit
    spans = [(i, j) for i in range(7) for j in range(7, i + 8)]
    atypical = {
        (n, k): saving("binary", (np.arange(n) < k) * 1, 1) > 0
        for n in range(1, 8)
        for k in range(n + 1)
    }
    exact = np.mean([any(atypical[j - i, sum(w[i:j])] for i, j in spans) for w in words.tolist()])
    found = at.sample_probability(LAWS["binary"], 1, max_length=7, rng=0)
    assert found == close(exact, 4 * found.relative_error)
    assert found <= found.bound


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: at.scan([0, np.nan, 1], LAWS["scalar"]), "nan in row 1"),
        (lambda: at.scan(np.ma.array([0, 0, 1], mask=[0, 1, 0]), LAWS["scalar"]), "nan in row 1"),
        (lambda: at.scan([0, None, 1], LAWS["binary"]), "sample 1 is a gap"),
        (lambda: at.scan([0, 2], LAWS["binary"]), "symbol 2 is not among"),
        (lambda: at.scan(np.zeros((9, 2)), LAWS["mean"]), "2 columns, and the law has 3"),
        (lambda: at.scan(np.zeros((50, 3)), LAWS["both"], min_length=3), "min_length is 3.*from 4"),
        (lambda: at.scan(np.zeros((5, 3)), LAWS["both"]), "5 samples"),
        (lambda: at.scan([0], LAWS["binary"], false_alarm=2), "between 0 and 1"),
        (lambda: at.scan([0], LAWS["binary"], tau=np.nan), "tau is nan"),
        (lambda: at.Gaussian([0, 0], [[1, 2], [2, 1]]), "positive definite"),
        (lambda: at.Gaussian(0, 1, "median"), "change is 'median'"),
        (lambda: at.Gaussian(MEAN, COV, span=SPAN[:, [0, 0]]), "not independent"),
        (lambda: at.Gaussian.fit([[0.1, x] for x in range(9)], robust=True), "column 0 has no"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
