"""`exponents detect`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import click
import numpy as np

from .. import detection
from ..core.arrays import Ints
from ..reading.counting import MOST_SAMPLES, count_symbols
from . import options, output, typed
from .layout import is_table, read_text

_MOST_SHOWN = 10


def _read(
    file: str, symbols: str | None, label: str | None, columns: list[str] | None
) -> tuple[Ints, Sequence[str] | None, list[str], str]:
    """The counts, the rows' labels, the symbols, and a sentence on how the file was read."""
    text = read_text(file)
    if symbols is None and (label or columns or is_table(file, text)):
        from .tables import parse_table

        table = parse_table(file, text, label, columns)
        x = table.numbers()
        table.require(
            (x >= 0) & (x <= MOST_SAMPLES) & (x == np.rint(x)), "a count, a whole number from 0"
        )
        if len(table.used) < 2:
            raise ValueError(f"{file} needs a column for each symbol; it has {table.summary()}")
        for cells, last in (
            (x, f"line {table.cells.index[-1]}"),
            (x.T, f"column {table.columns[-1]!r}"),
        ):
            if len(cells) > 2 and x.size > 9 and (2 * cells[-1] == cells.sum(0)).all():
                raise ValueError(f"{file}, {last} is the total of the others; leave it out")
        return x.astype(np.int64), table.labels(), table.columns, table.summary()
    lines = [line.rstrip() for line in text.split("\n") if line.strip()]
    counts, found = count_symbols([*map(str.split, lines)] if symbols == "words" else lines)
    return (
        counts,
        None,
        found,
        f"{len(lines):,} lines of {len(found):,} different {symbols or 'characters'}",
    )


@click.command()
@click.argument("file")
@options.label
@options.columns
@click.option(
    "--symbols", type=click.Choice(["characters", "words"]),
    help="Read each line as a sequence of these [characters, unless the file is a table].",
)  # fmt: skip
@options.test
@options.outlier_count
@options.at_most
@options.false_alarm
@click.option("--mu", type=typed.probabilities, metavar="P,P,…", help="The outlier law, if known.")
@click.option("--pi", type=typed.probabilities, metavar="P,P,…", help="The typical law, if known.")
@click.option("--dispersion", type=typed.number, metavar="X", help="1 for i.i.d. data [estimated].")
@options.seed
@options.as_json
def detect(
    file: str, label: str | None, columns: list[str] | None, symbols: str | None, seed: int,
    as_json: bool, **setting: Any,
) -> None:  # fmt: skip
    """Find the outlying rows of a table of counts, or lines of a text.

    Rows and lines are counted from 0, without the empty ones. FILE may be - for standard input.
    """
    counts, labels, used, summary = _read(file, symbols, label, columns)
    result = detection.detect(counts, rng=seed, **setting)
    names = labels or range(len(counts))
    outliers = [names[row] for row in result.outliers]
    if as_json:
        output.print_json({
            "outliers": outliers, "rows": result.outliers, "p_value": result.p_value,
            "p_value_iid": result.p_value_iid,
            "dispersion": result.dispersion, "exhaustive": result.exhaustive, "symbols": used,
            "scores": result.scores.tolist(),
        })  # fmt: skip
        return
    click.echo(f"Read {summary}\n{replace(result, row_labels=labels)}\n")
    top = np.argsort(-result.scores, kind="stable")[:_MOST_SHOWN]
    named = {"label": np.array([labels[row] for row in top])} if labels else {}
    output.print_table(
        {"row": top, **named, "samples": counts[top].sum(1), "score": result.scores[top]}
    )
