"""Reaching a predictor's encoder without importing torch for the predictors that have none."""

import sys
from typing import TYPE_CHECKING

from tnbench.network import Network

if TYPE_CHECKING:
    from tnbench.neural.probing import Probe


def probe(predictor: object, network: Network) -> "Probe | None":
    neural = sys.modules.get("tnbench.neural")
    if not (neural and isinstance(getattr(predictor, "graph", None), neural.Graph)):
        return None
    from tnbench.neural.probing import Probe

    return Probe(predictor, network) if hasattr(predictor, "encoder") else None
