"""Rejecting, stopping early, and choosing the number of symbols."""

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import norm

from ..classical import gutman, hoeffding, quantise
from ..core.model import Model
from ..plots.against_n import saddlepoint_line
from ..plots.style import COLOURS, axes, legend_below, series_styles
from ..procedures.reject import Reject
from ..simulation import error_probability, stopping_time
from ..tables.columns import Columns, rows_where, stack
from ..theorems import gl_exponent, reject_exponent, reject_second_order, sequential_exponent
from .entry import Entry
from .exponent_curves import MU, PI

_PAIR = f"μ = {MU}, π = {PI}"
_FIVE = Model(MU, PI, 5)


def reject_curves() -> Columns:
    tables = []
    for M in 3, 5, 20:
        rate = sequential_exponent(Model(MU, PI, M)).value * np.linspace(0, 0.999, 60) ** 2
        curves = {
            "reject": reject_exponent(Model(MU, PI, M), rate),
            "gutman": gutman(PI, MU, rate, M - 2),
        }
        curves["hoeffding"] = hoeffding(PI, MU, rate)
        tables.append({"M": np.full(60, M), "rate": rate} | {k: v.value for k, v in curves.items()})
    return stack(tables)


def draw_reject_curves(table: Columns, figure: Figure) -> None:
    ax = axes(figure.subplots())
    for rows, style in zip(rows_where(table, "M"), series_styles(3), strict=True):
        ax.plot(
            rows["rate"], rows["reject"], markevery=0.15, label=f"$M$ = {rows['M'][0]}", **style
        )
        (dotted,) = ax.plot(rows["rate"], rows["gutman"], ":", color="black", linewidth=1)
    dotted.set_label("Gutman's, at the ratio $M$ − 2")
    ax.plot(rows["rate"], rows["hoeffding"], "--", color="black", label="Hoeffding's: π is known")
    ax.set(
        xlabel="Rate: the exponent of wrong names and false alarms (nats)",
        ylabel="Exponent of a false “none” (nats)", title=f"The reject option: {_PAIR}",
    )  # fmt: skip
    legend_below(ax, ncols=2)


def second_order() -> Columns:
    tables = []
    G = sequential_exponent(_FIVE).value
    for n in 100, 1000:
        rate = G + np.linspace(-1.8, 1.2, 25) / np.sqrt(n)
        tests = (Reject(level) for level in rate)
        found = [
            error_probability(_FIVE, n, test=t, method="plain", trials=10_000, rng=0) for t in tests
        ]
        misses = [f.miss for f in found if f.miss is not None]
        tables.append({
            "n": np.full(25, n), "rate": rate, "G": np.full(25, G),
            "second_order": reject_second_order(_FIVE, rate, n).value,
            "log_error": np.array([miss.log_value for miss in misses]),
            "relative_error": np.array([miss.relative_error for miss in misses]),
        })  # fmt: skip
    return stack(tables)


def draw_second_order(table: Columns, figure: Figure) -> None:
    ax = axes(figure.subplots())
    for rows, style in zip(rows_where(table, "n"), series_styles(2), strict=True):
        n = rows["n"][0]
        p = np.exp(rows["log_error"])
        ax.plot(
            rows["rate"],
            rows["second_order"],
            color=style["color"],
            label=f"second order, $n$ = {n:,}",
        )
        label = f"simulated ± 2 standard errors, $n$ = {n:,}"
        bars = 2 * p * rows["relative_error"]
        ax.errorbar(rows["rate"], p, bars, linestyle="", mfc="white", label=label, **style)
    ax.axvline(table["G"][0], color="0.5", linewidth=0.8)
    ax.annotate("$G$", (table["G"][0], 0.02), (4, 0), textcoords="offset points")
    ax.set(xlabel="Rate (nats)", ylabel="Chance of a false “none”", title=f"$M$ = 5, {_PAIR}")
    legend_below(ax, ncols=2)


def _length(model: Model, log_error: np.ndarray) -> np.ndarray:
    """The fixed length that reaches each error, by the saddlepoint."""
    n = np.unique(np.rint(np.geomspace(10, 1000, 12)))
    return np.exp(np.interp(np.log(-log_error), np.log(-saddlepoint_line(model, n)), np.log(n)))


def sequential() -> Columns:
    digits = np.arange(2, 13)
    tables = []
    for rule in "usual", "mixture":
        found = [stopping_time(_FIVE, 10.0**-k, rule=rule, trials=400, rng=0) for k in digits]
        means, errors = np.array([(f.mean, f.standard_error) for f in found]).T
        tables.append(
            {"rule": np.full(11, rule), "digits": digits, "mean": means, "standard_error": errors}
        )
    table = stack(tables)
    return table | {"fixed": _length(_FIVE, -np.log(10) * table["digits"])}


def draw_sequential(table: Columns, figure: Figure) -> None:
    ax = axes(figure.subplots())
    names = ("the usual sequential rule", "the mixture rule of Monitor")
    for rows, name, style in zip(rows_where(table, "rule"), names, series_styles(2), strict=True):
        ax.errorbar(rows["digits"], rows["mean"], 2 * rows["standard_error"], label=name, **style)
    ax.plot(
        rows["digits"],
        rows["fixed"],
        "--",
        color="black",
        label="a fixed length, chosen knowing μ and π",
    )
    limit = rows["digits"] * np.log(10) / sequential_exponent(_FIVE).value
    ax.plot(rows["digits"], limit, ":", color="black", label="the limiting slope, log(1/ε)/$G$")
    ax.set(
        xlabel="log$_{10}$(1/ε), for the error level ε", ylabel="Mean length of each sequence",
        title=f"$M$ = 5, {_PAIR}", ylim=(0, None),
    )  # fmt: skip
    legend_below(ax, ncols=2)


def quantisation() -> Columns:
    K = np.array([2, 3, 4, 6, 8, 12, 16, 24, 32, 64])
    models = [Model(pair.mu, pair.pi, 5) for pair in (quantise(norm(1), norm(), k) for k in K)]
    lengths = np.array([_length(model, np.log([1e-4]))[0] for model in models])
    return {
        "K": K,
        "gl": np.array([gl_exponent(model).value for model in models]),
        "length": lengths,
    }


def draw_quantisation(table: Columns, figure: Figure) -> None:
    figure.set_size_inches(8, 3.6)
    panels = ("gl", "GL exponent (nats per sample)"), ("length", "Length for an error of $10^{-4}$")
    for ax, (name, label) in zip(map(axes, figure.subplots(1, 2)), panels, strict=True):
        ax.semilogx(table["K"], table[name], "o-", color=COLOURS[0], base=2)
        ax.set(xlabel="Number of symbols, $K$", ylabel=label)
        ax.xaxis.set_major_formatter("{x:g}")
    figure.suptitle("N(1, 1) among N(0, 1), at $M$ = 5: more symbols help, and then they hurt")


ENTRIES = {
    "quantisation": Entry(quantisation, draw_quantisation, "gl"),
    "reject": Entry(reject_curves, draw_reject_curves, "rate reject gutman hoeffding"),
    "second_order": Entry(second_order, draw_second_order, "rate G"),
    "sequential": Entry(sequential, draw_sequential),
}
