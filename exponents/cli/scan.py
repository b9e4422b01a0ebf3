"""`exponents scan`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import numpy as np

from ..core.progress import ticking
from ..reading.files import series_in
from ..reading.source import Dialect, read_source
from . import options, output, typed

if TYPE_CHECKING:
    from ..atypicality.law import Law
    from ..reading.series import Series


def _fit(series: "Series", train: slice | None, iid: bool, change: Any) -> "Law":
    from ..atypicality import Categorical, Gaussian, fit
    from ..atypicality.markov import Markov

    data = series.values
    inside = np.ones(len(series.rows), bool)
    if train is not None:
        if not train.start < train.stop <= series.rows.max() + 1:
            raise ValueError(f"--train must lie within the {len(data):,} samples, and not be empty")
        inside = (series.rows >= train.start) & (series.rows < train.stop)
        data = series.take(np.flatnonzero(inside)).values
    if series.is_symbols:
        alphabet = sorted(set(series.values.tolist())) if iid else None
        return Categorical.fit(data, alphabet, robust=train is None) if iid else Markov.fit(data)
    if iid:
        return Gaussian.fit(data, change or "mean", robust=train is None)
    # The other samples become gaps, so that a cycle keeps its phase.
    is_kept = np.broadcast_to(inside[:, None], series.values.shape)
    return fit(series.values.where(is_kept), columns=series.values.columns)


@click.command()
@click.argument("file")
@options.table_options
@click.option("--symbols", is_flag=True, help="Take numbers for symbols, not measurements.")
@click.option(
    "--log-returns", is_flag=True, help="Scan the changes of the logarithms, as for prices."
)
@click.option(
    "--law", "kind", type=click.Choice(["auto", "gaussian", "categorical"]), default="auto",
    help="The typical law: chosen from the series, or i.i.d. [auto].",
)  # fmt: skip
@click.option(
    "--change",
    type=click.Choice(["mean", "covariance", "both"]),
    help="What a Gaussian law looks for [mean]. It implies --law gaussian.",
)
@click.option(
    "--train",
    type=typed.rows,
    metavar="RANGE",
    help="Typical samples, such as 0:500 [all but the stretches].",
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
    kind: str, dialect: Dialect, **setting: Any,
) -> None:  # fmt: skip
    """Find the atypical stretches of a series.

    FILE is a table of numbers, a column of symbols or a text, or - for standard input. Positions
    are the file's own rows of data, counted from 0, and a stretch ends just before its stop.
    """
    with ticking("Scanning"):
        from .. import atypicality

        source = read_source(file, dialect)
        iid = kind != "auto" or change is not None
        series = series_in(source, label, columns, symbols or kind == "categorical", log_returns)
        if series.is_symbols and (change or kind == "gaussian"):
            raise ValueError(
                "the series is of symbols, and a Gaussian law or --change is for numbers"
            )
        series = series.without_gaps() if iid else series
        x = series.values
        law = _fit(series, train, iid, change)
        segments = atypicality.scan(x, law, columns=getattr(x, "columns", None), **setting)
    share = sum(stop - start for start, stop, _ in segments) / len(x)
    shown = sorted(sorted(segments, key=lambda segment: -segment.bits)[:top])
    if plot:
        from ..plots import plot_scan

        marks = {"labels": series.labels, "rows": series.rows}
        output.plot_to(plot, lambda ax: plot_scan(x, shown, **marks, ax=ax), width=9)
    rows = []
    for start, stop, bits in shown:
        first, last = series.first_and_last(start, stop)
        row: dict[str, Any] = {
            "start": min(first, last),
            "stop": max(first, last) + 1,
            "bits": bits,
        }
        if series.labels is not None:
            row |= {"from": series.labels[first], "to": series.labels[last]}
        rows.append(row | {"change": law.describe(series.take(slice(start, stop)).values, start)})
    # Under --json the account of the reading goes to standard error, where it is still seen.
    click.echo(f"{series.usage}\nTypical law: {law}", err=as_json)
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
