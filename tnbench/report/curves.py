"""The training curves that stored rows keep."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from tnbench.core import files
from tnbench.core.errors import InputError
from tnbench.report.selection import Filters, stored_rows

ROW = ["task", "dataset", "model", "tune"]
PLACE = [*ROW, "seed", "fold", "epoch", "best"]
MOST_ROWS = 12
"""In one figure."""


def curves(folders: Sequence[Path], filters: Filters) -> pd.DataFrame:
    """A line for each stored epoch of each fold. ``best`` marks the epoch whose weights were kept."""
    frames = []
    for row in filters.apply(stored_rows(*folders)):
        for record in row.finished:
            fit = record.provenance.get("fit") or {}
            if isinstance(curve := fit.get("curve"), dict) and "epoch" in curve:
                frame = pd.DataFrame({name: pd.Series(values) for name, values in curve.items()})
                names = {part: getattr(row.shown, part) for part in ROW[:3]} | {"tune": row.tune}
                best = frame["epoch"] == fit.get("best_epoch")
                frames.append(frame.assign(**names, seed=record.identity.seed, fold=record.fold, best=best))
    if not frames:
        raise InputError("none of these rows has a training curve; the neural models keep one")
    table = pd.concat(frames, ignore_index=True)
    return table[[*PLACE, *table.columns.drop(PLACE)]]


def draw(table: pd.DataFrame, path: Path) -> None:
    """A panel for each row and column, with a line for each fold and a dot on its best epoch."""
    from tnbench.plotting.canvas import BLUE, ORANGE, as_bytes, grid, short, styled

    rows = list(table.groupby(ROW, sort=False))
    if len(rows) > MOST_ROWS:
        raise InputError(f"a figure holds {MOST_ROWS} rows, and {len(rows)} match; choose with -t, -d or -m")
    panels = [(row, name) for _, row in rows for name in row.dropna(axis=1, how="all").columns.drop(PLACE)]
    with styled():
        figure, everywhere = grid(len(panels), 2, (4.6, 2.6), "Training curves")
        for axes, (row, name) in zip(everywhere, panels, strict=True):
            for _, fold in row.groupby(["seed", "fold"]):
                axes.plot(fold["epoch"], fold[name], color=BLUE, alpha=0.6, linewidth=1)
            axes.plot(row["epoch"][row["best"]], row[name][row["best"]], ".", color=ORANGE)
            task, dataset, model, tune = row[ROW].iloc[0]
            title = f"{short(model, 40)}{', tuned' * bool(tune)}\n{short(task, 30)} on {short(dataset)}"
            axes.set(title=title, xlabel="epoch", ylabel=name.replace("_", " "))
    with files.atomic(path) as file:
        file.write(as_bytes(figure, path.suffix.lower()[1:]))
