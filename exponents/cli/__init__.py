"""The command line: arguments, files and printing, but no mathematics."""

import atexit
import gc
import io
import sys
import warnings
from typing import NoReturn

import click

from .compare import compare
from .detect import detect
from .explore import explore
from .figures import figures
from .scan import scan
from .simulate import check, sample_size


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="exponents")
def cli() -> None:
    """Error exponents for universal outlier hypothesis testing."""


for _command in compare, figures, check, sample_size, detect, scan, explore:
    cli.add_command(_command)


def _fail(message: str, status: int = 2) -> NoReturn:
    click.echo(f"exponents: {' '.join(message.split())}", err=True)
    sys.exit(status)


def main(arguments: list[str] | None = None) -> NoReturn:
    """Run a command. Bad input gives one line on standard error, and exit status 2."""
    # Importing and compiling make millions of lasting objects, and looking them over for garbage
    # would take a fifth of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a Windows pipe lacks many characters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings(action="default", category=UserWarning):
            warnings.showwarning = lambda text, *_: click.echo(f"warning: {text}", err=True)
            sys.exit(cli.main(arguments, "exponents", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        sys.exit(0)
    except click.ClickException as error:
        _fail(error.format_message())
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except ValueError as error:
        _fail(str(error))
    except click.Abort:
        _fail("interrupted", 130)
