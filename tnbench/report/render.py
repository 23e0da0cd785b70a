"""Rows as text."""

import json
from collections.abc import Sequence

from tabulate import tabulate

from tnbench.report.rows import Row, tables_of
from tnbench.scores import Metric
from tnbench.specs import Reported


def render(rows: Sequence[Row], output_format: str, reported: Sequence[Reported] = ()) -> str:
    tables = tables_of(rows)
    if output_format == "json":
        return json.dumps([_as_json(row) for table in tables for row in table], indent=2)
    return "\n\n".join(
        _as_text(table, "pipe" if output_format == "markdown" else "simple") for table in tables
    )


def _metrics(row: Row) -> tuple[Metric, ...]:
    return row.records[0].design.metrics if row.records else ()


def _as_json(row: Row) -> dict[str, object]:
    return {
        **vars(row.names),
        "tune": row.tune,
        "status": row.status,
        "folds": len(row.finished),
        "seconds": row.seconds,
        "metrics": {metric.name: row.summary(metric.name) for metric in _metrics(row) if row.finished},
    }


def _cell(row: Row, metric: Metric) -> str:
    summary = row.summary(metric.name)
    if summary["mean"] is None:
        return "-"
    scale, digits = (100, 1) if metric.percent else (1, 3)
    return f"{scale * summary['mean']:.{digits}f} ± {scale * (summary['std'] or 0):.{digits}f}"


def _as_text(table: list[Row], style: str) -> str:
    metrics = _metrics(table[0])
    body = [
        [r.names.model, *(_cell(r, m) for m in metrics), len(r.finished), f"{r.seconds or 0:.2f}", r.reason]
        for r in table
    ]
    headers = ["model", *(metric.name for metric in metrics), "folds", "s/fold", ""]
    return f"{table[0].names.task} on {table[0].names.dataset}\n\n{tabulate(body, headers, style)}"
