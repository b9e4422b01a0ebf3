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
    from ..atypicality import Law, Segment
    from ..reading.series import Series


def _fit(series: "Series", train: slice | None, iid: bool, change: Any) -> "Law":
    from ..atypicality import Categorical, Gaussian
    from ..atypicality.choosing import law_for

    is_trained_on = np.ones(len(series.rows), bool)
    if train is not None:
        if not train.start < train.stop <= series.rows.max() + 1:
            raise ValueError(
                f"--train must lie within the {len(series.rows):,} samples, and not be empty"
            )
        is_trained_on = (series.rows >= train.start) & (series.rows < train.stop)
    data = series.take(np.flatnonzero(is_trained_on)).values
    if series.is_symbols and iid:
        return Categorical.fit(data, sorted(set(series.values.tolist())), robust=train is None)
    if iid:
        return Gaussian.fit_columns(data, change or "mean", robust=train is None)
    if series.is_symbols or train is None:
        return law_for(data)
    # The other samples become gaps, so that a cycle keeps its phase.
    return law_for(
        series.values.where(np.broadcast_to(is_trained_on[:, None], series.values.shape))
    )


def _row(series: "Series", segment: "Segment") -> dict[str, Any]:
    first, last = series.first_and_last(segment.start, segment.stop)
    row: dict[str, Any] = {"start": min(first, last), "stop": max(first, last) + 1}
    row |= {"bits": segment.bits, "p_value": segment.p_value}
    if series.labels is not None:
        row |= {"from": series.labels[first], "to": series.labels[last]}
    return row | {"change": segment.change}


def _print(title: str, rows: list[dict[str, Any]], err: bool) -> None:
    if rows:
        click.echo(title, err=err)
        table = {name: np.array([row[name] for row in rows]) for name in rows[0]}
        table["p_value"] = np.array(
            [f"{p:.2g}" if p > 1e-300 else "< 1e-300" for p in table["p_value"]]
        )
        output.print_table(table, err)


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
    "--tau", type=typed.number, metavar="BITS", help="The price of a stretch, instead of a level."
)
@click.option(
    "--min-length", type=typed.whole, metavar="N", help="[1, or 2d + 8 with a covariance]"
)
@click.option("--max-length", type=typed.whole, default="1000", metavar="N", help="[1000]")
@click.option("--top", type=click.IntRange(1), metavar="N", help="List only the N that save most.")
@click.option(
    "--next", "next_best", type=click.IntRange(0), default=3, metavar="N",
    help="Show so many of those that do not pass [3].",
)  # fmt: skip
@options.plot
@options.as_json
def scan(
    file: str, columns: list[str] | None, label: str | None, symbols: bool, log_returns: bool,
    change: str | None, train: slice | None, top: int | None, plot: Path | None, as_json: bool,
    kind: str, next_best: int, dialect: Dialect, **setting: Any,
) -> None:  # fmt: skip
    """Find the atypical stretches of a series.

    FILE is a table of numbers, a column of symbols or a text, or - for standard input. Positions
    are the file's own rows of data, counted from 0, and a stretch ends just before its stop.
    """
    with ticking("Scanning"):
        from ..atypicality.scanning import Scan

        source = read_source(file, dialect)
        iid = kind != "auto" or change is not None
        series = series_in(source, label, columns, symbols or kind == "categorical", log_returns)
        if series.is_symbols and (change or kind == "gaussian"):
            raise ValueError(
                "the series is of symbols, and a Gaussian law or --change is for numbers"
            )
        series = series.without_gaps() if iid else series
        law = _fit(series, train, iid, change)
        ranked = Scan(series.values, law, **setting).ranked(0, next_best)
    passing = [segment for segment in ranked if segment.bits > 0]
    others = ranked[len(passing) :]
    shown = sorted(passing[:top])
    if plot:
        from ..plots import plot_scan

        marks = {"labels": series.labels, "rows": series.rows}
        output.plot_to(
            plot, lambda ax: plot_scan(series.values, shown + others, **marks, ax=ax), width=9
        )

    # Under --json all but the stretches that pass goes to standard error, where it is still seen.
    share = sum(stop - start for start, stop, _ in passing) / len(series.rows)
    click.echo(f"{series.usage}\nTypical law: {law}", err=as_json)
    click.echo(
        f"Atypical stretches: {len(passing):,}, with {share:.1%} of the samples", err=as_json
    )
    if share > 0.6:
        click.echo(
            "warning: most of the series is flagged, so the typical law does not fit it", err=True
        )
    rows = [_row(series, segment) for segment in shown]
    if as_json:
        output.print_json(rows)
    else:
        _print("", rows, err=False)
    title = "\nThe next best, which do not pass the level, and may well be chance:"
    _print(title, [_row(series, segment) for segment in others], as_json)
