from pathlib import Path

import click

from tnbench.cli import _options
from tnbench.errors import InputError


@click.command()
@_options.results
@_options.table_format
def command(results: Path, output_format: str) -> None:
    """Print the tables of all stored records."""
    from tnbench.records import Store
    from tnbench.report.render import render
    from tnbench.report.rows import in_order, rows_of

    rows = in_order(rows_of(Store(results).read().values()))
    if not rows:
        raise InputError(f"no records in {results}; `tnbench run` makes some")
    click.echo(render(rows, output_format))
