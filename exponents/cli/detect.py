"""`exponents detect`."""

from typing import Any

import click
import numpy as np

from .. import detection
from ..core.progress import ticking
from ..detection.detect import cells_for
from ..reading.counts import Entries, as_counts
from ..reading.files import counts_in, sequences_in
from ..reading.source import Dialect, read_source
from . import options, output, typed

_MOST_SHOWN = 10


@click.command()
@click.argument("file")
@options.table_options
@click.option(
    "--symbols", type=click.Choice(["characters", "words"]),
    help="Read each line as a sequence of these [characters, unless the file is a table].",
)  # fmt: skip
@click.option(
    "--entries", type=click.Choice(["counts", "samples"]),
    help="What a table's numbers are, where they could be either.",
)  # fmt: skip
@click.option("-K", "K", type=click.IntRange(2), help="Cells for real-valued samples [n^(1/3)].")
@click.option("--order", type=click.IntRange(0, 1), default=0, help="1 compares transitions [0].")
@options.test
@options.outlier_count
@options.at_most
@options.false_alarm
@click.option("--mu", type=typed.law, metavar="P,P,…", help="The outlier law, if known.")
@click.option("--pi", type=typed.law, metavar="P,P,…", help="The typical law, if known.")
@click.option("--dispersion", type=typed.number, metavar="X", help="1 for i.i.d. data [estimated].")
@options.seed
@options.as_json
def detect(
    file: str, label: str | None, columns: list[str] | None, dialect: Dialect,
    symbols: str | None, entries: Entries, K: int | None, seed: int,
    order: int, as_json: bool, **setting: Any,
) -> None:  # fmt: skip
    """Find the outlying rows of a table, lines of a text, or records of a FASTA file.

    Rows and lines are counted from 0, without the empty ones. FILE may be - for standard input.
    """
    with ticking("Testing"):
        source = read_source(file, dialect)
        if order:
            sequences = sequences_in(source, label, columns, symbols)
            result = detection.detect(sequences, order=order, K=K, rng=seed, **setting)
            lengths = np.array(list(map(len, sequences.rows)))
            alphabet = None
        else:
            cells, setting["mu"], setting["pi"] = cells_for(K, setting["mu"], setting["pi"])
            read = as_counts(counts_in(source, label, columns, symbols, entries, cells))
            result = detection.detect(read, rng=seed, **setting)
            lengths = read.counts @ np.ones(read.counts.shape[1], np.int64)
            alphabet = read.symbols
    labels = result.row_labels
    outliers = result.outliers if labels is None else result.labels
    if as_json:
        click.echo(result.usage, err=True)
        output.print_json({
            "outliers": outliers, "rows": result.outliers, "p_value": result.p_value,
            "p_value_iid": result.p_value_iid,
            "dispersion": result.dispersion, "exhaustive": result.exhaustive,
            "symbols": alphabet, "scores": result.scores.tolist(),
        })  # fmt: skip
        return
    click.echo(f"{result}\n")
    top = np.argsort(-result.scores, kind="stable")[:_MOST_SHOWN]
    named = {} if labels is None else {"label": np.array([str(labels[row]) for row in top])}
    output.print_table({"row": top, **named, "samples": lengths[top], "score": result.scores[top]})
