"""The five tests side by side."""

import numpy as np
from matplotlib.figure import Figure

from ..core.model import Model
from ..plots.against_m import draw_curves, searched_among, title_of
from ..plots.best_test import FIVE_TESTS, draw_best_test, exponents_of_every_pair
from ..plots.style import axes
from ..tables.columns import Columns, rows_where, stack
from ..tables.comparison import by_name, compare, exponent_columns
from .entry import Entry
from .exponent_curves import MU, PI


def five_tests() -> Columns:
    M = np.unique(np.rint(np.geomspace(3, 300, 36)))
    model = Model([0.33, 0.49, 0.18], [0.15, 0.3, 0.55], M)
    table = compare(model)[0]
    kept = {name: table[name] for name in ("mu", "pi", "M", "optimal")}
    return kept | exponent_columns(model, by_name(FIVE_TESTS))


def draw_five_tests(table: Columns, figure: Figure) -> None:
    kinds = {"optimal": "optimal exponent"} | {name: title_of(name) for name in FIVE_TESTS}
    series = [(f"μ = {table['mu'][0]}, π = {table['pi'][0]}", table)]
    draw_curves(figure.subplots(), series, kinds, searched=searched_among(by_name(FIVE_TESTS)))


def best_test() -> Columns:
    tables = {M: exponents_of_every_pair(Model(MU, PI, M), FIVE_TESTS, 22) for M in (3, 10)}
    # Exchanging the symbols changes no exponent, so each was searched for twice.
    for table in tables.values():
        table |= {name: np.minimum(table[name], table[name][::-1]) for name in FIVE_TESTS}
    return stack([{"M": np.full(len(table["mu"]), M)} | table for M, table in tables.items()])


def draw_best_tests(table: Columns, figure: Figure) -> None:
    figure.set_size_inches(7.2, 4.3)
    for ax, rows in zip(figure.subplots(1, 2), rows_where(table, "M"), strict=True):
        keys = draw_best_test(axes(ax), rows, FIVE_TESTS, rows["M"][0])
    figure.legend(handles=keys, loc="outside lower center", ncols=3, frameon=False)
    figure.suptitle("The test of greatest exponent, for each binary pair")


ENTRIES = {
    "five_tests": Entry(five_tests, draw_five_tests, " ".join(["optimal", *FIVE_TESTS])),
    "best_test": Entry(best_test, draw_best_tests, " ".join(FIVE_TESTS)),
}
