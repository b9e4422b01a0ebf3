"""The options that describe a model, which several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import numpy as np

from ..core.laws import as_law
from ..core.model import Model
from ..procedures import NAMED_TESTS
from . import typed
from .layout import read_text

Command = Callable[..., Any]

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON, and nothing else.")
seed = click.option("--seed", type=click.IntRange(0), default=0, help="The random seed [0].")
workers = click.option(
    "--workers", type=int, default=-1, metavar="N", help="Threads for simulations [every core]."
)
plot = click.option(
    "--plot", type=click.Path(dir_okay=False, path_type=Path), help="Draw it, as PNG, PDF or SVG."
)
label = click.option("--label", metavar="NAME", help="The column that names the rows.")
columns = click.option(
    "--columns", type=typed.names, metavar="A,B,…",
    help="The columns to use [every column of numbers but the labels].",
)  # fmt: skip
test = click.option(
    "--test", type=click.Choice(sorted(NAMED_TESTS)), help="The test that names the outliers [gl]."
)
outlier_count = click.option(
    "-T", "T", type=typed.whole, default="1", metavar="N", help="The number of outliers [1]."
)
at_most = click.option("--at-most", is_flag=True, help="From 1 to T identical outliers.")
false_alarm = click.option(
    "--false-alarm", type=typed.level, metavar="LEVEL",
    help="Allow the answer 'none', at a level such as 0.01, or by the paper's rule: 'vanishing'.",
)  # fmt: skip


def laws(command: Command) -> Command:
    for name, whose in ("pi", "typical sequences"), ("mu", "outliers"):
        command = click.option(
            f"--{name}", type=typed.probabilities, multiple=True, metavar="P,P,…",
            help=f"The law of the {whose}, such as 0.3,0.7 or 1/3,2/3.",
        )(command)  # fmt: skip
    return command


def model_options(command: Command) -> Command:
    """Add the options that `build_model` takes."""
    options: list[Callable[[Command], Command]] = [
        laws,
        click.option(
            "--distinct", "--mu-file", "distinct", metavar="FILE",
            help="In place of --mu: a table whose M rows are each sequence's own outlier law.",
        ),
        click.option(
            "-M", "M", type=typed.wholes, metavar="N,…",
            help="The number of sequences, such as 10, 3,10,1e6 or 3..1000.",
        ),
        outlier_count,
        at_most,
        click.option(
            "--known", type=click.Choice(["pi", "mu", "both"]),
            help="The laws that the test knows [neither].",
        ),
        false_alarm,
    ]  # fmt: skip
    for option in reversed(options):
        command = option(command)
    return command


def build_model(
    mu: tuple[list[float], ...],
    pi: tuple[list[float], ...],
    distinct: str | None,
    M: list[int] | None,
    **setting: Any,
) -> Model:
    """A model of shape (pairs, values of M)."""
    if not pi or bool(mu) == (distinct is not None):
        raise ValueError("give the typical law with --pi, and either --mu or --distinct FILE")
    if len({len(law) for law in mu + pi}) > 1:
        sizes = ", ".join(str(len(law)) for law in mu + pi)
        raise ValueError(f"the laws have {sizes} symbols; list the same symbols in each")
    typical = np.array([as_law("pi", law) for law in pi])[:, None]
    if distinct is not None:
        from .tables import parse_table

        table = parse_table(distinct, read_text(distinct))
        lines = zip(table.cells.index, table.numbers(), strict=True)
        rows = [as_law(f"{distinct}, line {line}", row) for line, row in lines]
        click.echo(f"Read {table.summary()}", err=True)
        return Model(rows, typical, M or len(rows), distinct=True, **setting)
    if M is None:
        raise ValueError("give the number of sequences with -M, as in -M 3,10,100")
    if len({len(mu), len(pi)} - {1}) > 1:
        raise ValueError(
            f"there are {len(mu)} --mu and {len(pi)} --pi; give as many of each, or one of either"
        )
    return Model(np.array([as_law("mu", law) for law in mu])[:, None], typical, M, **setting)
