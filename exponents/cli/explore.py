"""`exponents explore`."""

import logging
import socket
import sys
import webbrowser
from importlib.util import find_spec

import click

_USUAL_PORT = 2718


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), help="The port [2718, or a free one].")
@click.option("--no-browser", is_flag=True, help="Print the address, and open nothing.")
def explore(port: int | None, no_browser: bool) -> None:
    """Short illustrated lessons, with sliders.

    The server listens on this machine only. Ctrl-C stops it.
    """
    if not (find_spec("flask") and find_spec("latex2mathml")):
        raise ValueError(
            'the explorer needs its extra; in the clone, run: pip install ".[explore]"'
        )
    from werkzeug.serving import make_server

    from ..explorer.server import app

    try:
        listener = socket.create_server(("127.0.0.1", port or _USUAL_PORT))
    except OSError:
        if port:
            raise ValueError(f"port {port} is taken or not allowed; give another --port") from None
        listener = socket.create_server(("127.0.0.1", 0))
    host, chosen_port = listener.getsockname()
    address = f"http://{host}:{chosen_port}/"
    click.echo(f"The lessons are at {address} until you press Ctrl-C.")
    if not no_browser:
        webbrowser.open(address)
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    sys.setswitchinterval(1e-4)  # so that a slow page's thread does not hold up the next page's
    make_server(host, chosen_port, app, threaded=True, fd=listener.fileno()).serve_forever()
