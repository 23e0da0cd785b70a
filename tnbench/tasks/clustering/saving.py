"""Saving any model's clusters: they are their memberships."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator
from scipy import sparse

from tnbench.core.arrays import Floats
from tnbench.core.interfaces import Clusterer, Memberships
from tnbench.core.network import Network
from tnbench.core.saving import is_restoring, learned
from tnbench.tasks.clustering.task import at_step, overall_of


@dataclass(frozen=True, eq=False)
class Restored(Memberships):
    uncertainty: Floats | None = None


@dataclass(frozen=True)
class Savable:
    model: Clusterer

    savable: ClassVar[bool] = True

    def fit_clusters(self, network: Network, k: int, rng: Generator) -> Memberships:
        found = None if is_restoring() else self.model.fit_clusters(network, k, rng)
        kept = learned("memberships", lambda: _arrays(found, network, k), network.nodes)
        if found is not None:
            return found

        def by_step(step: int) -> Floats:
            """A node has its latest memberships, but for the fit's steps at which it had links."""
            memberships: Floats = kept["latest"].copy()
            if linked := kept["steps"].get(network.times[step]):
                memberships[linked[0]] = linked[1].toarray()
            return memberships

        return Restored(kept["overall"], by_step if kept["steps"] else None, uncertainty=kept["uncertainty"])


def _arrays(found: Any, network: Network, k: int) -> dict[str, Any]:
    overall = latest = overall_of(found, network, k)
    steps = {}
    for step, links in enumerate(network.entries if found.by_step else ()):
        latest, linked = at_step(found, step, overall), np.union1d(links.rows, links.columns)
        steps[network.times[step]] = linked, sparse.csr_array(latest[linked])
    uncertainty = getattr(found, "uncertainty", None)
    return {"overall": overall, "latest": latest, "steps": steps, "uncertainty": uncertainty}
