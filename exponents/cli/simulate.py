"""`exponents check` and `exponents sample-size`."""

from typing import Any

import click

from .. import simulation
from ..core.model import Model, point_of
from ..tables.comparison import error_columns
from . import options, output, typed


def _one_point(setting: dict[str, Any]) -> Model:
    model = options.build_model(**setting)
    if model.shape != (1, 1):
        raise ValueError("this command takes one pair of laws and one M")
    return point_of(model, (0, 0))


@click.command()
@options.model_options
@click.option("--predicted", type=typed.number, metavar="E", help="Check this, not the theorem.")
@options.seed
@options.workers
@options.as_json
def check(predicted: float | None, seed: int, workers: int, as_json: bool, **setting: Any) -> int:
    """Check an exponent by simulating the test.

    The exit status is 1 if they disagree.

    Example: exponents check --mu 0.3,0.7 --pi 0.7,0.3 -M 5
    """
    result = simulation.cross_check(
        _one_point(setting), predicted=predicted, rng=seed, workers=workers
    )
    if as_json:
        names = "predicted", "fitted", "standard_error", "agrees", "power"
        points = output.records(error_columns(result.points))
        output.print_json({name: getattr(result, name) for name in names} | {"points": points})
    else:
        click.echo(f"{result.points}\n{result}")
    return 0 if result.agrees else 1


@click.command("sample-size")
@options.model_options
@click.option("--error", type=typed.number, required=True, metavar="P", help="The error allowed.")
@options.seed
@options.workers
@options.as_json
def sample_size(error: float, seed: int, workers: int, as_json: bool, **setting: Any) -> None:
    """The length that a target error probability needs.

    Example: exponents sample-size --mu 0.3,0.7 --pi 0.7,0.3 -M 10 --error 1e-6
    """
    result = simulation.sample_size(_one_point(setting), error, rng=seed, workers=workers)
    if as_json:
        output.print_json(output.records(error_columns(result.error))[0] | {"target": error})
    else:
        click.echo(result)
