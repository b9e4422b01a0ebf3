"""Exponents against M: the paper's Example 2, and its counterparts for several outliers."""

from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from ..core.arrays import Ints
from ..core.model import Model
from ..plots.against_m import by_pair, draw_curves
from ..tables.columns import Columns, rows_where, stack
from ..tables.comparison import compare
from ..theorems import gl_exponent
from .entry import Entry

MU = (0.3, 0.7)
PI = (0.7, 0.3)
_PAIR = "μ = (0.3, 0.7), π = (0.7, 0.3)"


def _sizes(least: int, most: int) -> Ints:
    """About ten values of M a decade, the powers of ten among them."""
    M = np.rint(10 ** np.arange(0, np.log10(most) + 0.01, 0.1)).astype(np.int64)
    return np.unique(np.append(M[M > least], np.arange(least, 31)))


def _keep(table: Columns, *names: str) -> Columns:
    return {name: table[name] for name in names}


def example2_exact() -> Columns:
    mu = np.array([[0.3, 0.7], [0.35, 0.65], [0.4, 0.6]])[:, None]
    table, _ = compare(Model(mu, mu[..., ::-1], _sizes(3, 10**6)))
    return _keep(table, "pair", "mu", "pi", "M", "optimal", "gl", "bound")


def example2() -> Columns:
    return _keep(example2_exact(), "pair", "mu", "pi", "M", "optimal", "bound")


def draw_example2(table: Columns, figure: Figure) -> None:
    kinds = {
        "optimal": "optimal exponent, $2B(μ, π)$",
        "gl": "GL test (Theorem 2)",
        "bound": "lower bound (Theorem 3)",
    }
    drawn = {kind: label for kind, label in kinds.items() if kind in table}
    ax = draw_curves(figure.subplots(), by_pair(table), drawn)
    ax.set_title("Example 2 of Li, Nitinawarat and Veeravalli: one outlier", fontsize="medium")


def several_outliers() -> Columns:
    tables = [compare(Model(MU, PI, _sizes(2 * T + 1, 10**6), T))[0] for T in (1, 3, 10)]
    return _keep(stack(tables), "T", "M", "optimal", "gl", "bound")


def _panels(table: Columns, figure: Figure, kinds: dict[str, str], title: str) -> None:
    """One for each T, with a dot for each M."""
    tables = rows_where(table, "T")
    figure.set_size_inches(8, 4)
    for ax, rows in zip(figure.subplots(1, len(tables), sharey=True), tables, strict=True):
        draw_curves(ax, [(f"$T$ = {rows['T'][0]}", rows)], kinds, dots=True).label_outer()
        ax.legend().remove()
    figure.legend(handles=ax.lines, loc="outside lower center", ncols=2, frameon=False)
    figure.suptitle(f"{title}: {_PAIR}")


def draw_several_outliers(table: Columns, figure: Figure) -> None:
    kinds = {
        "optimal": "common limit, $2B(μ, π)$",
        "gl": "GL test (Theorem 9)",
        "bound": "lower bound (Theorem 10)",
    }
    _panels(table, figure, kinds, "Identical outliers")


def distinct_outliers() -> Columns:
    tables = []
    for M in _sizes(5, 10**4):
        first = np.append(0.4, np.resize([0.3, 0.25, 0.2], M - 1))
        model = Model(np.column_stack([first, 1 - first]), PI, M, T=2, distinct=True)
        pi_known = gl_exponent(replace(model, known="pi")).value
        tables.append(compare(model)[0] | {"pi_known": np.array([pi_known])})
    return _keep(stack(tables), "T", "M", "optimal", "pi_known", "gl", "bound")


def draw_distinct_outliers(table: Columns, figure: Figure) -> None:
    kinds = {
        "optimal": "all laws known (Proposition 7)",
        "pi_known": "π known (Theorem 8)",
        "gl": "nothing known (Theorem 9)",
        "bound": "lower bound (Theorem 10)",
    }
    laws = (
        "Two distinct outliers, and π = (0.7, 0.3). As an outlier, the first sequence\n"
        "has μ(0) = 0.4, and the others have 0.3, 0.25 and 0.2 in turn"
    )
    draw_curves(figure.subplots(), [(laws, table)], kinds)


def unknown_number() -> Columns:
    tables = []
    for T in 2, 5:
        M = _sizes(2 * T + 1, 1000)
        exact, table = (compare(Model(MU, PI, M, T, at_most=flag))[0] for flag in (False, True))
        tables.append(table | {"exact_optimal": exact["optimal"], "exact_gl": exact["gl"]})
    return _keep(stack(tables), "T", "M", "exact_optimal", "exact_gl", "optimal", "gl")


def draw_unknown_number(table: Columns, figure: Figure) -> None:
    kinds = {
        "exact_optimal": "exactly $T$: optimal, $2B$",
        "exact_gl": "exactly $T$: GL test (Theorem 9)",
        "optimal": "1 to $T$: optimal, $C$",
        "gl": "1 to $T$: GL test (Theorem 11)",
    }
    _panels(table, figure, kinds, "The price of not knowing $T$")


ENTRIES = {
    "example2": Entry(example2, draw_example2, "optimal bound"),
    "example2_exact": Entry(example2_exact, draw_example2, "optimal gl bound"),
    "several_outliers": Entry(several_outliers, draw_several_outliers, "optimal gl bound"),
    "distinct_outliers": Entry(
        distinct_outliers, draw_distinct_outliers, "optimal pi_known gl bound"
    ),
    "unknown_number": Entry(
        unknown_number, draw_unknown_number, "optimal gl exact_optimal exact_gl"
    ),
}
