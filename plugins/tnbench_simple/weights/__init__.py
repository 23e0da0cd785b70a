from tnbench import Spec

_MODULE = "tnbench_simple.weights.averages"
_TASKS = ("edge-weights",)

SPECS: tuple[Spec, ...] = (
    Spec("global-mean", f"{_MODULE}:GlobalMean", "The mean of all visible weights", _TASKS, default=True),
    Spec("pair-mean", f"{_MODULE}:PairMean", "The pair's mean weight at other steps", _TASKS, default=True),
    Spec(
        "interpolate",
        f"{_MODULE}:Interpolate",
        "A straight line in time between the pair's nearest visible weights",
        _TASKS,
        default=True,
    ),
)
