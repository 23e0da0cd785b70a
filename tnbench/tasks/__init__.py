"""The built-in tasks, registered as any plugin's would be."""

from collections.abc import Iterator

from tnbench.specs import Spec, hookimpl


@hookimpl
def tnbench_tasks() -> Iterator[Spec]:
    yield Spec(
        "node-classification",
        "tnbench.tasks.node_classification:NodeClassification",
        "Predict held-out node labels from all snapshots",
    )
    yield Spec(
        "link-prediction",
        "tnbench.tasks.link_prediction:LinkPrediction",
        "Tell each step's held-out links from non-links, training on all steps at once",
    )
    yield Spec(
        "link-forecasting",
        "tnbench.tasks.link_forecasting:LinkForecasting",
        "Rank the next step's links, seeing only the past",
    )
    yield Spec(
        "edge-weights", "tnbench.tasks.edge_weights:EdgeWeights", "Predict the weights of held-out links"
    )
    yield Spec("clustering", "tnbench.tasks.clustering:Clustering", "Find communities without labels")
