from pathlib import Path

import click

from tnbench.cli import _options
from tnbench.core.errors import InputError

FIGURES = (".png", ".pdf", ".svg")


@click.command()
@_options.several_results
@_options.task_filter
@_options.dataset_filter
@_options.model_filter
@_options.data_format
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Draw them in a .png, .pdf or .svg file instead.",
)
def command(
    results: tuple[Path, ...],
    tasks: tuple[str, ...],
    datasets: tuple[str, ...],
    models: tuple[str, ...],
    output_format: str | None,
    out: Path | None,
) -> None:
    """Show each fold's training curve, for stored rows of neural models."""
    from tnbench.report import curves, predictions
    from tnbench.report.selection import Filters

    if out and (output_format or out.suffix.lower() not in FIGURES):
        raise InputError("--out draws a figure: give it a .png, .pdf or .svg file, and no --format")
    table = curves.curves(results, Filters(tasks, datasets, models))
    if out:
        curves.draw(table, out)
        click.echo(f"wrote {out}", err=True)
    else:
        click.echo(predictions.as_text(table, output_format or "csv"))
