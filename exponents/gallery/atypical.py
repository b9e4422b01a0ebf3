"""Atypicality: how often it cries wolf, and a scan of real prices."""

from itertools import pairwise

import numpy as np
from matplotlib import cbook
from matplotlib.figure import Figure

from .. import atypicality as at
from ..plots.series import plot_scan
from ..plots.style import COLOURS, axes, legend_below, series_styles
from ..tables.columns import Columns, rows_where, stack
from .entry import Entry

_TAU = 1
_COIN = at.Categorical([0.5, 0.5])


def stretch_probability() -> Columns:
    length = np.unique(np.rint(np.geomspace(5, 10_000, 60))).astype(np.int64)
    laws: dict[str, at.Categorical | at.Gaussian] = {
        "binary, p = 0.3": at.Categorical([0.3, 0.7]),
        "Gaussian mean, k = 1": at.Gaussian(0, 1),
        "Gaussian mean, k = 3": at.Gaussian(np.zeros(3), np.eye(3)),
    }
    tables = []
    for name, law in laws.items():
        found = at.false_alarm_probability(law, length, _TAU)
        decay = np.exp(-law.price(length, _TAU))
        theory = found.bound if isinstance(law, at.Categorical) else decay
        names = np.full(len(length), name)
        tables.append(
            {"law": names, "length": length, "exact": np.asarray(found), "theory": theory}
        )
    return stack(tables)


def draw_stretch_probability(table: Columns, figure: Figure) -> None:
    figure.set_size_inches(8, 4.4)
    left, right = map(axes, figure.subplots(1, 2))
    styles = series_styles(3)
    for rows, ax, style in zip(rows_where(table, "law"), (left, right, right), styles, strict=True):
        ax.loglog(
            rows["length"], rows["exact"], markevery=0.1, label=f"exact: {rows['law'][0]}", **style
        )
        power = 3 if ax is left else int(rows["law"][0][-1]) + 2
        text = (
            f"bound, $2^{{1-τ}} l^{{-{power}/2}}$"
            if ax is left
            else f"decay up to logs, $2^{{-τ}} l^{{-{power}/2}}$"
        )
        ax.loglog(rows["length"], rows["theory"], "--", color=style["color"], label=text)
        ax.set_xlabel("Length of the stretch, $l$ (samples)")
        legend_below(ax)
    left.set_ylabel(f"Probability $P_A(l)$ at τ = {_TAU} bit")


def sample_probability() -> Columns:
    tau = np.arange(1, 13)
    found = at.sample_probability(_COIN, tau, samples=4_000_000, rng=0)
    errors = {"log_probability": np.log(found), "relative_error": found.relative_error}
    return {"tau": tau, "bound": found.bound} | errors


def draw_sample_probability(table: Columns, figure: Figure) -> None:
    ax = axes(figure.subplots())
    tau = table["tau"]
    p = np.exp(table["log_probability"])
    bars = 2 * table["relative_error"] * p
    ax.errorbar(
        tau, p, bars, fmt="o", color=COLOURS[0], capsize=3, label="simulated, ± 2 standard errors"
    )
    ax.semilogy(
        tau, table["bound"], "--", color="black", label="the union bound, $Σ_l\\, l\\, P_A(l)$"
    )
    ax.set(xlabel="Price of a start, τ (bits)", ylabel="Chance of lying in an atypical stretch")
    ax.set_title("One toss of a fair coin; stretches of up to 1,000")
    legend_below(ax)


def price_scan() -> Columns:
    """Google's daily closing prices, from the sample data that come with Matplotlib."""
    prices = np.asarray(cbook.get_sample_data("goog.npz")["price_data"])  # type: ignore[index]
    returns = np.diff(np.log(prices["adj_close"]))
    law = at.Gaussian(0, np.median(returns**2) / 0.455, "covariance")
    bits = np.zeros(len(returns))
    for segment in at.scan(returns, law, tau=15):
        bits[segment.start : segment.stop] = segment.bits
    return {"date": prices["date"][1:].astype(str), "log_return": returns, "bits": bits}


def draw_price_scan(table: Columns, figure: Figure) -> None:
    figure.set_size_inches(8, 4)
    bits = table["bits"]
    edges = np.flatnonzero(np.diff(bits, prepend=-1, append=-1)).tolist()
    found = [at.Segment(i, j, bits[i]) for i, j in pairwise(edges) if bits[i]]
    ax = plot_scan(
        100 * table["log_return"], found, labels=list(table["date"]), ax=figure.subplots()
    )
    ax.set(
        xlabel="Trading day",
        ylabel="Daily log return (%)",
        title="Google's shares: changes of variance",
    )


ENTRIES = {
    "stretch_probability": Entry(stretch_probability, draw_stretch_probability),
    "sample_probability": Entry(sample_probability, draw_sample_probability),
    "price_scan": Entry(price_scan, draw_price_scan),
}
