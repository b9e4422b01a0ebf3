"""Fixtures for the tests, and for the examples in the docstrings and the docs."""

import gc
import os
import shlex
from typing import NamedTuple

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the workers already fill the cores

import matplotlib
import pytest
from matplotlib import pyplot

from exponents.cli import main

matplotlib.use("Agg")
gc.set_threshold(200_000)  # Numba makes millions of objects, and compiles a quarter faster so


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


class Run(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run a command line in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        with pytest.raises(SystemExit) as stop:
            main(shlex.split(line))
        return Run(stop.value.code, *capsys.readouterr())

    return run
