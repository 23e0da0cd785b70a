"""What `fit` and `predict` share: running a model in this process, and writing its folder."""

import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tnbench.core.errors import InputError

if TYPE_CHECKING:
    from tnbench.fitting.fitted import Fitted


def _usable(_context: click.Context, _option: click.Parameter, folder: Path) -> Path:
    """A folder that cannot be used is refused before any reading or training."""
    from tnbench.fitting.folder import earlier_files

    earlier_files(folder)
    return folder


out = click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    callback=_usable,
    help="The folder to write to.",
)


def write(make: Callable[[], "Fitted"], model: str, folder: Path) -> None:
    from tnbench.registry.libraries import own_place

    try:
        with redirect_stdout(sys.stderr):
            fitted = make()
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        click.echo(f"failed: {model}: {type(error).__name__}: {error}{own_place(error)}", err=True)
        sys.exit(1)
    for path in fitted.write(folder):
        click.echo(path)
    for note in fitted.notes:
        click.echo(f"note: {note}", err=True)
