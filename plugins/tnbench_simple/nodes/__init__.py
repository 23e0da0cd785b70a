from tnbench import Spec

_TASKS = ("node-classification",)
_TUNED_ON = ("pubmed-core", "primary-school", "sp500")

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
        tuned_on=_TUNED_ON,
        default=True,
    ),
    Spec(
        "propagate",
        f"{__name__}.propagate:Propagate",
        "Attributes and labels spread over the links and through time, then stacked",
        _TASKS,
        revision=2,
        tuned_on=(*_TUNED_ON, "dblp10"),
        default=True,
    ),
)
