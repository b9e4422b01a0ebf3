"""`exponents check` and `exponents sample-size`."""

from typing import Any

import click
import numpy as np

from .. import simulation
from ..core.model import Model, point_of
from ..procedures import Test
from ..procedures.reject import Reject
from ..tables.columns import records
from ..tables.comparison import error_columns
from . import options, output, typed


def _one_point(setting: dict[str, Any]) -> Model:
    model = options.build_model(**setting)
    if model.shape != (1, 1):
        raise ValueError("this command takes one pair of laws and one M")
    return point_of(model, (0, 0))


@click.command()
@options.model_options
@options.test
@click.option("--predicted", type=typed.number, metavar="E", help="Check this, not the theorem.")
@options.seed
@options.workers
@options.as_json
def check(
    test: Test,
    predicted: float | None,
    seed: int,
    workers: int,
    as_json: bool,
    **setting: Any,
) -> int:
    """Check an exponent by simulating the test.

    The exit status is 1 if they disagree.

    Example: exponents check --mu 0.3,0.7 --pi 0.7,0.3 -M 5
    """
    result = simulation.cross_check(
        _one_point(setting), test=test, predicted=predicted, rng=seed, workers=workers
    )
    if as_json:
        names = "predicted", "fitted", "standard_error", "agrees", "power"
        points = records(error_columns(result.points))
        output.print_json({name: getattr(result, name) for name in names} | {"points": points})
    else:
        click.echo(str(result.points).replace("Error probability", result.counted))
        click.echo(result)
    return 0 if result.agrees else 1


def _command(arguments: dict[str, Any]) -> str:
    """The command line for these arguments of `detect`."""
    words = ["exponents detect FILE"]
    for name, value in arguments.items():
        name, value = ("reject", value.rate) if isinstance(value, Reject) else (name, value)
        words.append("-T" if name == "T" else f"--{name.replace('_', '-')}")
        if value is not True:
            words.append(
                ",".join(map(str, sorted(value) if isinstance(value, set) else np.ravel(value)))
            )
    return " ".join(words)


@click.command("sample-size")
@options.model_options
@options.test
@click.option("--error", type=typed.number, required=True, metavar="P", help="The error allowed.")
@click.option("--sequential", is_flag=True, help="The mean length of a test that stops early.")
@options.seed
@options.workers
@options.as_json
def sample_size(
    test: Test,
    error: float,
    sequential: bool,
    seed: int,
    workers: int,
    as_json: bool,
    **setting: Any,
) -> None:
    """The length that a target error probability needs.

    Example: exponents sample-size --mu 0.3,0.7 --pi 0.7,0.3 -M 10 --error 1e-6
    """
    model = _one_point(setting)
    if sequential:
        if test not in (None, "gl"):
            raise ValueError("--sequential has its own rule; drop --test and --reject")
        found = simulation.stopping_time(model, error, rng=seed, workers=workers)
        if as_json:
            names = "mean", "standard_error", "quantiles", "wrong", "trials"
            output.print_json({name: getattr(found, name) for name in names} | {"target": error})
        else:
            click.echo(f"{found}\nPlanned for: Monitor({model.M}, {len(model.pi)}, {error:g})")
        return
    result = simulation.sample_size(model, error, test=test, rng=seed, workers=workers)
    plan = {"target": error, "call": result.call, "command": _command(result.options)}
    if as_json:
        output.print_json(records(error_columns(result.error))[0] | plan)
    else:
        click.echo(f"{result}\n         or: {plan['command']}")
