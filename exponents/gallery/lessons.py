"""The classical exponents, and the paper's negative results."""

import numpy as np
from matplotlib.figure import Figure

from .. import impossibility
from ..classical import hoeffding, hoeffding_log_errors, sanov, sanov_log_probability
from ..classical.divergences import bhattacharyya
from ..core.model import Model
from ..plots.style import COLOURS, axes, legend_below, series_styles
from ..tables.columns import Columns, rows_where, stack
from ..tables.comparison import error_columns
from .entry import Entry
from .exponent_curves import MU, PI

_LENGTH = "Length of the sample, $n$"
_RATE = "$-\\frac{1}{n}$ log of the probability (nats)"


def sanov_limit() -> Columns:
    event, n = (PI, (0, 1), 0.5), np.unique(np.rint(np.geomspace(4, 10_000, 70))).astype(np.int64)
    exact = -sanov_log_probability(*event, n=n) / n
    return {"n": n, "exact": exact, "exponent": np.full(len(n), sanov(*event).value)}


def draw_sanov_limit(table: Columns, figure: Figure) -> None:
    ax = axes(figure.subplots())
    ax.semilogx(
        table["n"],
        table["exact"],
        "o",
        color=COLOURS[0],
        markersize=3.5,
        label="exact binomial sum",
    )
    ax.semilogx(table["n"], table["exponent"], color="black", label="Sanov's exponent")
    ax.set(
        xlabel=_LENGTH,
        ylabel=_RATE,
        ylim=(0, None),
        title="At least half heads, from a coin with 30% heads",
    )
    legend_below(ax, ncols=2)


def trade_off() -> Columns:
    curve = hoeffding(PI, MU)
    tables = [
        {"n": np.full(len(curve.rate), np.inf), "under_p": curve.rate, "under_q": curve.value}
    ]
    for n in 50, 500:
        first, second = hoeffding_log_errors(PI, MU, np.linspace(0.002, 0.33, 15), n=n)
        tables.append({"n": np.full(len(first), n), "under_p": -first / n, "under_q": -second / n})
    return stack(tables)


def draw_trade_off(table: Columns, figure: Figure) -> None:
    ax, curve, example = axes(figure.subplots()), hoeffding(PI, MU), impossibility.example_1(MU, PI)
    limit, *finite = rows_where(table, "n")
    ax.plot(limit["under_p"], limit["under_q"], color="black", label="Hoeffding's curve")
    for rows, style in zip(finite, series_styles(2), strict=True):
        ax.plot(
            rows["under_p"],
            rows["under_q"],
            linestyle="",
            mfc="none",
            label=f"exact, $n$ = {rows['n'][0]:.0f}",
            **style,
        )
    marks = [
        ("Stein, $D(p‖q)$", (0, curve.stein[0]), (0.03, 0.335)),
        ("Stein, $D(q‖p)$", (curve.stein[1], 0), (0.31, 0.06)),
        ("Chernoff, $C(p, q)$", (curve.chernoff, curve.chernoff), (0.12, 0.18)),
        (f"Example 1: {example.value:.4f} at $2B$", (example.rate, example.value), (0.2, 0.11)),
    ]
    for name, point, place in marks:
        ax.plot(*point, "o", color="black", markersize=5)
        ax.annotate(name, point, place, arrowprops={"arrowstyle": "-", "color": "0.5"})
    ax.set(
        xlabel="Exponent of the error under $p$ (nats)",
        ylabel="Exponent of the error under $q$ (nats)",
        title="$p$ = (0.7, 0.3) against $q$ = (0.3, 0.7)",
    )
    legend_below(ax, ncols=3)


def example1() -> Columns:
    first = np.linspace(0.02, 0.48, 47)
    laws = np.column_stack([first, 1 - first])
    most = [impossibility.example_1(p, p[::-1]).value for p in laws]
    return {
        "p": first,
        "optimal": 2 * bhattacharyya(laws, laws[:, ::-1]),
        "at_most": np.array(most),
    }


def draw_example1(table: Columns, figure: Figure) -> None:
    ax = axes(figure.subplots())
    ax.semilogy(
        table["p"],
        table["optimal"],
        ":",
        color="black",
        label="a test has $2B$ at (μ, π) = ($p$, $p$ reversed)",
    )
    ax.semilogy(
        table["p"],
        table["at_most"],
        color=COLOURS[1],
        label="then it has at most this with μ and π exchanged",
    )
    ax.set(
        xlabel="$p(0)$",
        ylabel="Error exponent (nats per sample)",
        title="Example 1: no test is optimal for both",
    )
    legend_below(ax)


def proposition4() -> Columns:
    n = np.rint(np.geomspace(100, 100_000, 10)).astype(np.int64)
    return error_columns(impossibility.proposition_4(Model(MU, PI, 3), n, rng=0))


def draw_proposition4(table: Columns, figure: Figure) -> None:
    figure.set_size_inches(8, 3.6)
    left, right = map(axes, figure.subplots(1, 2))
    n, log_p = table["n"], table["log_error"]
    left.semilogx(n, log_p / np.log(10), "o-", color=COLOURS[0])
    left.set(
        xlabel=_LENGTH,
        ylabel="log$_{10}$ of the false-alarm probability",
        title="Test (28): false alarms vanish",
    )
    right.semilogx(n, -log_p / n, "o-", color=COLOURS[0])
    right.set(xlabel=_LENGTH, ylabel=_RATE, title="but their exponent is 0")


def theorem12() -> Columns:
    rates, tables = np.array([0.002, 0.02, 0.08]), []
    for first in np.linspace(0.35, 0.98, 64):
        most = impossibility.theorem_12((first, 1 - first), PI, rates).value
        tables.append({"rate": rates, "mu": np.full(3, first), "at_most": most})
    return stack(tables)


def draw_theorem12(table: Columns, figure: Figure) -> None:
    ax = axes(figure.subplots())
    for rows, style in zip(rows_where(table, "rate"), series_styles(3), strict=True):
        ax.plot(
            rows["mu"], rows["at_most"], markevery=4, label=f"{rows['rate'][0]:g} nats", **style
        )
    ax.set(
        xlabel="μ(0) of one more outlier, where π(0) = 0.7",
        ylabel="Best exponent with it (nats per sample)",
        title="Theorem 12: every test has exponent 0 for some μ ≠ π", ylim=(-0.005, 0.2),
    )  # fmt: skip
    legend_below(ax, ncols=3, title="The test's exponent without that outlier")


ENTRIES = {
    "sanov": Entry(sanov_limit, draw_sanov_limit),
    "hoeffding": Entry(trade_off, draw_trade_off),
    "example1": Entry(example1, draw_example1),
    "proposition4": Entry(proposition4, draw_proposition4),
    "theorem12": Entry(theorem12, draw_theorem12),
}
