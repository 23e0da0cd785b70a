from pathlib import Path

import click

from tnbench.cli import _options
from tnbench.core.errors import InputError


@click.command()
@click.option("-t", "--task", required=True, metavar="TASK", help="The row's task.")
@click.option("-d", "--dataset", required=True, metavar="DATASET", help="The row's data set.")
@click.option("-m", "--model", required=True, metavar="MODEL", help="The row's model.")
@_options.several_results
@_options.data_format
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Write a .parquet, .csv or .json file instead.",
)
def command(
    task: str,
    dataset: str,
    model: str,
    results: tuple[Path, ...],
    output_format: str | None,
    out: Path | None,
) -> None:
    """Show a stored row's answer for each test item, under your own node names."""
    from tnbench.report import predictions

    if out and out.suffix.lower() not in ([f".{output_format}"] if output_format else predictions.SUFFIXES):
        raise InputError(
            f"{out} must end with {f'.{output_format}' if output_format else '.parquet, .csv or .json'}"
        )
    table = predictions.predictions(results, task, dataset, model)
    if out:
        predictions.write(table, out)
        click.echo(f"wrote {len(table):,} items to {out}", err=True)
    else:
        click.echo(predictions.as_text(table, output_format or "csv"))
