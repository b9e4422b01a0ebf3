"""`exponents compare`."""

from pathlib import Path
from typing import Any

import click
import numpy as np

from ..core.exponent import Exponent
from ..core.model import ChainModel, Model
from ..core.probability import describe
from ..procedures import NAMED_TESTS
from ..simulation import error_probability
from ..tables import comparison
from ..tables.columns import Columns, csv_text, records, rows_where, stack
from ..theorems import Solver, reject_exponent, sequential_exponent
from . import options, output, typed


def _print_tables(table: Columns, gl: Exponent, unit: str, others: list[str]) -> None:
    click.echo(f"{gl.name}, beside the optimal exponent and the lower bound, in {unit}")
    if searched := (["gl"] if gl.solver == "search" else others):
        click.echo(f"Upper bounds found by search, which are not certified: {', '.join(searched)}")
    for rows in rows_where(table, "pair"):
        click.echo(f"\nmu = {rows['mu'][0]}, pi = {rows['pi'][0]}, T = {rows['T'][0]}")
        bracket = (
            [] if rows["certified"].all() or gl.solver == "search" else ["gl_lower", "gl_upper"]
        )
        names = ["M", "optimal", "gl", "bound", *bracket, "certified", *others]
        shown = {name: rows[name] for name in (*names, "reject", "sequential") if name in rows}
        for test in ["", *others] if "n" in rows else ():
            parts = (rows[_key(test, part)] for part in ("log_error", "relative_error", "method"))
            heading = f"{test or 'gl'} error" if others else "error probability"
            shown |= {"n": rows["n"], heading: np.array(list(map(describe, *parts)))}
        output.print_table(shown)
        if len(rows["M"]) == 1:
            whose = " for the GL test" * bool(others)
            click.echo(f"\nThe most likely way to err{whose}:\n{gl.minimiser[rows['pair'][0], 0]}")


def _laws(model: Model) -> tuple[list[Any], list[Any]]:
    """Those of each pair, in full."""
    if isinstance(model, ChainModel):
        return [model.mu.transitions.tolist()], [model.pi.transitions.tolist()]
    pairs = model.shape[0], 1, model.pi.shape[-1]
    pi = np.broadcast_to(model.pi, pairs)[:, 0].tolist()
    mu = [None] * len(pi) if model.distinct else np.broadcast_to(model.mu, pairs)[:, 0].tolist()
    return mu, pi


def _key(test: str, name: str) -> str:
    return f"{test}_{name}" if test and name != "n" else name


@click.command()
@options.model_options
@click.option(
    "--test", "tests", type=typed.names, metavar="NAME,…",
    help=f"Add these tests, from {', '.join(sorted(NAMED_TESTS))}.",
)  # fmt: skip
@click.option(
    "--reject", type=typed.number, metavar="RATE",
    help="Add the exponent of a false 'none', when other errors have this one, in nats.",
)  # fmt: skip
@click.option("--sequential", is_flag=True, help="Add the exponent of a test that stops early.")
@click.option(
    "-n", "n", type=typed.wholes, metavar="N,…", help="Add error probabilities at these n."
)
@options.seed
@options.workers
@click.option("--solver", type=click.Choice(["auto", "cvxpy"]), default="auto")
@click.option("--bits", is_flag=True, help="Give exponents in bits, not nats.")
@options.as_json
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV, and nothing else.")
@options.plot
def compare(
    tests: list[str] | None,
    reject: float | None,
    sequential: bool,
    n: list[int] | None,
    seed: int,
    workers: int,
    solver: Solver,
    bits: bool,
    as_json: bool,
    as_csv: bool,
    plot: Path | None,
    **setting: Any,
) -> None:
    """The exponents side by side.

    Repeat --mu and --pi for several pairs; each is taken at every M.

    Example: exponents compare --mu 0.3,0.7 --pi 0.7,0.3 -M 3,10,100
    """
    if as_json and as_csv:
        raise ValueError("give --json or --csv, not both")
    model = options.build_model(**setting)
    table, gl = comparison.compare(model, solver=solver, bits=bits)
    others = comparison.by_name([test for test in tests or () if test != "gl"])
    table |= comparison.exponent_columns(model, others, bits)
    more = {"reject": reject_exponent(model, reject)} if reject is not None else {}
    more |= {"sequential": sequential_exponent(model)} if sequential else {}
    table |= {name: np.ravel(e.bits if bits else e.value) for name, e in more.items()}
    if n is not None:
        table = stack([table] * len(n))
        lengths = np.reshape(n, (-1, 1, 1))
        for test in "", *others:
            errors = error_probability(model, lengths, test=test or None, rng=seed, workers=workers)
            table |= {_key(test, k): v for k, v in comparison.error_columns(errors).items()}
    if plot:
        from ..plots.against_m import draw_comparison

        drawn = comparison.by_name(tests)
        output.plot_to(plot, lambda ax: draw_comparison(ax, table, bits, drawn))
    unit = "bits" if bits else "nats"
    if as_json:
        mu, pi = _laws(model)
        output.print_json([
            row | {"mu": mu[row["pair"]], "pi": pi[row["pair"]], "unit": unit}
            for row in records(table)
        ])  # fmt: skip
    elif as_csv:
        click.echo(csv_text(table), nl=False)
    else:
        _print_tables(table, gl, unit, list(others))
