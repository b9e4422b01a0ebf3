"""Tables, JSON and CSV, and files that appear whole or not at all."""

import json
import math
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..core.progress import ticking
from ..tables.columns import Columns, cell_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def _strict(value: Any) -> Any:
    """JSON has no NaN and no infinity: they become null and the string "Infinity"."""
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else json.dumps(value)
    return value


def print_json(value: Any) -> None:
    click.echo(json.dumps(_strict(value), allow_nan=False, default=str))


@ticking("Drawing")
def plot_to(path: Path, draw: "Callable[[Axes], object]", width: float = 6.4) -> None:
    from ..plots.style import new_figure

    figure = new_figure(width)
    draw(figure.subplots())
    save_figure(figure, path)


def print_table(table: Columns, err: bool = False) -> None:
    cells = [
        [name, *(cell_text(v, 6, "-") for v in column.tolist())] for name, column in table.items()
    ]
    widths = [max(map(len, column)) for column in cells]
    rows = zip(*cells, strict=True)
    click.echo("\n".join("  ".join(map(str.rjust, row, widths)) for row in rows), err=err)


def write_whole(path: Path, data: bytes) -> None:
    """Write a file whole or not at all. A link, a pipe and a file's mode all stay as they are."""
    if not path.parent.is_dir():
        raise ValueError(f"cannot write {path}: there is no folder {path.parent}")
    if path.exists() and not path.is_file():
        path.write_bytes(data)
        return
    path = path.resolve()
    scratch = path.with_name(f".{os.getpid()}.partial")
    try:
        scratch.touch()
        if path.exists():
            shutil.copymode(path, scratch)
        scratch.write_bytes(data)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def save_figure(figure: "Figure", path: Path) -> None:
    from ..plots.style import picture

    write_whole(path, picture(figure, path.suffix[1:].lower() or "png"))
