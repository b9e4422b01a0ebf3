"""The explorer's lessons: what each says, which controls it has, and what it draws."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from ..classical import hoeffding, sanov
from ..core.arrays import Floats
from ..core.model import Model
from ..plots.against_m import title_of
from ..plots.against_n import saddlepoint_line
from ..plots.best_test import FIVE_TESTS
from ..plots.style import COLOURS, legend_below
from ..plots.tails import draw_tail, tail_table
from ..procedures import error_exponent
from ..simulation import error_probability
from ..tables.columns import Columns
from ..theorems import (
    gl_exponent,
    gl_lower_bound,
    optimal_exponent,
    reject_exponent,
    sequential_exponent,
)


class Setting(NamedTuple):
    """The controls' values. The third symbol's shares are taken from the other two alike."""

    mu: float = 0.3
    pi: float = 0.7
    M: int = 10
    T: int = 1
    n: int = 200
    level: float = 0.85
    mu_third: float = 0.0
    pi_third: float = 0.0
    sample: bool = False

    @property
    def model(self) -> Model:
        laws = (self.mu, self.mu_third), (self.pi, self.pi_third)
        K = 3 if self.mu_third or self.pi_third else 2
        mu, pi = ([(1 - third) * p, (1 - third) * (1 - p), third][:K] for p, third in laws)
        return Model(mu, pi, self.M, self.T)


class Shown(NamedTuple):
    facts: list[str]
    table: Columns
    draw: Callable[[Axes], object]


def _first_line(result: object) -> str:
    return str(result).split("\n")[0]


def _lines(ax: Axes, x: Floats, table: Columns, names: dict[str, str]) -> None:
    for (name, label), dashes in zip(names.items(), ["-", "--", ":"], strict=False):
        ax.plot(
            x, table[name], dashes, label=label + " (infinite)" * bool(np.isinf(table[name]).all())
        )


def _require_a_difference(model: Model) -> None:
    if np.array_equal(model.mu, model.pi):
        raise ValueError("μ = π, so no test can tell them apart and every exponent is 0")


def one_tail(s: Setting) -> Shown:
    if not 0 < s.pi < s.level:
        raise ValueError(
            "put the share asked for above π(0), and π(0) above 0, to see a rare event"
        )
    coin, heads = [s.pi, 1 - s.pi], np.array([1.0, 0.0])
    table = tail_table(
        coin, heads, s.level, np.unique(np.linspace(s.n / 16, s.n, 16).round()).astype(int)
    )
    facts = [
        f"I = {sanov(coin, heads, s.level):.6g} nats, for π(0) = {s.pi:g} and a = {s.level:g}",
        f"At n = {s.n:,} the chance is 10^{table['exact'][-1] / np.log(10):.2f}",
    ]
    return Shown(facts, table, lambda ax: draw_tail(ax, table))


def two_laws(s: Setting) -> Shown:
    _require_a_difference(model := s._replace(M=3, T=1).model)
    curve = hoeffding(model.pi, model.mu)
    table = {"under_pi": curve.rate, "under_mu": curve.value}

    def draw(ax: Axes) -> None:
        _lines(ax, curve.rate, table, {"under_mu": "Hoeffding's curve"})
        ax.plot(curve.chernoff, curve.chernoff, "o", label="Chernoff: both are equal")
        ax.set(xlabel="Exponent under π (nats)", ylabel="Exponent under μ (nats)")
        legend_below(ax, ncols=2)

    stein = f"D(π‖μ) = {curve.stein[0]:.6g} and D(μ‖π) = {curve.stein[1]:.6g} nats"
    return Shown([f"C = {curve.chernoff:.6g} nats", stein], table, draw)


def against_m(s: Setting) -> Shown:
    _require_a_difference(s.model)
    M = np.union1d(np.rint(np.geomspace(2 * s.T + 1, 1000, 14)), s.M)
    model, here = replace(s.model, M=M), int(M.searchsorted(s.M))
    found = {
        "gl": gl_exponent(model),
        "bound": gl_lower_bound(model),
        "optimal": optimal_exponent(model),
    }
    table = {"M": M} | {name: result.value for name, result in found.items()}

    def draw(ax: Axes) -> None:
        _lines(ax, M, table, {"gl": "GL test", "bound": "lower bound", "optimal": "optimal"})
        ax.plot(s.M, table["gl"][here], "o", color=COLOURS[0])
        ax.set(xscale="log", xlabel="Number of sequences, M", ylabel="Exponent (nats)")
        ax.set_xticks([3, 10, 30, 100, 300, 1000], ["3", "10", "30", "100", "300", "1000"])
        ax.minorticks_off()
        legend_below(ax, ncols=3)

    facts = [_first_line(found[name][here]) for name in ("optimal", "gl", "bound")]
    return Shown(facts, table, draw)


def against_n(s: Setting) -> Shown:
    _require_a_difference(model := s.model)
    if (exponent := gl_exponent(model).value) == np.inf:
        raise ValueError("the test cannot err here: the error is exactly 0 at every length")
    n = np.unique(np.linspace(s.n / 6, s.n, 6).round()).astype(int)
    table = {"n": n, "saddlepoint": saddlepoint_line(model, n), "slope": -exponent * n}
    facts = [f"E = {exponent:.6g} nats"]
    if not np.isnan(last := table["saddlepoint"][-1]):
        facts.append(
            f"At n = {s.n:,} the error is about 10^{last / np.log(10):.2f}, by the saddlepoint"
        )
    elif not s.sample:
        facts.append("The saddlepoint does not serve here. Press “Simulate” for the error itself.")
    if s.sample:
        found = error_probability(model, n, trials=4000, rng=0)
        table |= {"sampled": found.log_value, "relative_error": found.relative_error}
        facts.append(str(found[-1]))

    def draw(ax: Axes) -> None:
        logs = {name: table[name] / np.log(10) for name in ("saddlepoint", "slope")}
        _lines(ax, n.astype(float), logs, {"saddlepoint": "saddlepoint", "slope": "exp(−nE)"})
        if s.sample:
            seen = np.where(table["relative_error"] < np.inf, table["sampled"], np.nan)
            ax.plot(n, seen / np.log(10), "o", color="black", mfc="white", label="simulated")
        ax.set(xlabel="Length of each sequence, n", ylabel="log₁₀ of the error probability")
        legend_below(ax, ncols=3)

    return Shown(facts, table, draw)


def tests_compared(s: Setting) -> Shown:
    _require_a_difference(model := s.model)
    names = ["optimal", *map(title_of, FIVE_TESTS)]
    found = [optimal_exponent(model), *(error_exponent(model, test) for test in FIVE_TESTS)]
    table = {"test": np.array(names), "exponent": np.array([result.value for result in found])}

    def draw(ax: Axes) -> None:
        widths, short = (
            np.nan_to_num(table["exponent"], posinf=0),
            [name.removesuffix(" test").replace("-one-", "-\none-") for name in names],
        )
        bars = ax.barh(short, widths, color=["0.6", *[COLOURS[0]] * 5])
        ax.bar_label(bars, [f"{result:.4g}" for result in found], padding=3)
        ax.set(xlabel="Exponent (nats)", xlim=(0, 1.18 * widths.max() or 1), ylim=(5.6, -0.6))

    best = table["exponent"][1:] >= table["exponent"][1:].max() * (1 - 1e-4)
    return Shown([f"The greatest exponent here: {', '.join(table['test'][1:][best])}"], table, draw)


def trade_offs(s: Setting) -> Shown:
    _require_a_difference(model := s._replace(T=1).model)
    G, fixed = sequential_exponent(model).value, gl_exponent(model).value
    rate = G * np.linspace(0, 1, 40) ** 2
    table = {"rate": rate, "none": reject_exponent(model, rate).value}

    def draw(ax: Axes) -> None:
        _lines(ax, rate, table, {"none": "a false “none”"})
        ax.plot(G, 0, "o", label="G: the sequential exponent")
        ax.set(xlabel="Rate, λ (nats)", ylabel="Exponent (nats)")
        legend_below(ax, ncols=2)

    return Shown([f"G = {G:.6g} nats, against {fixed:.6g} at a fixed length"], table, draw)


class Lesson(NamedTuple):
    text: str
    controls: str
    show: Callable[[Setting], Shown]


_LAWS = "mu pi mu_third pi_third"

LESSONS = {
    "One tail": Lesson(
        r"A coin shows 0 with chance $\pi(0)$. The chance that its share in $n$ tosses reaches a "
        r"greater $a$ falls like $e^{-nI}$, and $I$ is called its **exponent**. By Sanov's and "
        r"Cramér's theorems it is a divergence: $$I = D(a \Vert \pi) = \sum_y a(y) \log "
        r"\frac{a(y)}{\pi(y)}$$",
        "pi level n", one_tail,
    ),
    "Two laws": Lesson(
        r"Did a sample come from $\pi$ or from $\mu$? Each of the two errors has an exponent, and "
        r"raising one lowers the other, along Hoeffding's curve. They are equal at the Chernoff "
        r"information: $$C = \max_s \, -\log \sum_y \mu(y)^s \pi(y)^{1-s}$$",
        _LAWS, two_laws,
    ),
    "Outliers": Lesson(
        r"Among $M$ sequences, $T$ follow $\mu$ and the rest $\pi$. The chance of naming the wrong "
        r"ones falls like $e^{-nE}$; $E$ is the **exponent**. The **GL** (generalised likelihood) "
        r"test knows neither law, and names those whose removal leaves the others most alike. As "
        r"$M$ grows it learns $\pi$, and nears the optimum: "
        r"$$2B = -2 \log \sum_y \sqrt{\mu(y) \pi(y)}$$",
        f"M T {_LAWS}", against_m,
    ),
    "Error against n": Lesson(
        r"The exponent is the slope of the log of the error. The rest of the formula decides how "
        r"long a real sample must be. The saddlepoint finds it without simulating: "
        r"$$P(n) \approx c \, n^{-1/2} e^{-nE}$$",
        f"n M T {_LAWS} sample", against_n,
    ),
    "Five tests": Lesson(
        r"Other tests score each sequence's frequencies $\gamma_i$ against the mean or the "
        r"median of all, or against the mean of the others. None wins for every pair of laws. "
        r"Their exponents here are the costs of the cheapest errors that a search finds. "
        r"$$\text{MMD: } \Vert \gamma_i - \bar\gamma_{-i} \Vert^2$$",
        f"M T {_LAWS}", tests_compared,
    ),
    "Reject or stop": Lesson(
        r"A test may answer “none”, so that its wrong names and false alarms have an exponent "
        r"$\lambda$ whatever the laws. The price is a false “none”, whose exponent reaches 0 at "
        r"$\lambda = G$. A test that stops once it is sure, at an error level $\varepsilon$, takes "
        r"about $$n = \log(1/\varepsilon) / G$$",
        f"M {_LAWS}", trade_offs,
    ),
}  # fmt: skip
