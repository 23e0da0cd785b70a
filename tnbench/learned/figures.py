"""Figures of predictions, errors and convergence."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from tnbench.arrays import Floats
from tnbench.learned.canvas import BLUE, HEAT, ORANGE, grid, part_of, short, shorts, time_axis
from tnbench.network import Network

MOST_CLASSES, MOST_LINKS, MOST_COMPONENTS = 20, 20, 12
_PLAIN = StrMethodFormatter("{x:,.0f}")


def confusion(nodes: pd.DataFrame) -> Figure:
    sizes = pd.concat([nodes["label"], nodes["predicted"]]).value_counts()
    classes = sorted(sizes.index[:MOST_CLASSES])
    counts = pd.crosstab(nodes["label"], nodes["predicted"]).reindex(
        index=classes, columns=classes, fill_value=0
    )
    title = f"Predictions for the {len(nodes):,} validation nodes" + part_of(
        len(classes), len(sizes), "classes"
    )
    figure, [axes] = grid(1, 1, (3.5 + 0.3 * len(classes), 3 + 0.28 * len(classes)), title)
    values = counts.to_numpy()
    axes.imshow(values, vmin=0, **HEAT)
    for row, column in zip(*np.nonzero(values), strict=True):
        colour = "white" if values[row, column] > values.max() / 2 else "black"
        axes.text(column, row, values[row, column], ha="center", va="center", color=colour)
    axes.set_xticks(range(len(classes)), shorts(classes), rotation=45, ha="right")
    axes.set_yticks(range(len(classes)), shorts(classes))
    axes.set(xlabel="predicted", ylabel="label")
    return figure


def next_links(table: pd.DataFrame, network: Network) -> Figure:
    """`table` has the nodes as indices."""
    title = f"The likeliest links in the step after {short(network.times[-1])}, best first"
    figure, (old, new) = grid(2, 2, (4.8, 4.6), title)
    seen, sign = table["steps_linked"] > 0, "→" if network.directed else "—"
    for axes, part in [(old, table[seen]), (new, table[~seen])]:
        pairs = part[["source", "target"]].head(MOST_LINKS).to_numpy()
        names = [f"{short(network.names[u], 18)} {sign} {short(network.names[v], 18)}" for u, v in pairs]
        if axes is old and names:
            history = [snapshot[pairs[:, 0], pairs[:, 1]] != 0 for snapshot in network.snapshots]
            axes.imshow(np.transpose(history), vmin=0, vmax=1.3, **HEAT)
            axes.hlines(np.arange(len(names)) + 0.5, -0.5, network.steps - 0.5, color="white", linewidth=2)
            axes.set_yticks(range(len(names)), names)
            time_axis(axes, network.times, 50)
        else:
            axes.set_axis_off()
            for place, name in enumerate(names or ["the model prefers none"]):
                axes.text(0.5, place, name, ha="center", va="center")
        axes.set_ylim(MOST_LINKS - 0.5, -0.5)
    old.set_title("linked before, at these steps")
    new.set_title("never linked")
    return figure


def errors(weights: Floats, fitted: Floats, scale: str) -> Figure:
    unit, gaps = " (log1p)" * (scale == "log1p"), fitted - weights
    title = f"Errors on the {len(gaps):,} links that it was fitted to: RMSE {np.sqrt(np.mean(gaps**2)):.3g}"
    figure, (spread, against) = grid(2, 2, (4.2, 3.4), title)
    spread.hist(gaps, bins=61, color=BLUE, log=True)
    spread.set(xlabel=f"fitted less true weight{unit}", ylabel="links")
    spread.yaxis.set_major_formatter(_PLAIN)
    spread.tick_params(which="minor", labelleft=False)
    ends = min(weights.min(), fitted.min()), max(weights.max(), fitted.max())
    counts = np.histogram2d(weights, fitted, 60, [ends, ends])[0].T
    image = against.imshow(
        np.ma.masked_equal(counts, 0),
        origin="lower",
        extent=(*ends, *ends),
        norm="log",
        aspect="auto",
    )
    against.plot(ends, ends, color=ORANGE, linewidth=1)
    against.set(xlabel=f"true weight{unit}", ylabel=f"fitted weight{unit}")
    figure.colorbar(image, label="links", format=_PLAIN).ax.tick_params(which="minor", labelright=False)
    return figure


def signatures(values: Floats, times: Sequence[str]) -> Figure:
    largest = np.argsort(-np.abs(values).sum(axis=0), kind="stable")[:MOST_COMPONENTS]
    title = "Each component's signature in time" + part_of(len(largest), values.shape[1], "components")
    figure, panels = grid(len(largest), 4, (2.6, 1.9), title)
    for axes, component in zip(panels, largest, strict=True):
        axes.plot(values[:, component], color=BLUE, marker=".", markersize=3)
        axes.axhline(0, color="#bbbbbb", linewidth=0.8)
        axes.set_title(f"component {component + 1}")
        time_axis(axes, times)
    return figure


def convergence(table: pd.DataFrame) -> Figure:
    across, name = table.columns
    figure, [axes] = grid(1, 1, (5.2, 3.2), "Convergence")
    axes.plot(table[across], table[name], color=BLUE, marker=".", markersize=3)
    axes.set(xlabel=across, ylabel=name.replace("_", " "))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.grid(color="#e8e8e8")
    return figure
