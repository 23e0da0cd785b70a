"""The temporal network that models see. It holds no labels."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from tnbench.core import hashing
from tnbench.core.arrays import Floats, Ints, Sparse
from tnbench.core.features import WIDTH, derive
from tnbench.core.memory import require_memory
from tnbench.core.snapshots import Entries, Snapshots, added

Weighting = Literal["raw", "log1p", "presence"]
_CHECKPOINT = 32
"""`Network.summed` keeps its running total every so many steps."""


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """Snapshots of one set of nodes. The arrays are private copies, and read-only.

    A *cell* is a row ``(step, source, target)``. A link is a cell with a weight other than 0; no node links to
    itself.
    """

    snapshots: Sequence[Sparse]
    """One nodes x nodes CSR matrix a step; symmetric unless `directed`."""
    attributes: Floats | None = None
    """(nodes, D) if they are fixed, (steps, nodes, D) if they change. Models read `features`."""
    names: Sequence[str] = ()
    times: Sequence[str] = ()
    """A caption for each step."""
    directed: bool = False
    left: int | None = None
    """On a bipartite network, the size of the source side. Its nodes come first, and links are undirected."""
    scale: Literal["linear", "log1p"] = "linear"
    """The scale that the weights are already on."""
    counts: bool = False

    def __post_init__(self) -> None:
        snapshots = Snapshots.of(self.snapshots)
        if not snapshots:
            raise ValueError("a network needs at least one snapshot")
        self.__setstate__(
            {
                "snapshots": snapshots,
                "attributes": None if self.attributes is None else np.array(self.attributes, np.float32),
                "names": tuple(map(str, self.names if len(self.names) else range(snapshots.nodes))),
                "times": tuple(map(str, self.times if len(self.times) else range(len(snapshots)))),
                "left": None if self.left is None else int(self.left),
            }
        )
        self._validate()

    def _validate(self) -> None:
        if len(self.times) != self.steps:
            raise ValueError(f"{len(self.times)} times for {self.steps} snapshots")
        if self.bipartite and self.directed:
            raise ValueError(
                "a bipartite network is not directed: its links already join one side to the other"
            )
        stored = self._stored
        if stored.nodes != self.nodes:
            raise ValueError(f"snapshot 0 has shape {(stored.nodes,) * 2}, but there are {self.nodes} nodes")
        for step, part in enumerate(stored.entries):
            if not np.isfinite(part.weights).all():
                raise ValueError(f"snapshot {step} has a weight that is not finite")
            if not (self.directed or stored.symmetric):
                turned = Entries.of(part.columns, part.rows, part.weights, self.nodes)
                if not all(map(np.array_equal, part.arrays, turned.arrays)):
                    raise ValueError(f"snapshot {step} is not symmetric; pass directed=True")
            if self.left is not None and ((part.rows < self.left) == (part.columns < self.left)).any():
                raise ValueError(f"snapshot {step} links two nodes of one side")
        if self.attributes is not None:
            if self.attributes.shape[:-1] not in [(self.nodes,), (self.steps, self.nodes)]:
                raise ValueError(
                    f"attributes of shape {self.attributes.shape} fit neither nodes nor steps x nodes"
                )
            if not np.isfinite(self.attributes).all():
                raise ValueError("an attribute is not finite")

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self.attributes is not None:
            self.attributes.flags.writeable = False

    def _with(self, **changes: Any) -> Self:
        """A copy that skips validation and takes along no cached property."""
        network = copy.copy(self)
        network.__setstate__(changes)
        return network

    @classmethod
    def from_cells(
        cls, cells: ArrayLike, weights: ArrayLike = 1.0, *, nodes: int, steps: int, **fields: Any
    ) -> Self:
        """A network from rows ``(step, source, target)``. Repeats add up; so do both directions, if undirected."""
        cells = np.asarray(cells).reshape(-1, 3)
        if len(cells) and not 0 <= cells[:, 0].min() <= cells[:, 0].max() < steps:
            raise ValueError(f"a step is outside 0..{steps - 1}")
        values = np.broadcast_to(np.asarray(weights, np.float64), len(cells))
        if len(cells) and not 0 <= cells[:, 1:].min() <= cells[:, 1:].max() < nodes:
            raise ValueError(f"a node is outside 0..{nodes - 1}")
        mirrored = not fields.get("directed")
        entries = [
            Entries.of(cells[rows, 1], cells[rows, 2], values[rows], nodes, mirrored)
            for rows in rows_by_step(cells, steps)
        ]
        return cls(Snapshots(entries, nodes, mirrored), **fields)

    def __repr__(self) -> str:
        return f"Network(nodes={self.nodes}, steps={self.steps}, edges={self.edges})"

    @property
    def _stored(self) -> Snapshots:
        return cast(Snapshots, self.snapshots)

    @property
    def entries(self) -> Sequence[Entries]:
        """Each step's ``rows``, ``columns`` and ``weights``, at no cost for the nodes that have no link then."""
        return self._stored.entries

    @property
    def nodes(self) -> int:
        return len(self.names)

    @property
    def steps(self) -> int:
        return len(self.snapshots)

    @property
    def edges(self) -> int:
        """Distinct pairs, summed over the snapshots."""
        return sum(len(step.rows) for step in self.entries) // (1 if self.directed else 2)

    @property
    def bipartite(self) -> bool:
        return self.left is not None

    @cached_property
    def signed(self) -> bool:
        return any((step.weights < 0).any() for step in self.entries)

    @cached_property
    def digest(self) -> str:
        return hashing.digest(
            {**self.__getstate__(), "snapshots": [step.arrays for step in self.entries], "times": None}
        )

    @cached_property
    def features(self) -> Floats:
        """(steps, nodes, D): the attributes or, without any, ones derived from the snapshots up to each step."""
        values = self.features_at(range(self.steps)) if self.attributes is None else self.attributes
        return np.broadcast_to(values, (self.steps, self.nodes, values.shape[-1]))

    def features_at(self, steps: Sequence[int] | Ints) -> Floats:
        """``features[steps]`` for rising `steps`. Attributes are derived for those steps alone."""
        if self.attributes is not None:
            return self.features[list(steps)]
        require_memory(
            4 * WIDTH * self.nodes * len(steps),
            f"the attributes of {self.nodes:,} nodes at {len(steps):,} steps",
        )
        return derive(self.entries, self.nodes, self.directed, self.left, list(steps))

    def links(self) -> tuple[Ints, Floats]:
        """Every link's cell, in sorted order, and its weight. An undirected link stands once, source < target."""
        cells, weights = [], []
        for step, part in enumerate(self.entries):
            once = slice(None) if self.directed else part.rows < part.columns
            weights.append(part.weights[once])
            cells.append(
                np.column_stack(
                    [np.full(len(weights[-1]), step, np.int64), part.rows[once], part.columns[once]]
                )
            )
        return np.concatenate(cells), np.concatenate(weights)

    def weights(self, cells: Ints) -> Floats:
        """The weight in each cell; 0 where there is no link."""
        found = np.zeros(len(cells))
        for part, rows in zip(self.entries, rows_by_step(cells, self.steps), strict=True):
            if len(rows) and len(part.rows):
                keys, asked = (
                    part.keys(self.nodes),
                    cells[rows, 1].astype(np.int64) * self.nodes + cells[rows, 2],
                )
                place = np.searchsorted(keys, asked).clip(max=len(keys) - 1)
                found[rows] = np.where(keys[place] == asked, part.weights[place], 0)
        return found

    def until(self, step: int) -> Self:
        """The steps before `step`, with no way back to the later ones."""
        if not 0 < step <= self.steps:
            raise ValueError(f"step {step} is outside 1..{self.steps}")
        attributes = self.attributes
        if attributes is not None and attributes.ndim == 3:
            attributes = attributes[:step].copy()  # a slice would expose the rest through `.base`
        return self._with(snapshots=self.snapshots[:step], times=self.times[:step], attributes=attributes)

    def without(self, cells: Ints) -> Self:
        """The network with nothing stored in `cells`, nor in their mirror images if it is undirected."""
        entries = []
        for part, rows in zip(self.entries, rows_by_step(cells, self.steps), strict=True):
            ends = cells[rows, 1:].astype(np.int64)
            gone = (ends if self.directed else np.concatenate([ends, ends[:, ::-1]])) @ [self.nodes, 1]
            keep = ~np.isin(part.keys(self.nodes), gone, kind="sort")
            entries.append(Entries(part.rows[keep], part.columns[keep], part.weights[keep]))
        return self._with(snapshots=Snapshots(entries, self.nodes, not self.directed))

    def renumbered(self, order: Ints) -> Self:
        """The network whose node i is this one's node ``order[i]``, and is called "i"."""
        names = tuple(map(str, range(self.nodes)))
        if np.array_equal(order, np.arange(self.nodes)):
            return self._with(names=names)
        place = np.argsort(order)
        entries = [
            Entries.of(place[step.rows], place[step.columns], step.weights, self.nodes)
            for step in self.entries
        ]
        return self._with(
            snapshots=Snapshots(entries, self.nodes, not self.directed),
            attributes=None if self.attributes is None else self.attributes.take(order, axis=-2),
            names=names,
        )

    def strengths(self, weighting: Weighting = "raw") -> list[Sparse]:
        """Writable snapshots with positive weights.

        Signed weights go by presence, and ``"log1p"`` leaves alone weights that are already on that scale.
        """
        return [step.matrix(self.nodes, self._strength(step, weighting)) for step in self.entries]

    def _strength(self, step: Entries, weighting: Weighting) -> Floats:
        if weighting == "presence" or self.signed:
            return np.ones(len(step.weights))
        return (
            np.log1p(step.weights) if weighting == "log1p" and self.scale == "linear" else step.weights.copy()
        )

    def summed(
        self,
        weighting: Weighting = "raw",
        decay: float = 1.0,
        symmetric: bool = True,
        last: int | None = None,
    ) -> Sparse:
        """``decayed_sum(symmetric(weighting), decay)``, or that of the `strengths`; of the `last` steps, if given.

        Its cost follows the links, and asking for one past after another does not add up the early steps anew.
        """
        if last:
            total = self._sum(self.entries[-last:], weighting, decay)
        else:
            key = "presence" if weighting == "presence" or self.signed else weighting, decay
            ends = [*range(_CHECKPOINT, self.steps, _CHECKPOINT), self.steps]
            start = next((end for end in ends[-2::-1] if key in self.entries[end - 1].cache), 0)
            total = self.entries[start - 1].cache[key] if start else None
            for end in (end for end in ends if end > start):
                part = self._sum(self.entries[start:end], weighting, decay)
                total = part if total is None else part + decay ** (end - start) * total
                if end < self.steps:
                    self.entries[start - 1].cache.pop(key, None)
                    self.entries[end - 1].cache[key], start = total, end
        return total + total.T if symmetric and self.directed else total

    def _sum(self, steps: Sequence[Entries], weighting: Weighting, decay: float) -> Sparse:
        weights = [self._strength(step, weighting) * decay**age for age, step in enumerate(steps[::-1])][::-1]
        return added(steps, weights, self.nodes)

    def symmetric(self, weighting: Weighting = "raw") -> list[Sparse]:
        """The `strengths`, with the two directions of a directed link added up."""
        return [
            snapshot + snapshot.T if self.directed else snapshot for snapshot in self.strengths(weighting)
        ]


def rows_by_step(cells: Ints, steps: int) -> list[Ints]:
    # Sixteen bits get numpy's radix sort.
    order = np.argsort(cells[:, 0].astype(np.min_scalar_type(steps)), kind="stable")
    return np.split(order, np.cumsum(np.bincount(cells[:, 0], minlength=steps))[:-1])
