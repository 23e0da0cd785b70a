"""The training loop: Adam, mini-batches, early stopping on validation, and the best weights."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from tnbench.context import current_job
from tnbench.neural.graph import Graph
from tnbench.parameters import Count, NonNegative, Positive


class Encoding(NamedTuple):
    """What an encoder returns if it has a penalty to add to the loss. Otherwise the embeddings alone will do."""

    embeddings: Tensor  # (steps, len(nodes), size)
    penalty: Tensor | float = 0.0


def encode(encoder: nn.Module, graph: Graph, nodes: Tensor) -> Encoding:
    output = encoder(graph, nodes)
    return Encoding(output) if isinstance(output, Tensor) else Encoding(*output)


@torch.no_grad()
def embedding_size(encoder: nn.Module, graph: Graph) -> int:
    return encode(encoder.eval(), graph, graph.tensor([0])).embeddings.shape[-1]


@dataclass(frozen=True, kw_only=True)
class Training:
    epochs: Count = 200
    patience: Count = 20
    """Epochs without a better validation loss before training stops."""
    learning_rate: Positive = 0.01
    weight_decay: NonNegative = 1e-4
    """The L2 penalty, as a term of the gradient."""
    batch_size: Count = 2048
    """The most nodes in a batch."""


def train(
    module: nn.Module,
    settings: Training,
    items: int,
    loss: Callable[[Tensor], Tensor],
    validation_loss: Callable[[], float],
    batches: int | None = None,
) -> list[float]:
    """Trains `module` and leaves it with its best weights, in evaluation mode. Returns the validation losses.

    `loss` gets a batch of indices below `items`. By default an epoch has as few `batches` as the batch size
    allows.
    """
    batches = batches or math.ceil(items / settings.batch_size)
    optimiser = torch.optim.Adam(
        module.parameters(), settings.learning_rate, weight_decay=settings.weight_decay, fused=True
    )
    history: list[float] = []
    best, best_epoch, best_weights = math.inf, 0, None
    for epoch in range(settings.epochs):
        module.train()
        for batch in torch.randperm(items).tensor_split(batches):
            optimiser.zero_grad()
            loss(batch).backward()  # type: ignore[no-untyped-call]
            optimiser.step()
        module.eval()
        with torch.no_grad():
            history.append(validation_loss())
        if history[-1] < best:
            best, best_epoch = history[-1], epoch
            best_weights = {name: value.clone() for name, value in module.state_dict().items()}
        elif epoch - best_epoch >= settings.patience:
            break
    if best_weights is None:
        raise FloatingPointError("training diverged: no validation loss was finite")
    module.load_state_dict(best_weights)
    current_job().facts.update(epochs=len(history), best_epoch=best_epoch + 1)
    return history
