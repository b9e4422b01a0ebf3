"""The classical exponents, and the paper's negative results."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from .. import impossibility
from ..classical import hoeffding, hoeffding_log_errors, sanov, sanov_log_probability
from ..classical.divergences import bhattacharyya
from ..core.model import Model
from ..plots.style import COLOURS, axes, legend_below, series_styles
from ..plots.tails import draw_tail, tail_table
from ..tables.columns import Columns, rows_where, stack
from ..tables.comparison import error_columns
from .entry import Entry
from .exponent_curves import MU, PI

_LENGTH = "Length of the sample, $n$"
_RATE = "$-\\frac{1}{n}$ log of the probability (nats)"


def sanov_limit() -> Columns:
    event = (PI, (0, 1), 0.5)
    n = np.unique(np.rint(np.geomspace(4, 10_000, 70))).astype(np.int64)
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


def die_tail() -> Columns:
    return tail_table([1 / 6] * 6, np.arange(1.0, 7), 5, np.arange(2, 81, 2))


def draw_die_tail(table: Columns, figure: Figure) -> None:
    draw_tail(figure.subplots(), table).set_title("A fair die averages at least 5")


_P = (0.9, 0.1)
_Q = (0.5, 0.5)


def trade_off() -> Columns:
    curve = hoeffding(_P, _Q)
    points = [(0, curve.stein[0]), (curve.stein[1], 0), (curve.chernoff, curve.chernoff)]
    parts: dict[str, Any] = {
        "Hoeffding's curve": (curve.rate, curve.value),
        "marks": np.transpose(points),
    }
    for n in 50, 500:
        parts[f"exact, n = {n}"] = np.divide(
            hoeffding_log_errors(_P, _Q, np.linspace(0.01, 0.5, 15), n=n), -n
        )
    return stack(
        [
            {"kind": np.full(len(p), kind), "under_p": p, "under_q": q}
            for kind, (p, q) in parts.items()
        ]
    )


def draw_trade_off(table: Columns, figure: Figure) -> None:
    ax = axes(figure.subplots())
    limit, marks, *finite = rows_where(table, "kind")
    ax.plot(limit["under_p"], limit["under_q"], color="black", label=limit["kind"][0])
    for rows, style in zip(finite, series_styles(2), strict=True):
        ax.plot(rows["under_p"], rows["under_q"], ls="", mfc="none", label=rows["kind"][0], **style)
    names = {"Stein, $D(p‖q)$": (30, -3), "Stein, $D(q‖p)$": (-80, 45), "Chernoff, $C$": (25, 45)}
    for (name, offset), p, q in zip(names.items(), marks["under_p"], marks["under_q"], strict=True):
        ax.plot(p, q, "o", color="black", markersize=5)
        line = {"arrowstyle": "-", "color": "0.5"}
        ax.annotate(
            f"{name} = {max(p, q):.3f}", (p, q), offset, textcoords="offset points", arrowprops=line
        )
    ax.set(
        xlabel="Exponent of the error under $p$ (nats)",
        ylabel="Exponent of the error under $q$ (nats)",
        title=f"$p$ = {_P} against $q$ = {_Q}",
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
    n = np.rint(np.geomspace(100, 30_000, 6)).astype(np.int64)
    return error_columns(impossibility.proposition_4(Model(MU, PI, 3), n, rng=0))


def draw_proposition4(table: Columns, figure: Figure, unit: float = 1) -> None:
    figure.set_size_inches(8, 3.6)
    left, right = map(axes, figure.subplots(1, 2))
    n = table["n"]
    log_p = table["log_error"]
    bars: dict[str, Any] = {"fmt": "o-", "color": COLOURS[0], "mfc": "white", "capsize": 5}
    left.errorbar(n, log_p / np.log(10), 2 * table["relative_error"] / np.log(10), **bars)
    left.set(
        xlabel=_LENGTH,
        ylabel="log$_{10}$ of the false-alarm probability",
        title="False alarms vanish,",
        xscale="log",
    )
    right.errorbar(n, -log_p / (n * unit), 2 * table["relative_error"] / (n * unit), **bars)
    right.set(xlabel=_LENGTH, ylabel=_RATE, xscale="log", title="but their exponent is 0")
    figure.suptitle(f"Test (28) at $M$ = 3 and π = {PI}. The bars are ± 2 standard errors")


def theorem12() -> Columns:
    rates = np.array([0.002, 0.02, 0.08])
    tables = []
    for first in np.linspace(0.35, 0.98, 64):
        most = impossibility.theorem_12((first, 1 - first), PI, rates).value
        tables.append({"rate": rates, "mu": np.full(3, first), "at_most": most})
    return stack(tables)


def draw_theorem12(table: Columns, figure: Figure) -> None:
    ax = axes(figure.subplots())
    for rows, style in zip(rows_where(table, "rate"), series_styles(3), strict=True):
        ax.plot(
            rows["mu"], rows["at_most"], markevery=4, label=f"{rows['rate'][0]:.2g} nats", **style
        )
    ax.set(
        xlabel="μ(0) of one more outlier, where π(0) = 0.7",
        ylabel="Best exponent with it (nats per sample)",
        title="Theorem 12: every test has exponent 0 for some μ ≠ π", ylim=(-0.005, 0.2),
    )  # fmt: skip
    legend_below(ax, ncols=3, title="The test's exponent without that outlier")


ENTRIES = {
    "sanov": Entry(sanov_limit, draw_sanov_limit, "exact exponent"),
    "tail": Entry(die_tail, draw_die_tail),
    "hoeffding": Entry(trade_off, draw_trade_off, "under_p under_q"),
    "example1": Entry(example1, draw_example1, "optimal at_most"),
    "proposition4": Entry(
        proposition4, draw_proposition4, "", partial(draw_proposition4, unit=np.log(2))
    ),
    "theorem12": Entry(theorem12, draw_theorem12, "rate at_most"),
}
