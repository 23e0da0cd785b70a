import torch

from tnbench.neural import Graph
from tnbench_datasets.planted import Planted


def planted(**parameters):
    return Planted(**parameters).load()


def graph_of(network):
    return Graph(network, torch.device("cpu"))
