"""The figures that `exponents figures` makes. Each is a table of numbers and a way to draw it."""

from . import (
    atypical,
    exponent_curves,
    geometry,
    lessons,
    memory,
    other_tests,
    simulations,
    trade_offs,
)
from .entry import Entry

GALLERY: dict[str, Entry] = {
    **exponent_curves.ENTRIES,
    **other_tests.ENTRIES,
    **simulations.ENTRIES,
    **geometry.ENTRIES,
    **lessons.ENTRIES,
    **memory.ENTRIES,
    **trade_offs.ENTRIES,
    **atypical.ENTRIES,
}
