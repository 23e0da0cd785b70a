"""Options that several commands share."""

from pathlib import Path

import click

table_format = click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "markdown", "latex", "csv", "json"]),
    default="table",
    show_default=True,
    help="How to print the results.",
)
listing_format = click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "markdown", "json"]),
    default="table",
    show_default=True,
    help="How to print the answer.",
)
results = click.option(
    "--results",
    type=click.Path(file_okay=False, path_type=Path),
    default="results",
    show_default=True,
    help="The folder of records.",
)
seed = click.option(
    "--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True, help="Seeds splits and models."
)
device = click.option(
    "--device",
    default="auto",
    show_default=True,
    help="Where neural models train: auto, cpu, cuda or cuda:N.",
)
jobs = click.option("--jobs", type=click.IntRange(1), help="Workers on this machine.  [default: one a core]")
