"""`exponents figures`."""

from pathlib import Path

import click

from ..core.progress import ticking, with_progress
from ..tables.columns import csv_text
from . import output


@click.command()
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), default="figures",
    help="The folder to write to [figures].",
)  # fmt: skip
@click.option("--only", multiple=True, metavar="NAME", help="Make just this figure.")
@click.option("--format", "suffix", type=click.Choice(["png", "pdf", "svg"]), default="png")
@click.option("--bits", is_flag=True, help="Give exponents in bits, not nats.")
def figures(out: Path, only: tuple[str, ...], suffix: str, bits: bool) -> None:
    """Draw every figure, with its numbers as CSV beside it."""
    from ..gallery import GALLERY

    for name in only:
        if name not in GALLERY:
            raise ValueError(f"there is no figure {name!r}; choose from {', '.join(GALLERY)}")
    out.mkdir(parents=True, exist_ok=True)
    names = only or list(GALLERY)
    for name in with_progress(names, "figures"):
        with ticking("Drawing"):
            table, figure = GALLERY[name].make(bits)
            output.save_figure(figure, out / f"{name}.{suffix}")
        output.write_whole(out / f"{name}.csv", csv_text(table).encode())
    click.echo("\n".join(str(out / f"{name}.{suffix}") for name in names))
