"""What ignoring a source's memory costs; and Neyman and Pearson's error at a finite length."""

import numpy as np
from matplotlib.figure import Figure

from ..classical import neyman_pearson
from ..classical.sources import cumulant_of
from ..core.chain import Chain
from ..core.model import Model
from ..plots.style import COLOURS, axes, legend_below
from ..tables.columns import Columns
from ..theorems import gl_exponent, optimal_exponent
from .entry import Entry
from .exponent_curves import MU, PI

_M = 5
_LEVEL = 0.05


def _on_letters(mu: Chain, pi: Chain) -> float:
    """The exponent of the i.i.d. GL test, when it is run on chains of two symbols.

    It sees only each row's share of ones, whose cost is that chain's Cramér rate. With the outlier
    at a and the rest at c, the named row must reach the share b, on either side of c, whose scatter
    about the rest is the outlier's. The least cost is sought on a grid of a and c.
    """
    from scipy.special import entr

    shares = np.linspace(0, 1, 2001)[1:-1]

    def rate(chain: Chain) -> np.ndarray:
        theta = np.sinh(np.linspace(-3, 3, 301))
        cumulant = cumulant_of(chain, None)
        assert cumulant is not None
        return (np.outer(shares, theta) - cumulant.at(theta).log_mgf).max(1).clip(0)

    def entropy(x: np.ndarray) -> np.ndarray:
        return entr(x) + entr(1 - x)

    outlying = rate(mu)
    typical = rate(pi)
    least = np.inf
    for rest, cost_of_rest in zip(shares[::2], typical[::2], strict=True):
        pool = (shares + (_M - 2) * rest) / (_M - 1)
        scatters = (_M - 1) * entropy(pool) - entropy(shares)
        # From the greatest scatter down, the cheapest named row whose scatter is at least that.
        order = np.argsort(-scatters)
        costs = outlying[order] + np.minimum.accumulate(typical[order])
        least = min(least, costs.min() + (_M - 2) * cost_of_rest)
    return least


@np.errstate(all="ignore")
def memory() -> Columns:
    """The typical chain has no memory. The outlier keeps its symbol with a chance of about 0.8."""
    pi = Chain([[0.5, 0.5], [0.5, 0.5]])
    ones = np.linspace(0.5, 0.9, 9)
    chains = [Chain(0.6 * np.eye(2) + 0.4 * np.array([1 - share, share])) for share in ones]
    return {
        "share": ones,
        "optimal": np.array([optimal_exponent(Model(mu, pi, _M)).value for mu in chains]),
        "transitions": np.array([gl_exponent(Model(mu, pi, _M)).value for mu in chains]),
        "letters": np.array([_on_letters(mu, pi) for mu in chains]).round(4),
    }


def draw_memory(table: Columns, figure: Figure) -> None:
    ax = axes(figure.subplots())
    share = table["share"]
    ax.plot(share, table["optimal"], ":", color="black", label="optimal exponent")
    ax.plot(share, table["transitions"], "o-", color=COLOURS[0], label="GL test on transitions")
    ax.plot(share, table["letters"], "s--", color=COLOURS[1], label="GL test on letters")
    ax.set(
        title=f"A sticky chain among fair coins, $M$ = {_M}",
        xlabel="The outlier's share of ones (the others have 0.5)",
        ylabel="Exponent (nats per sample)",
        ylim=(0, None),
    )
    legend_below(ax, ncols=3)


def second_order() -> Columns:
    n = np.arange(5, 201, 5)
    beta = neyman_pearson(PI, MU, n, _LEVEL)
    lines = {"exact": beta.log_value, "stein": beta.log_stein, "strassen": beta.log_strassen}
    return {"n": n} | {name: -line for name, line in lines.items()}


def draw_second_order(table: Columns, figure: Figure) -> None:
    ax = axes(figure.subplots())
    n = table["n"]
    ax.plot(n, table["exact"], "o", color="black", markersize=3.5, label="exact")
    ax.plot(n, table["stein"], "--", color=COLOURS[0], label="Stein's $nD$")
    ax.plot(n, table["strassen"], color=COLOURS[1], label="Strassen's expansion")
    ax.set(
        title=f"The best test of {tuple(PI)} against {tuple(MU)}, at level {_LEVEL}",
        xlabel="Length of the sample, $n$",
        ylabel="$-\\log β$ (nats)",
    )
    legend_below(ax, ncols=3)


ENTRIES = {
    "neyman_pearson": Entry(second_order, draw_second_order, "exact stein strassen"),
    "memory": Entry(memory, draw_memory, "optimal transitions letters"),
}
