"""The one training loop and its heads. A neural model supplies only an encoder."""

from tnbench.neural.graph import Graph, SparseMatrix
from tnbench.neural.model import NeuralModel
from tnbench.neural.training import Encoding, Training, train

__all__ = ["Encoding", "Graph", "NeuralModel", "SparseMatrix", "Training", "train"]
