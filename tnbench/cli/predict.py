from pathlib import Path
from typing import Any

import click

from tnbench.cli import _fits, _options
from tnbench.cli._own_files import file_options


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("-d", "--dataset", metavar="DATASET|FILE", help="The newer data.  [default: that of the fit]")
@_fits.out
@click.option("-m", "--model", metavar="FILE.py:Class", help="The fit's model, if it is not installed.")
@click.option("--refit", is_flag=True, help="Fit the model again, with the same parameters.")
@_options.device
@file_options
def command(
    folder: Path, dataset: str | None, out: Path, model: str | None, refit: bool, device: str, **files: Any
) -> None:
    """Apply the model that `tnbench fit` saved in FOLDER to newer data.

    A file is read as the first one was, and its nodes are matched by name. The tables are those that `fit` writes.
    """
    from tnbench.api import predicted

    _fits.write(
        lambda: predicted(folder, dataset, out, model, refit, device, files), model or str(folder), out
    )
