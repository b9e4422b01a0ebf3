"""What each lesson computes and draws. Its words are in templates/lessons.html."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from .. import atypicality
from ..classical import hoeffding, sanov
from ..core.arrays import Floats
from ..core.chain import Chain
from ..core.exponent import Exponent
from ..core.model import Model
from ..plots.against_m import label_m_axis, title_of
from ..plots.against_n import saddlepoint_line
from ..plots.best_test import FIVE_TESTS
from ..plots.series import plot_scan
from ..plots.style import COLOURS
from ..plots.tails import draw_tail, tail_table
from ..procedures import error_exponent
from ..simulation import error_probability, sample_size, stopping_time
from ..theorems import (
    gl_exponent,
    gl_lower_bound,
    optimal_exponent,
    reject_exponent,
    sequential_exponent,
)
from .setting import Setting
from .shown import Shown, ceiling_of, draw_bars, draw_trade_off, mark_infinity, nats, probability

_LOG_10 = np.log(10)
_FEWEST_TRIALS = 50  # of a sequential test
_USUAL_SAMPLES = 10**6  # over all those trials: a twentieth of a second
_MOST_SAMPLES = 2 * 10**7  # and a second
_SERIES = 1000  # samples


def _model_of(s: Setting) -> Model:
    mu, pi = s.laws
    if mu == pi:
        raise ValueError("μ = π, so no test can tell them apart and every exponent is 0")
    return s.model


def _with_its_proof(exponent: Exponent) -> str:
    return nats(exponent.value) + (", certified" if exponent.certified else ", not certified")


def one_tail(s: Setting) -> Shown:
    if not 0 < s.pi < s.level:
        raise ValueError("to see a rare event, put π(0) above 0, and the share a above π(0)")
    coin = [s.pi, 1 - s.pi]
    heads = np.array([1.0, 0.0])
    n = np.unique(np.linspace(s.n / 10, s.n, 10).round()).astype(int)
    logs = tail_table(coin, heads, s.level, n)
    names = {"chernoff": "chernoff_bound", "bahadur_rao": "saddlepoint"}
    table = {"n": n} | {
        f"log10_{names.get(name, name)}": logs[name] / _LOG_10 for name in logs if name != "n"
    }
    facts = [
        f"I = {nats(sanov(coin, heads, s.level).value)}.",
        f"At n = {s.n:,} the exact chance is {probability(table['log10_exact'][-1])}.",
        f"Chernoff's bound is {probability(table['log10_chernoff_bound'][-1])}.",
    ]
    return Shown(facts, table, lambda ax: draw_tail(ax, logs))


def _rates_up_to(end: float, stand_in: float) -> Floats:
    """They crowd near 0, where a curve is steep, and show the jump that it may take at its end.

    A zero in a law may put that end at 0 or at infinity. The rates then run to the `stand_in`.
    """
    if not 0 < end < np.inf:
        return stand_in * np.linspace(0, 1, 41) ** 2
    return end * np.append(np.linspace(0, 1 - 1e-6, 40) ** 2, [1 + 1e-6, 1.1])


def two_laws(s: Setting) -> Shown:
    model = _model_of(s._replace(M=3, T=1))
    ends = hoeffding(model.pi, model.mu, 0.0)
    C = float(ends.chernoff)
    from_pi, from_mu = ends.stein
    rates = _rates_up_to(from_mu, stand_in=ceiling_of(2 * C))
    under_mu = np.asarray(hoeffding(model.pi, model.mu, rates).value)

    def draw(ax: Axes) -> None:
        draw_trade_off(ax, rates, under_mu, "Hoeffding's curve", {"Chernoff's C": (C, C)})
        ax.set(xlabel="Exponent under π (nats)", ylabel="Exponent under μ (nats)")

    facts = [f"C is {nats(C)}.", f"D(π‖μ) is {nats(from_pi)}, and D(μ‖π) is {nats(from_mu)}."]
    return Shown(facts, {"under_pi_nats": rates, "under_mu_nats": under_mu}, draw)


def against_m(s: Setting) -> Shown:
    M = np.union1d(np.geomspace(2 * s.T + 1, max(s.M, 1000), 12).round().astype(int), s.M)
    model = replace(_model_of(s), M=M)
    here = int(M.searchsorted(s.M))
    gl = gl_exponent(model)
    bound = gl_lower_bound(model)
    optimal = optimal_exponent(model)

    def draw(ax: Axes) -> None:
        ceiling = ceiling_of(gl.value, bound.value, optimal.value)
        curves = (gl, "-", "GL test"), (bound, "--", "lower bound"), (optimal, ":", "optimal, 2B")
        for curve, dashes, label in curves:
            ax.plot(M, np.minimum(curve.value, ceiling), dashes, label=label)
        ax.plot(s.M, min(gl[here].value, ceiling), "o", color=COLOURS[0], label=f"M = {s.M:,}")
        if np.isinf(optimal.value).any():
            mark_infinity(ax, ceiling)
        label_m_axis(ax)
        ax.set(xlabel="Number of sequences, M", ylabel="Exponent (nats)")

    facts = [
        f"The GL test's exponent is {_with_its_proof(gl[here])}.",
        f"The optimal one, 2B, is {nats(optimal[here].value)}.",
        f"The paper's lower bound is {nats(bound[here].value)}.",
    ]
    table = {"gl_nats": gl.value, "lower_bound_nats": bound.value, "optimal_nats": optimal.value}
    return Shown(facts, {"M": M} | table, draw)


def against_n(s: Setting) -> Shown:
    model = _model_of(s)
    exponent = gl_exponent(model).value
    if exponent == np.inf:
        raise ValueError("the test cannot err here: the error is exactly 0 at every length")
    n = np.unique(np.geomspace(min(10, s.n / 4), s.n, 6).round()).astype(int)
    saddlepoint = saddlepoint_line(model, n) / _LOG_10
    slope = -exponent * n / _LOG_10
    table = {"n": n, "log10_saddlepoint": saddlepoint, "log10_exp_minus_nE": slope}
    facts = [f"E = {nats(exponent)}. At n = {s.n:,}, exp(−nE) is {probability(slope[-1])}."]
    if np.isfinite(saddlepoint[-1]):
        facts.append(f"By the saddlepoint, the error there is {probability(saddlepoint[-1])}.")
    elif not s.sample:
        facts.append("The saddlepoint does not serve here. Simulate the test to see its error.")
    if s.sample:
        found = error_probability(model, n, trials=4000, rng=0)
        simulated = np.where(found.is_upper_limit, np.nan, found.log_value / _LOG_10)
        table |= {"log10_simulated": simulated, "relative_standard_error": found.relative_error}
        if np.isfinite(simulated[-1]):
            error = found.relative_error[-1]
            facts.append(f"By simulation it is {probability(simulated[-1])} ± {error:.0%}.")
        else:
            facts.append("The simulation saw no error at that length.")

    def draw(ax: Axes) -> None:
        if np.isfinite(saddlepoint).any():
            ax.plot(n, saddlepoint, ".-", color=COLOURS[0], label="saddlepoint")
        ax.plot(n, slope, "--", color=COLOURS[1], label="exp(−nE)")
        if s.sample:
            ax.plot(n, simulated, "o", color="black", mfc="none", label="simulated")
        ax.set(xlabel="Length of each sequence, n", ylabel="log₁₀ of the error probability")

    return Shown(facts, table, draw)


def tests_compared(s: Setting) -> Shown:
    model = _model_of(s)
    titles = np.array(["optimal", *map(title_of, FIVE_TESTS)])
    found = [optimal_exponent(model), *(error_exponent(model, test) for test in FIVE_TESTS)]
    exponents = np.array([result.value for result in found])
    greatest = exponents[1:].max()
    winners = titles[1:][exponents[1:] >= greatest * (1 - 1e-4)]
    names = [title.removesuffix(" test") for title in titles]
    facts = [f"The greatest exponent is {nats(greatest)}, for: {', '.join(winners)}."]
    table = {"test": titles, "exponent_nats": exponents}
    return Shown(facts, table, lambda ax: draw_bars(ax, names, exponents))


@lru_cache(maxsize=64)
def _real_lengths(s: Setting, limit: float) -> list[str]:
    """The limit is only the leading term, so the lengths themselves are simulated."""
    samples_in_a_trial = s.M * (2 * limit + 10)
    if _FEWEST_TRIALS * samples_in_a_trial > _MOST_SAMPLES:
        return [
            "So many sequences of this length are too slow to simulate here. "
            "For the real lengths, run exponents sample-size."
        ]
    trials = int(np.clip(_USUAL_SAMPLES / samples_in_a_trial, _FEWEST_TRIALS, 2000))
    stopped = stopping_time(s.model, s.error, trials=trials, rng=0)
    return [
        f"The sequential test really takes {stopped.mean:,.1f} ± {stopped.standard_error:.2g} "
        "on average.",
        f"The GL test needs a fixed length of {sample_size(s.model, s.error, rng=0).n:,}.",
    ]


def trade_offs(s: Setting) -> Shown:
    s = s._replace(T=1)
    model = _model_of(s)
    G = sequential_exponent(model).value
    rates = _rates_up_to(G, stand_in=max(2 * s.rate, 1))
    is_in_view = s.rate <= 2 * rates[-1]
    rates = np.union1d(rates, s.rate) if is_in_view else rates
    of_none = np.asarray(reject_exponent(model, rates).value)
    here = of_none[rates.searchsorted(s.rate)] if is_in_view else 0.0  # as it is from G on
    limit = -np.log(s.error) / G

    def draw(ax: Axes) -> None:
        points = {"G": (G, 0.0)}
        if is_in_view:
            points[f"λ = {s.rate:g}"] = s.rate, here
        draw_trade_off(ax, rates, of_none, "a false “none”", points)
        ax.set(xlabel="Rate, λ (nats)", ylabel="Exponent (nats)")

    facts = [
        f"At λ = {s.rate:g}, the exponent of a false “none” is {nats(here)}. G is {nats(G)}.",
        f"At ε = {probability(np.log10(s.error))}, the limit log(1/ε)/G is {limit:,.1f} samples.",
    ]
    if G < np.inf:
        facts += _real_lengths(s._replace(rate=0), limit)  # so that a move of λ finds them cached
    return Shown(facts, {"rate_nats": rates, "false_none_nats": of_none}, draw)


def memory(s: Setting) -> Shown:
    if not (0 < s.mu < 1 and 0 < s.pi < 1):
        raise ValueError("a chain must show both symbols, so keep μ(0) and π(0) between 0 and 1")
    mu, pi = s._replace(mu_third=0, pi_third=0).laws
    outlier = Chain(s.mu_memory * np.eye(2) + (1 - s.mu_memory) * np.array(mu))
    typical = Chain(s.pi_memory * np.eye(2) + (1 - s.pi_memory) * np.array(pi))
    chains = Model(outlier, typical, s.M)
    found = optimal_exponent(chains), gl_exponent(chains), gl_exponent(Model(mu, pi, s.M))
    exponents = np.array([result.value for result in found])
    facts = [
        f"With both chains known, the exponent is {nats(exponents[0])}.",
        f"The GL test on transitions has {nats(exponents[1])}.",
        f"With the same shares and no memory, the GL test would have {nats(exponents[2])}.",
    ]
    names = ["optimal", "GL on\ntransitions", "GL, were there\nno memory"]
    table = {"test": np.char.replace(names, "\n", " "), "exponent_nats": exponents}
    return Shown(facts, table, lambda ax: draw_bars(ax, names, exponents))


def atypical_stretches(s: Setting) -> Shown:
    start = 400
    x = np.random.default_rng(s.seed).standard_normal(_SERIES)
    x[start : start + s.length] += s.shift
    law = atypicality.Gaussian(0, 1)
    found = atypicality.rank(x, law, top=3, max_length=500)
    tau = atypicality.default_tau(law, _SERIES, max_length=500)
    p_values = np.array([stretch.p_value for stretch in found])
    log_p = np.log10(np.where(p_values > 1e-300, p_values, np.nan))  # a float holds no less
    facts = [f"The shift is in the samples {start} to {start + s.length - 1}. τ is {tau:.1f} bits."]
    for stretch, log10 in zip(found, log_p, strict=True):
        p_value = f"below {probability(-300)}" if np.isnan(log10) else probability(log10)
        verdict = "saves" if stretch.bits > 0 else "loses"
        facts.append(
            f"{stretch.start} to {stretch.stop - 1} {verdict} {abs(stretch.bits):,.1f} bits; "
            f"p-value {p_value}."
        )

    def draw(ax: Axes) -> None:
        plot_scan(x, found, ax=ax)
        ax.plot([start, start + s.length], [x.min()] * 2, "|-", color="black", label="the shift")

    table = {
        "first_sample": np.array([stretch.start for stretch in found]),
        "last_sample": np.array([stretch.stop - 1 for stretch in found]),
        "saving_bits": np.array([stretch.bits for stretch in found]),
        "log10_p_value": log_p,
    }
    return Shown(facts, table, draw)


class Lesson(NamedTuple):
    controls: list[str]
    show: Callable[[Setting], Shown]

    @property
    def has_whole_laws(self) -> bool:
        """Whether it has both laws, each with its third symbol."""
        return set(LAWS) <= set(self.controls)


LAWS = ["mu", "pi", "mu_third", "pi_third"]

LESSONS = {
    "One tail": Lesson(["pi", "level", "n"], one_tail),
    "Two laws": Lesson(LAWS, two_laws),
    "Outliers": Lesson(["M", "T", *LAWS], against_m),
    "Error against n": Lesson(["M", "T", *LAWS, "n", "sample"], against_n),
    "Five tests": Lesson(["M", "T", *LAWS], tests_compared),
    "Reject or stop": Lesson(["rate", "error", *LAWS, "M"], trade_offs),
    "Memory": Lesson(["mu", "pi", "mu_memory", "pi_memory", "M"], memory),
    "Atypical stretches": Lesson(["shift", "length", "seed"], atypical_stretches),
}
