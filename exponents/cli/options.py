"""The options that describe a model, which several commands share."""

from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any

import click
import numpy as np

from ..classical import quantise
from ..core.arrays import Floats
from ..core.chain import Chain
from ..core.labels import in_order, labels_of, places
from ..core.laws import as_law, is_distribution
from ..core.model import Model
from ..procedures import NAMED_TESTS
from ..procedures.reject import Reject
from ..reading.files import roles_in
from ..reading.source import Dialect, Source, read_source
from . import typed

Command = Callable[..., Any]

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON, and nothing else.")
seed = click.option("--seed", type=click.IntRange(0), default=0, help="The random seed [0].")
workers = click.option(
    "--workers", type=int, default=-1, metavar="N", help="Threads for simulations [every core]."
)
plot = click.option(
    "--plot", type=click.Path(dir_okay=False, path_type=Path), help="Draw it, as PNG, PDF or SVG."
)
reject = click.option(
    "--reject", type=typed.number, metavar="RATE",
    help="Let the GL test answer 'none', so that its other errors have this exponent, in nats.",
)  # fmt: skip
outlier_count = click.option(
    "-T",
    "T",
    type=typed.outlier_counts,
    default="1",
    metavar="N,…",
    help="The number of outliers, or the numbers that it may be [1].",
)
at_most = click.option("--at-most", is_flag=True, help="From 1 to T identical outliers.")
false_alarm = click.option(
    "--false-alarm", type=typed.level, metavar="LEVEL",
    help="Allow the answer 'none', at a level such as 0.01, or by the paper's rule: 'vanishing'.",
)  # fmt: skip


def _add(options: list[Callable[[Command], Command]], command: Command) -> Command:
    for option in reversed(options):
        command = option(command)
    return command


def dialect(command: Command) -> Command:
    """Add the options for reading a file, which reach the command as one `dialect`."""

    @wraps(command)
    def with_dialect(**given: Any) -> Any:
        said = {field.name: given.pop(field.name) for field in fields(Dialect)}
        return command(dialect=Dialect(**said), **given)

    return _add([
        click.option(
            "--delimiter", type=typed.delimiter, metavar="CHAR",
            help="What parts a file's cells, such as ';' or tab [detected].",
        ),
        click.option(
            "--decimal", type=click.Choice([".", ","]), help="Its decimal mark [detected]."
        ),
        click.option(
            "--header/--no-header", default=None, help="Whether it names its columns [detected]."
        ),
        click.option("--sheet", metavar="NAME", help="Of a workbook [the fullest visible one]."),
        click.option(
            "--skip", type=click.IntRange(0), default=0, metavar="N",
            help="Ignore its first N lines.",
        ),
        click.option(
            "--missing", multiple=True, metavar="MARK", help="A cell that is a gap, such as -9999."
        ),
        click.option("--transpose", is_flag=True, help="Take its columns for the rows."),
    ], with_dialect)  # fmt: skip


def table_options(command: Command) -> Command:
    return _add([
        click.option("--label", metavar="NAME", help="The column that names the rows."),
        click.option(
            "--columns", type=typed.names, metavar="A,B,…",
            help="The columns to use [every column of numbers but the labels].",
        ),
        dialect,
    ], command)  # fmt: skip


def test(command: Command) -> Command:
    """Add --test and --reject, which reach the command as one `test`."""

    @wraps(command)
    def with_test(test: str | None, reject: float | None, **others: Any) -> Any:
        if reject is not None and test not in (None, "gl"):
            raise ValueError("--reject is an option of the GL test; drop --test")
        return command(test=test if reject is None else Reject(reject), **others)

    names = click.Choice(sorted(NAMED_TESTS))
    purpose = "The test that names the outliers [gl]."
    return _add([click.option("--test", type=names, help=purpose), reject], with_test)


def laws(command: Command) -> Command:
    for name, whose in ("pi", "typical sequences"), ("mu", "outliers"):
        command = click.option(
            f"--{name}", type=typed.law, multiple=True, metavar="P,P,…",
            help=f"The law of the {whose}, such as 0.3,0.7 or 1/3,2/3 or norm(0,1); "
            "or a chain's rows, '0.9,0.1;0.2,0.8'.",
        )(command)  # fmt: skip
    return command


def model_options(command: Command) -> Command:
    """Add the options that `build_model` takes."""
    options: list[Callable[[Command], Command]] = [
        laws,
        click.option(
            "-K", "K", type=click.IntRange(2), help="The symbols for laws such as norm(0,1)."
        ),
        click.option(
            "--distinct", "--mu-file", "distinct", metavar="FILE",
            help="In place of --mu: a table whose rows are outlier laws, dealt out in turn.",
        ),
        dialect,
        click.option(
            "-M", "M", type=typed.sequence_counts, metavar="N,…",
            help="The number of sequences, such as 10, 3,10,1e6,inf or 3..1000.",
        ),
        outlier_count,
        at_most,
        click.option(
            "--known", type=click.Choice(["pi", "mu", "both"]),
            help="The laws that the test knows [neither].",
        ),
        false_alarm,
    ]  # fmt: skip
    return _add(options, command)


def _distinct_laws(source: Source, symbols: list[str] | None) -> list[Floats]:
    """A file's rows. Its columns are matched to `symbols` by name, if both have names."""
    roles = roles_in(source, None, None, is_series=False, whole=False)
    table = roles.table
    data = roles.data
    if symbols and table.has_header:
        data = [data[place] for place in places(source.path, roles.names, symbols, "symbols")]
    x = table.matrix(data)
    table.require((x >= 0) & (x <= 1), data, "a probability")
    click.echo(roles.usage, err=True)
    wrong = np.abs(x.sum(1) - 1).argmax()
    as_law(f"{source.path}, {table.place(wrong)}", x[wrong])
    return list(x)


def build_model(
    mu: tuple[typed.Law, ...],
    pi: tuple[typed.Law, ...],
    distinct: str | None,
    dialect: Dialect,
    M: list[float] | None,
    K: int | None,
    **setting: Any,
) -> Model:
    """A model of shape (pairs, values of M)."""
    if not pi or bool(mu) == (distinct is not None):
        raise ValueError("give the typical law with --pi, and either --mu or --distinct FILE")
    if len({len(mu), len(pi)} - {0, 1}) > 1:
        raise ValueError(
            f"there are {len(mu)} --mu and {len(pi)} --pi; give as many of each, or one of either"
        )
    if any(isinstance(law, Chain) for law in mu + pi):
        if len(mu + pi) != 2 or K or distinct or M is None:
            raise ValueError("for chains give one --mu, one --pi and -M, without -K or --distinct")
        return Model(mu[0], pi[0], [M], **setting)
    if K or any(map(is_distribution, mu + pi)):
        if not (K and mu and all(map(is_distribution, mu + pi))):
            raise ValueError("-K goes with laws such as norm(0,1), for both --mu and --pi")
        pairs = [
            quantise(mu[i % len(mu)], pi[i % len(pi)], K) for i in range(max(len(mu), len(pi)))
        ]
        mu = tuple(pair.mu for pair in pairs)
        pi = tuple(pair.pi for pair in pairs)
    if len({len(law) for law in mu + pi}) > 1:
        sizes = ", ".join(str(len(law)) for law in mu + pi)
        raise ValueError(f"the laws have {sizes} symbols; list the same symbols in each")
    symbols = next(filter(None, map(labels_of, pi + mu)), None)

    def checked(name: str, laws: tuple[typed.Law, ...]) -> Floats:
        return np.array([as_law(name, in_order(name, law, symbols)) for law in laws])[:, None]

    typical = checked("pi", pi)
    if distinct is not None:
        rows = _distinct_laws(read_source(distinct, dialect), symbols)
        return Model(rows, typical, M or len(rows), distinct=True, **setting)
    if M is None:
        raise ValueError("give the number of sequences with -M, as in -M 3,10,100")
    return Model(checked("mu", mu), typical, M, **setting)
