"""What a past says about a pair of nodes. Most columns are logarithms, so a linear model of them multiplies."""

import numba
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator

from tnbench import Floats, Ints, Network, Sparse
from tnbench.graphs import decayed_sum, normalised, standardised
from tnbench_simple.links.walks import Walks

FAST, STEADY, SLOW = 0.3, 0.7, 0.9
"""The decays at which history is summed."""
RANK = 24
ACTIVE_STEPS = 12
KATZ = 0
"""The column that holds the logarithm of the three-step Katz score."""


def _log(values: Floats, floor: float) -> Floats:
    """The `floor` is added, so that nothing at all counts as very little."""
    logs: Floats = np.log(np.asarray(values, np.float32) + np.float32(floor))
    return logs


@numba.njit(cache=True, fastmath=True)  # type: ignore[untyped-decorator]
def _dots(left: Floats, right: Floats, first: Ints, second: Ints) -> Floats:
    dots = np.zeros(len(first), np.float32)
    for pair in range(len(first)):
        total = 0.0
        for column in range(left.shape[1]):
            total += left[first[pair], column] * right[second[pair], column]
        dots[pair] = total
    return dots


class PairFeatures:
    """Built once for a past. On an undirected network both orders of a pair get the same features."""

    def __init__(self, past: Network) -> None:
        self.past, presence = past, past.symmetric("presence")
        fresh, recent, ever = (decayed_sum(presence, decay) for decay in (FAST, STEADY, 1.0))
        ever = ever.sign()
        self.degrees, self.partners = recent.sum(axis=1), ever.sum(axis=1)
        self.fresh, self.ever = (Walks(matrix, np.sqrt(matrix.sum(axis=1))) for matrix in (fresh, ever))
        self.recent = Walks(recent, self.degrees)
        # Each pair that has been linked has a column in the pair table; column 0 is for all the others.
        self.places = sparse.csr_array((np.arange(1, ever.nnz + 1), ever.indices, ever.indptr), ever.shape)
        activity = np.array([np.diff(snapshot.indptr) for snapshot in presence[::-1]])  # (ages, nodes)
        self.pair_table, self.node_table = _tables(past, self.places, activity)
        self.factors = [
            tuple(np.ascontiguousarray(side, np.float64) for side in sides)
            for sides in _factors(past, recent, ever, activity[:ACTIVE_STEPS].T)
        ]
        # The busier end goes first, by an order that ignores the nodes' numbers: they may tell who comes next.
        order = np.lexsort([*self.node_table, self.degrees])
        self.standing = np.argsort(order) if past.left is None else np.arange(past.nodes) < past.left
        self.sizes = (np.array([self.degrees, self.partners]) + 0.1).astype(np.float32)

    def __call__(self, pairs: Ints) -> Floats:
        """(columns, pairs), float32."""
        first, second = np.array(pairs.T, np.int64, order="C")
        places = [self.places[first, second]]
        if self.past.directed:
            places.append(self.places[second, first])
        else:
            swap = self.standing[first] < self.standing[second]
            first, second = np.where(swap, second, first), np.where(swap, first, second)
        one, two, three = self.recent(pairs).astype(np.float32)
        _, common, paths = self.ever(pairs).astype(np.float32)
        sizes = self.sizes.take(first, axis=1), self.sizes.take(second, axis=1)
        volume, breadth = np.sqrt(sizes[0] * sizes[1])
        awake, busy, low_rank, *cosines = (_dots(*sides, first, second) for sides in self.factors)
        walks = [two, three, common, paths, one / volume, two / volume, three / volume]
        columns = [
            _log(one / 2 + two / 4 + three / 8, 1e-4),
            *(_log(values, 1e-3) for values in [*walks, common / breadth, paths / breadth]),
            _log(self.fresh(pairs, 2)[1], 0.01),
            *(one / size[0] for size in sizes),
            # Two nodes that were active together, yet did not link, have passed up a chance.
            *(_log(chances, 0.1) for chances in (awake, busy)),
            *(one / (chances + 0.3) for chances in (awake, busy)),
            busy / volume,
            places[0] > 0,
            np.arcsinh(100 * low_rank),
            *cosines,
            *(self.pair_table.take(place, axis=1) for place in places),
            *(self.node_table.take(end, axis=1) for end in (first, second)),
        ]
        return np.vstack(columns, dtype=np.float32)


def _history(items: Ints, ages: Ints, size: int) -> list[Floats]:
    """How much and when each item, a pair or a node, was active."""
    latest, earliest = np.zeros(size), np.zeros(size)
    np.maximum.at(latest, items, 1 / (1 + ages))
    np.maximum.at(earliest, items, 1.0 + ages)
    sums = [_log(_decayed(items, ages, 1, decay, size), 0.1) for decay in (0.0, FAST, STEADY, SLOW)]
    return [*sums, _log(latest, 0.03), np.log1p(earliest)]


def _decayed(items: Ints, ages: Ints, values: Floats | float, decay: float, size: int) -> Floats:
    factors = decay ** np.arange(ages.max(initial=0) + 1)
    return np.asarray(np.bincount(items, values * factors[ages], size), np.float64)


def _tables(past: Network, places: Sparse, activity: Ints) -> tuple[Floats, Floats]:
    """(columns, linked pairs + 1) and (columns, nodes)."""
    parts = [snapshot.tocoo() for snapshot in past.snapshots]
    sources, targets = np.concatenate([part.coords for part in parts], axis=1)
    ages = np.repeat(np.arange(past.steps)[::-1], [part.nnz for part in parts])
    weights = np.concatenate([part.data for part in parts])
    weights = weights if past.scale == "log1p" else np.sign(weights) * np.log1p(np.abs(weights))
    items, size = places[sources, targets] if len(ages) else ages, places.nnz + 1
    shares = 1 / np.sqrt(activity[ages, sources].astype(np.float64) * activity[ages, targets])
    pairs = [
        *_history(items, ages, size),
        *(np.arcsinh(_decayed(items, ages, weights, decay, size)) for decay in (0.0, STEADY)),
        *(_log(_decayed(items, ages, shares, decay, size), 0.03) for decay in (0.5, SLOW)),
    ]
    is_new = np.zeros(len(ages))
    is_new[np.unique(items, return_index=True)[1]] = 1
    nodes = []
    for ends in [sources, targets] if past.directed else [sources]:
        nodes += _history(ends, ages, past.nodes)
        nodes += [_log(_decayed(ends, ages, is_new, decay, past.nodes), 0.1) for decay in (0.5, 1.0)]
        nodes += [np.arcsinh(_decayed(ends, ages, weights, 0.5, past.nodes))]
    return np.array(pairs, np.float32), np.array(nodes, np.float32)


def _factors(past: Network, recent: Sparse, ever: Sparse, activity: Ints) -> list[tuple[Floats, Floats]]:
    """Node vectors to multiply: two kinds of activity, a low-rank form of `recent`, and several for cosines."""
    linked = (np.diff(ever.indptr) > 0)[:, None]
    ageing = np.sqrt(STEADY) ** np.arange(activity.shape[1])
    awake, busy = np.sign(activity) * ageing, np.sqrt(activity) * ageing
    values, vectors = _spectrum(recent)
    vectors *= linked  # rounding error must not tell apart nodes that have no past
    # Lazy walks from random starts: nodes of one community end up with like vectors, on either side.
    walk, alike = normalised(ever), []
    spread = np.random.default_rng(0).standard_normal((past.nodes, 2 * RANK)) * linked
    for hop in range(1, 9):
        spread = (spread + walk @ spread) / 2
        alike += [spread] * (hop % 4 == 0)
    if (attributes := past.attributes) is not None:
        latest = standardised(attributes if attributes.ndim == 2 else attributes[-1])
        alike.append(latest @ _spectrum(aslinearoperator(latest.T) @ aslinearoperator(latest))[1])
    units = [rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9) for rows in alike]
    return [(awake, awake), (busy, busy), (vectors * values, vectors), *zip(units, units, strict=True)]


def _spectrum(matrix: Sparse) -> tuple[Floats, Floats]:
    """Roughly the `RANK` eigenvalues of a symmetric matrix that are largest in size, and their vectors."""
    basis: Floats = np.random.default_rng(0).standard_normal((matrix.shape[0], RANK))
    for _ in range(3):
        basis = np.linalg.qr(matrix @ (matrix @ basis))[0]
    values, rotation = np.linalg.eigh(basis.T @ (matrix @ basis))
    return values, basis @ rotation
