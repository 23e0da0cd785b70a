from tnbench import Spec

_TASKS = ("clustering",)
_TUNED_ON = ("workplace", "travian")

SPECS: tuple[Spec, ...] = (
    Spec(
        "louvain",
        "tnbench_simple.clusters.louvain:Louvain",
        "Greedy modularity on the sum of the snapshots; finds the number of clusters",
        _TASKS,
        citation="Blondel, Guillaume, Lambiotte and Lefebvre 2008",
        tuned_on=_TUNED_ON,
        default=True,
    ),
    Spec(
        "spectral",
        "tnbench_simple.clusters.spectral:Spectral",
        "Normalised spectral clustering of the sum of the snapshots",
        _TASKS,
        citation="Shi and Malik 2000",
        tuned_on=_TUNED_ON,
        default=True,
    ),
)
