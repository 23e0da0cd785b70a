from tnbench import Spec

_TASKS = ("node-classification",)

SPECS = (
    Spec("majority", f"{__name__}.classical:Majority", "The commonest class", _TASKS, default=True),
    Spec(
        "logistic",
        f"{__name__}.classical:Logistic",
        "Logistic regression on all steps' attributes",
        _TASKS,
        default=True,
    ),
    Spec(
        "label-propagation",
        f"{__name__}.classical:LabelPropagation",
        "Labels spread over the sum of the snapshots",
        _TASKS,
        citation="Zhou et al., Learning with local and global consistency, NIPS 2003",
        default=True,
    ),
)
