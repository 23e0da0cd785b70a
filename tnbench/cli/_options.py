"""Options that several commands share."""

from pathlib import Path

import click


def _shard(context: click.Context, option: click.Parameter, text: str) -> tuple[int, int]:
    index, _, count = text.partition("/")
    if not (index.isdecimal() and count.isdecimal() and 1 <= int(index) <= int(count)):
        raise click.BadParameter("expected I/N with I from 1 to N, such as 2/8")
    return int(index), int(count)


shard = click.option(
    "--shard", default="1/1", metavar="I/N", callback=_shard, help="Do only the I-th of N shares of the work."
)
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
data_format = click.option(
    "--format", "output_format", type=click.Choice(["csv", "json"]), help="How to print them.  [default: csv]"
)
results = click.option(
    "--results",
    type=click.Path(file_okay=False, path_type=Path),
    default="results",
    show_default=True,
    help="The folder of records.",
)
several_results = click.option(
    "--results",
    type=click.Path(file_okay=False, path_type=Path),
    multiple=True,
    default=["results"],
    show_default=True,
    help="A folder of records. It may repeat.",
)
task_filter = click.option(
    "-t", "--task", "tasks", multiple=True, metavar="TASK", help="Only this task's rows."
)
dataset_filter = click.option(
    "-d", "--dataset", "datasets", multiple=True, metavar="DATASET", help="Only this data set's rows."
)
model_filter = click.option(
    "-m", "--model", "models", multiple=True, metavar="MODEL", help="Only this model's rows."
)
metric = click.option(
    "--metric", metavar="NAME", help="The metric to compare by.  [default: the task's first]"
)
layout = click.option(
    "--layout",
    type=click.Choice(["tables", "matrix"]),
    default="tables",
    show_default=True,
    help="A table for each data set, or models by data sets for one metric.",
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
jobs = click.option(
    "--jobs",
    type=click.IntRange(1),
    help="Workers on this machine.  [default: one a core; three a GPU for neural models]",
)
