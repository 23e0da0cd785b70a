from pathlib import Path
from typing import Any

import click

from tnbench.cli import _fits, _options
from tnbench.cli._own_files import file_options, read_files


@click.command()
@click.option("-m", "--model", required=True, metavar="MODEL", help="A name or FILE.py:Class.")
@click.option("-d", "--dataset", required=True, metavar="DATASET|FILE", help="A name or an edge list.")
@click.option("-t", "--task", metavar="TASK", help="[default: the model's only one]")
@_fits.out
@_options.seed
@_options.device
@file_options
def command(
    model: str, dataset: str, task: str | None, out: Path, seed: int, device: str, **files: Any
) -> None:
    """Fit one model on all the data, and write what it learned.

    That is predicted labels, the likeliest next links, fitted weights or memberships, as CSV files under your
    own node names, with figures. The model is saved too, for `tnbench predict`.
    An earlier fit in the folder is replaced.
    """
    from tnbench.data.loading import load_data
    from tnbench.fitting.fit import fit
    from tnbench.registry.components import choose
    from tnbench.runner.execute import Settings

    Settings(device=device)  # refuses a device that is not there
    chosen = choose("models", model), choose("tasks", task) if task else None
    [data] = read_files([dataset], files)
    loaded = load_data(data) if isinstance(data, str) else data
    _fits.write(lambda: fit(chosen[0], loaded, chosen[1], seed, device), model, out)
