"""The competitors in the TRRN paper, each from its own paper. Docstrings give the departures."""

from collections.abc import Iterator

from tnbench import Spec, hookimpl

_TASKS = ("node-classification", "link-prediction", "link-forecasting")
_HEAD_TUNED_ON = ("enron", "colab", "facebook", "high-school", "collegemsg")
_TUNED_ON = ("pubmed-core", "sp500", "pubmed", *_HEAD_TUNED_ON)
_ALSO_TUNED_ON = {"dyngem": ("imdb",), "dynaernn": ("imdb",), "gclstm": ("imdb", "dblp10")}
_FROZEN = ("deepwalk", "node2vec", "dyngem", "dynaernn", "dane")

# name, class, summary, citation
_MODELS = (
    (
        "deepwalk",
        "walks:DeepWalk",
        "Skip-gram on each snapshot's random walks",
        "Perozzi, Al-Rfou and Skiena, KDD 2014",
    ),
    (
        "node2vec",
        "walks:Node2Vec",
        "Skip-gram on each snapshot's biased walks",
        "Grover and Leskovec, KDD 2016",
    ),
    ("gcn", "convolutions:GCN", "Graph convolutions on each snapshot", "Kipf and Welling, ICLR 2017"),
    ("gat", "convolutions:GAT", "Graph attention on each snapshot", "Veličković et al., ICLR 2018"),
    (
        "graphsage",
        "convolutions:GraphSAGE",
        "Mean aggregation on each snapshot",
        "Hamilton, Ying and Leskovec, NIPS 2017",
    ),
    (
        "lstm",
        "recurrent:LSTM",
        "An LSTM over a node's attributes",
        "Hochreiter and Schmidhuber, Neural Computation 1997",
    ),
    ("gru", "recurrent:GRU", "A GRU over a node's attributes", "Cho et al., EMNLP 2014"),
    (
        "dyngem",
        "autoencoders:DynGEM",
        "An autoencoder carried from snapshot to snapshot",
        "Goyal, Kamra, He and Liu 2018",
    ),
    (
        "dynaernn",
        "autoencoders:DynAERNN",
        "A recurrent autoencoder that predicts the next snapshot",
        "Goyal, Chhetri and Canedo, Knowledge-Based Systems 2020",
    ),
    ("dane", "dane:DANE", "Consensus of spectral embeddings of links and attributes", "Li et al., CIKM 2017"),
    ("star", "star:STAR", "A GRU with attention over neighbours and over time", "Xu et al., IJCAI 2019"),
    ("dysat", "dysat:DySAT", "Self-attention over neighbours, then over time", "Sankar et al., WSDM 2020"),
    (
        "evolvegcn",
        "evolvegcn:EvolveGCN",
        "Graph convolutions whose weights a recurrent cell evolves",
        "Pareja et al., AAAI 2020",
    ),
    (
        "roland",
        "roland:ROLAND",
        "A graph network with a recurrent node state at every layer",
        "You, Du and Leskovec, KDD 2022",
    ),
    (
        "gclstm",
        "gclstm:GCLSTM",
        "An LSTM whose states pass through graph convolutions",
        "Chen, Wang and Xu, Applied Intelligence 2022",
    ),
)


@hookimpl
def tnbench_models() -> Iterator[Spec]:
    for name, target, summary, citation in _MODELS:
        shaped = _TUNED_ON + ("dblp5-graph",) * (name in _FROZEN) + _ALSO_TUNED_ON.get(name, ())
        yield Spec(
            name, f"{__name__}.{target}", summary, _TASKS, revision=2, citation=citation, tuned_on=shaped
        )
    summary = "A control: the decoder that reads a pair's own past, with no encoder"
    yield Spec("history", f"{__name__}.history:History", summary, _TASKS[1:], tuned_on=_HEAD_TUNED_ON)
