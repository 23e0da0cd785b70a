"""Setting newer data beside the data of a fit: nodes by name, and snapshots by their time."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tnbench.core.arrays import Floats, Ints
from tnbench.core.dataset import Dataset
from tnbench.core.errors import InputError
from tnbench.core.events import Events
from tnbench.core.network import Network

Node = tuple[bool, str]
"""Whether it is on the target side of a bipartite network, and its name."""


def nodes_of(network: Network) -> list[Node]:
    return [(node >= (network.left or network.nodes), name) for node, name in enumerate(network.names)]


def check_alike(old: Network, new: Network) -> None:
    for kind in ("directed", "bipartite", "scale"):
        if getattr(old, kind) != getattr(new, kind):
            raise InputError(f"the fit's data has {kind}={getattr(old, kind)}, and the newer data does not")
    if any(len(set(nodes_of(network))) < network.nodes for network in (old, new)):
        raise InputError("two nodes have the same name, so they cannot be matched by name")
    widths = [None if network.attributes is None else network.attributes.shape[-1] for network in (old, new)]
    if widths[1] not in (None, widths[0]):
        raise InputError(
            f"the fit's nodes have {widths[0] or 'no'} attributes, and the newer ones have {widths[1]}"
        )
    if set(nodes_of(old)).isdisjoint(nodes_of(new)):
        raise InputError(
            f"the nodes do not match: the fit's have names such as {old.names[0]!r}, the newer data's such as "
            f"{new.names[0]!r}, and none is in both"
        )


def joined(old: Dataset, new: Dataset, with_new_nodes: bool) -> Dataset:
    """The newer data, after the fit's snapshots from before it begins, with the fit's labels.

    The fit's nodes keep their places on their side, and new ones follow them. A new node is left out, with its
    links, unless it is wanted and has the attributes that the fit's nodes have.
    """
    known, fresh = nodes_of(old.network), nodes_of(new.network)
    usable = with_new_nodes and (old.network.attributes is None or new.network.attributes is not None)
    nodes = sorted(dict.fromkeys([*known, *fresh] if usable else known), key=lambda node: node[0])
    index = {node: place for place, node in enumerate(nodes)}
    places = [np.array([index.get(node, -1) for node in part]) for part in (known, fresh)]

    start = _steps_before(old.network.times, new.network.times[0])
    (cells, weights), (later, later_weights) = old.network.links(), new.network.links()
    # A period that the two files share is added up, if the second begins where the first ends.
    follows = old.events and new.events and old.events.times.max() < new.events.times.min()
    keep = cells[:, 0] < start + bool(follows and start < old.network.steps)
    cells = np.concatenate([_moved(cells[keep], places[0], 0), _moved(later, places[1], start)])
    present, times = cells.min(axis=1) >= 0, [*old.network.times[:start], *new.network.times]
    network = Network.from_cells(
        cells[present],
        np.concatenate([weights[keep], later_weights])[present],
        nodes=len(nodes),
        steps=len(times),
        attributes=_attributes(old.network, new.network, places, start, len(nodes)),
        names=[name for _, name in nodes],
        times=times,
        directed=old.network.directed,
        left=sum(not target for target, _ in nodes) if old.network.bipartite else None,
        scale=old.network.scale,
        counts=old.network.counts and new.network.counts,
    )
    labels = None
    if old.labels is not None:
        labels = np.full((*old.labels.shape[:-1], len(nodes)), -1)
        labels[..., places[0]] = old.labels
        labels = labels if labels.ndim == 1 else labels[np.arange(len(times)).clip(max=len(labels) - 1)]
    partial = [start + step for step in new.partial if step or not start]
    events = _events(old.events, new.events, places)
    return replace(old, network=network, labels=labels, events=events, event_steps=None, partial=partial)


def arrivals(old: Network, whole: Network) -> Ints:
    """The step of each new node's first link, and 0 for the nodes of the fit."""
    cells, first, known = whole.links()[0], np.full(whole.nodes, whole.steps - 1), set(nodes_of(old))
    np.minimum.at(first, cells[:, 1:], cells[:, :1])
    return np.where([node in known for node in nodes_of(whole)], 0, first)


def _moved(cells: Ints, places: Ints, steps: int) -> Ints:
    return np.column_stack([cells[:, 0] + steps, places[cells[:, 1:]]])


def _steps_before(times: Sequence[str], first: str) -> int:
    """How many of the fit's steps come before the one with this caption. None, if the captions cannot tell."""
    if first in times:
        return times.index(first)
    readers: list[Any] = [float, pd.Timestamp]
    for read in readers:
        with suppress(ValueError):
            return sum(read(time) < read(first) for time in times)
    return 0


def _attributes(old: Network, new: Network, places: list[Ints], start: int, nodes: int) -> Floats | None:
    """Where the newer data has none for a node, the fit's latest ones hold. Before its first, a new node has 0."""
    if old.attributes is None:
        return None
    fixed = old.attributes.ndim == 2
    values = np.zeros((1 if fixed else start + new.steps, nodes, old.attributes.shape[-1]), np.float32)
    values[:, places[0]] = old.features[np.arange(len(values)).clip(max=old.steps - 1)]
    if new.attributes is not None:
        given = new.features[-1:] if fixed else new.features
        values[0 if fixed else start :, places[1][places[1] >= 0]] = given[:, places[1] >= 0]
    return values[0] if fixed else values


def _events(old: Events | None, new: Events | None, places: list[Ints]) -> Events | None:
    if old is None or new is None:
        return None
    if len({None if part.features is None else part.features.shape[1] for part in (old, new)}) > 1:
        raise InputError("the newer data does not have the edge features of the fit's data")
    parts = zip((old[old.times < new.times.min()], new), places, strict=True)
    before, after = (
        replace(part, sources=place[part.sources], targets=place[part.targets]) for part, place in parts
    )
    return before + after[(after.sources >= 0) & (after.targets >= 0)]
