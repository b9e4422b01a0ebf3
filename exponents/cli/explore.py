"""`exponents explore`."""

import os
import runpy
import sys
from importlib.util import find_spec
from pathlib import Path

import click


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), help="The port [a free one].")
@click.option("--no-browser", is_flag=True, help="Print the address, and open nothing.")
def explore(port: int | None, no_browser: bool) -> None:
    """Short illustrated lessons, with sliders.

    The app listens on this machine only. Ctrl-C stops it.
    """
    if find_spec("marimo") is None:
        raise ValueError('the explorer needs marimo; in the clone, run: pip install ".[explore]"')
    app = Path(__file__).parent.parent / "explorer" / "app.py"
    sys.argv = ["marimo", "--yes", "run", str(app), "--host", "127.0.0.1"]
    sys.argv += ["--port", str(port)] * (port is not None) + ["--headless"] * no_browser
    os.environ["MARIMO_SERVER_SKIP_UPDATE_CHECK"] = "1"
    runpy.run_module("marimo", run_name="__main__")
