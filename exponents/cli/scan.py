"""`exponents scan`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import numpy as np

from . import options, output, typed
from .layout import is_number, is_table, read_text

if TYPE_CHECKING:
    from ..atypicality.law import Law


@dataclass(frozen=True)
class _Series:
    values: Any  # symbols, or a data frame of numbers
    labels: Sequence[str] | None
    summary: str
    first_row: int = 0  # a return belongs to the later of its two rows

    @property
    def is_symbols(self) -> bool:
        return not hasattr(self.values, "columns")


def _read(
    file: str, label: str | None, columns: list[str] | None, symbols: bool, log_returns: bool
) -> _Series:
    import pandas as pd

    from .tables import parse_table

    text = read_text(file)
    head = [line.strip() for line in text[: 10**6].split("\n", 300)[:300] if line.strip()]
    # One number or one symbol a line is a table of one column. Anything else is running text.
    one_a_line = 2 * sum(map(is_number, head)) > len(head) or 2 * len(set(head)) <= len(head)
    if not (label or columns or one_a_line or is_table(file, text)):
        characters = text.replace("\n", "")
        return _Series(characters, None, f"{len(characters):,} characters, without the line ends")
    table = parse_table(file, text, label, columns)
    labels, summary = table.labels(), table.summary()
    if (symbols or table.is_text) and not log_returns:
        return _Series(table.symbols(), labels, summary)
    x = table.numbers()
    if log_returns:
        table.require(x > 0, "a positive price")
        x, labels = np.diff(np.log(x), axis=0), labels and labels[1:]
    elif x.shape[1] == 1 and ((x == 0) | (x == 1)).all():
        return _Series(x[:, 0].astype(int), labels, f"{summary}; as two symbols")
    return _Series(pd.DataFrame(x, columns=table.columns), labels, summary, log_returns)


def _fit(series: _Series, train: slice | None, change: Any) -> "Law":
    from ..atypicality import Categorical, Gaussian

    data = series.values
    if train is not None:
        if not train.start < train.stop <= len(data) + series.first_row:
            raise ValueError(f"--train must lie within the {len(data):,} samples, and not be empty")
        data = data[train.start : train.stop - series.first_row]
    if not series.is_symbols:
        return Gaussian.fit(data, change or "mean", robust=train is None)
    if change:
        raise ValueError("the series is of symbols, and --change is for numbers")
    alphabet = [0, 1] if isinstance(data, np.ndarray) else sorted(set(series.values))
    return Categorical.fit(data, alphabet, robust=train is None)


@click.command()
@click.argument("file")
@options.columns
@options.label
@click.option("--symbols", is_flag=True, help="Take numbers for symbols, not measurements.")
@click.option(
    "--log-returns", is_flag=True, help="Scan the changes of the logarithms, as for prices."
)
@click.option(
    "--change",
    type=click.Choice(["mean", "covariance", "both"]),
    help="What to look for in numbers [mean].",
)
@click.option(
    "--train",
    type=typed.rows,
    metavar="RANGE",
    help="Typical samples, such as 0:500 [a robust fit to all].",
)
@click.option(
    "--false-alarm",
    type=typed.number,
    default="0.01",
    metavar="LEVEL",
    help="The chance of any stretch in a typical series [0.01].",
)
@click.option(
    "--tau", type=typed.number, metavar="BITS", help="The price of a stretch, in its place."
)
@click.option(
    "--min-length", type=typed.whole, metavar="N", help="[1, or 2d + 8 with a covariance]"
)
@click.option("--max-length", type=typed.whole, default="1000", metavar="N", help="[1000]")
@click.option("--top", type=click.IntRange(1), metavar="N", help="List only the N that save most.")
@options.plot
@options.as_json
def scan(
    file: str, columns: list[str] | None, label: str | None, symbols: bool, log_returns: bool,
    change: str | None, train: slice | None, top: int | None, plot: Path | None, as_json: bool,
    **setting: Any,
) -> None:  # fmt: skip
    """Find the atypical stretches of a series.

    FILE is a table of numbers, a column of symbols or a text, or - for standard input. Samples
    are counted from 0, and a stretch ends just before its stop.
    """
    from .. import atypicality

    series = _read(file, label, columns, symbols, log_returns)
    x, law = series.values, _fit(series, train, change)
    segments = atypicality.scan(x, law, **setting)
    share = sum(stop - start for start, stop, _ in segments) / len(x)
    shown = sorted(sorted(segments, key=lambda segment: -segment.bits)[:top])
    if plot:
        from ..plots import plot_scan

        output.plot_to(plot, lambda ax: plot_scan(x, shown, labels=series.labels, ax=ax), width=9)
    rows = []
    for start, stop, bits in shown:
        row: dict[str, Any] = {
            "start": start + series.first_row,
            "stop": stop + series.first_row,
            "bits": bits,
        }
        if series.labels:
            row |= {"from": series.labels[start], "to": series.labels[stop - 1]}
        rows.append(row | {"change": law.describe(x[start:stop])})
    # Under --json the account of the reading goes to standard error, where it is still seen.
    click.echo(f"Read {series.summary}\nTypical law: {law}", err=as_json)
    click.echo(
        f"Atypical stretches: {len(segments):,}, with {share:.1%} of the samples", err=as_json
    )
    if share > 0.6:
        click.echo(
            "warning: most of the series is flagged, so the typical law does not fit it", err=True
        )
    if as_json:
        output.print_json(rows)
    elif rows:
        click.echo()
        output.print_table({name: np.array([row[name] for row in rows]) for name in rows[0]})
