"""The suites that belong to no paper."""

from tnbench import Comparison, Suite

_NODES, _PREDICTION, _FORECASTING = "node-classification", "link-prediction", "link-forecasting"

_CLASSICAL = ("majority", "logistic", "label-propagation", "propagate")
_HEURISTICS = ("edgebank", "recency", "popularity", "adamic-adar", "katz", "boosted-links")
_TENSORS = ("nptf", "pptf", "pptf-bayes")
_NEURAL = (
    *("trrn", "deepwalk", "node2vec", "gcn", "gat", "graphsage"),
    *("lstm", "gru", "dyngem", "dynaernn", "dane", "star", "dysat"),
    *("evolvegcn", "roland", "gclstm"),
)
_ABLATIONS = ("trrn-all", "trrn-fix", "trrn-s")
_WITH_HISTORY = ("gcn:decoder=history", "trrn:decoder=history")
_LINK_MODELS = _HEURISTICS + _TENSORS + ("history",) + _NEURAL + _ABLATIONS
_WEIGHT_MODELS = ("global-mean", "pair-mean", "interpolate", "nmf", *_TENSORS)
_CLUSTERERS = ("louvain", "leiden", "spectral", "multislice", "snapshot-louvain", "nmf", *_TENSORS)

QUICK = Suite(
    (
        Comparison(_NODES, ("pubmed-core",), ("trrn", "gcn", "gat", "graphsage", "gru", "dane", *_CLASSICAL)),
        Comparison("clustering", ("pubmed-core",), ("pptf", "louvain", "spectral")),
        Comparison(_FORECASTING, ("collegemsg",), (*_HEURISTICS, "pptf")),
    )
)

# dblp5-graph is left out: no model beats the commonest class there, so its ranks would be noise.
_NODE_SETS, _EASY_NODE_SETS = ("sp500", "pubmed-core"), ("primary-school", "high-school", "workplace")
_SCARCE = f"{_NODES}:labels=0.1"
"""For the easy data sets, where with all labels nearly every model reaches the ceiling."""
_BIG_NODE_SETS = ("imdb", "pubmed", "dblp10")
_LINK_SETS, _BIG_LINK_SETS = ("enron", "colab", "facebook"), ("collegemsg", "bitcoin-alpha")
_SCHOOLS = ("primary-school", "high-school")
_WEIGHTED_SETS = ("primary-school", "high-school", "workplace", "sp500", "world-trade", "aminer", "travian")

STANDARD = Suite(
    (
        Comparison(_NODES, _NODE_SETS, _CLASSICAL + _NEURAL + _ABLATIONS),
        Comparison(_SCARCE, _EASY_NODE_SETS, _CLASSICAL + _NEURAL + _ABLATIONS),
        Comparison(_NODES, _BIG_NODE_SETS, _CLASSICAL + _NEURAL),
        *(
            comparison
            for task in (_FORECASTING, _PREDICTION)
            for comparison in (
                Comparison(task, _LINK_SETS, _LINK_MODELS),
                Comparison(task, _BIG_LINK_SETS, _HEURISTICS + _TENSORS),
            )
        ),
        # These have six to ten test steps, where the three small link data sets have three.
        Comparison(_FORECASTING, _BIG_LINK_SETS, ("history", *_NEURAL)),
        Comparison(_FORECASTING, _SCHOOLS, _LINK_MODELS),
        Comparison(_FORECASTING, _LINK_SETS + _BIG_LINK_SETS + _SCHOOLS, _WITH_HISTORY),
        Comparison("edge-weights", _WEIGHTED_SETS, _WEIGHT_MODELS),
        Comparison("clustering", (*_WEIGHTED_SETS, "pubmed-core", "pubmed", "dblp10"), _CLUSTERERS),
    )
)

SMALL = Suite(
    (
        Comparison(_SCARCE, ("workplace",), _CLASSICAL + _NEURAL),
        Comparison(_FORECASTING, ("enron",), _HEURISTICS + _TENSORS + ("history",) + _NEURAL),
        Comparison("edge-weights", ("workplace",), _WEIGHT_MODELS),
        Comparison("clustering", ("primary-school", "high-school", "workplace"), _CLUSTERERS),
    )
)

LARGE = Suite(
    (
        Comparison(_NODES, _BIG_NODE_SETS, _ABLATIONS),
        Comparison(_NODES, ("dblp5", "reddit", "task-fmri"), _CLASSICAL + _NEURAL + _ABLATIONS),
        Comparison(_FORECASTING, _BIG_LINK_SETS, _ABLATIONS),
        Comparison(_PREDICTION, _BIG_LINK_SETS, ("history", *_NEURAL, *_ABLATIONS)),
    )
)
