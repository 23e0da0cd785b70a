"""The suites that belong to no paper."""

from tnbench import Comparison, Suite

_NODES, _PREDICTION, _FORECASTING = "node-classification", "link-prediction", "link-forecasting"

_CLASSICAL = ("majority", "logistic", "label-propagation", "propagate")
_HEURISTICS = ("edgebank", "recency", "popularity", "adamic-adar", "katz", "boosted-links")
_TENSORS = ("nptf", "pptf", "pptf-bayes")
_NEURAL = (
    *("trrn", "deepwalk", "node2vec", "gcn", "gat", "graphsage"),
    *("lstm", "gru", "dyngem", "dynaernn", "dane", "star", "dysat"),
)
_ABLATIONS = ("trrn-all", "trrn-fix", "trrn-s")

QUICK = Suite(
    (
        Comparison(_NODES, ("pubmed-core",), ("trrn", "gcn", "gat", "graphsage", "gru", "dane", *_CLASSICAL)),
        Comparison("clustering", ("pubmed-core",), ("pptf", "louvain", "spectral")),
        Comparison(_FORECASTING, ("collegemsg",), (*_HEURISTICS, "pptf")),
    )
)

_SMALL = ("primary-school", "high-school", "workplace", "sp500", "pubmed-core", "dblp5-graph")
_BIG = ("imdb", "pubmed", "dblp10")
_SMALL_LINKS, _BIG_LINKS = ("enron", "colab", "facebook"), ("collegemsg", "bitcoin-alpha")

STANDARD = Suite(
    (
        Comparison(_NODES, _SMALL, _CLASSICAL + _NEURAL + _ABLATIONS),
        Comparison(_NODES, _BIG, _CLASSICAL),
        *(
            comparison
            for task in (_FORECASTING, _PREDICTION)
            for comparison in (
                Comparison(task, _SMALL_LINKS, _HEURISTICS + _TENSORS + _NEURAL + _ABLATIONS),
                Comparison(task, _BIG_LINKS, _HEURISTICS + _TENSORS),
            )
        ),
        Comparison(_FORECASTING, _BIG_LINKS, ("trrn", "gcn", "gru", "deepwalk", "dane")),
        Comparison(
            "edge-weights",
            ("world-trade", "sp500", "primary-school", "high-school"),
            ("global-mean", "pair-mean", "interpolate", *_TENSORS),
        ),
        Comparison(
            "clustering",
            ("primary-school", "high-school", "sp500", "world-trade", "aminer", "workplace", "travian"),
            ("louvain", "spectral", "nmf", *_TENSORS),
        ),
    )
)

LARGE = Suite(
    (
        Comparison(_NODES, _BIG, _NEURAL + _ABLATIONS),
        Comparison(_NODES, ("dblp5", "reddit", "task-fmri"), _CLASSICAL + _NEURAL + _ABLATIONS),
        *(Comparison(task, _BIG_LINKS, _NEURAL + _ABLATIONS) for task in (_FORECASTING, _PREDICTION)),
    )
)
