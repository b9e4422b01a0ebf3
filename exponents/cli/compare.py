"""`exponents compare`."""

from pathlib import Path
from typing import Any

import click
import numpy as np

from ..core.exponent import Exponent
from ..simulation import error_probability
from ..simulation.error_probability import describe
from ..tables import comparison
from ..tables.comparison import Columns
from ..theorems import Solver
from . import options, output, typed


def _print_tables(table: Columns, gl: Exponent, unit: str) -> None:
    click.echo(f"{gl.name}, beside the optimal exponent and the lower bound, in {unit}")
    for rows in comparison.rows_where(table, "pair"):
        click.echo(f"\nmu = {rows['mu'][0]}, pi = {rows['pi'][0]}, T = {rows['T'][0]}")
        bracket = [] if rows["certified"].all() else ["gl_lower", "gl_upper"]
        names = ["M", "optimal", "gl", "bound", *bracket, "certified"]
        shown = {name: rows[name] for name in names}
        if "n" in rows:
            texts = map(describe, rows["log_error"], rows["relative_error"], rows["method"])
            shown |= {"n": rows["n"], "error probability": np.array(list(texts))}
        output.print_table(shown)
        if len(rows["M"]) == 1:
            click.echo(f"\nThe most likely way to err:\n{gl.minimiser[rows['pair'][0], 0]}")


@click.command()
@options.model_options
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
    if n is not None:
        errors = error_probability(model, np.reshape(n, (-1, 1, 1)), rng=seed, workers=workers)
        table = comparison.stack([table] * len(n)) | comparison.error_columns(errors)
    if plot:
        from ..plots.against_m import draw_comparison

        output.plot_to(plot, lambda ax: draw_comparison(ax, table, bits))
    unit = "bits" if bits else "nats"
    if as_json:
        mu, pi = setting["mu"] or [None], setting["pi"]
        output.print_json([
            row | {"mu": mu[row["pair"] % len(mu)], "pi": pi[row["pair"] % len(pi)], "unit": unit}
            for row in output.records(table)
        ])  # fmt: skip
    elif as_csv:
        click.echo(output.csv_text(table), nl=False)
    else:
        _print_tables(table, gl, unit)
