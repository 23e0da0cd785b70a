"""The training loop: Adam, mini-batches, early stopping on validation, and the best weights."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor, nn

from tnbench.core.arrays import Floats
from tnbench.core.context import current_job
from tnbench.core.errors import Unsuitable
from tnbench.core.parameters import Count, Fraction, NonNegative, Positive
from tnbench.core.saving import is_restoring, learned
from tnbench.core.scores import CAPPED, Metric

LOSS = Metric("loss", better="lower", percent=False)
STORED_EPOCHS = 24
"""A record keeps about this many rows of a training curve."""

Batches: TypeAlias = Callable[[], Iterable[tuple[Any, ...]]]
"""Draws an epoch's batches. Each is the arguments of one call of the loss."""
Curve: TypeAlias = dict[str, list[float]]
"""The columns ``epoch``, ``training_loss`` and ``validation_METRIC``."""


@dataclass(frozen=True, kw_only=True)
class Training:
    epochs: Count = 200
    """The most epochs. A row whose folds reach this limit gets a footnote."""
    patience: Count | None = None
    """Optimiser steps without a gain on validation before training stops; never fewer than three epochs. By default
    20 where validation measures a loss, and 40 where it measures a ranking, which moves less steadily."""
    min_delta: NonNegative | None = None
    """The least improvement that counts as a gain. By default 0.005 of a loss, and 0.001 of a ranking metric."""
    learning_rate: Positive = 0.01
    weight_decay: NonNegative = 1e-4
    """The L2 penalty on weight matrices, as a term of the gradient."""
    batch_size: Count | None = None
    """The most nodes in a batch. By default 256, or a quarter of them if that is more: most encoders visit the
    whole graph for every batch, so with a fixed size an epoch would grow with the square of the network."""
    clip: Positive | None = 1.0
    """The largest norm of a gradient."""
    averaging: Fraction = 0.9
    """The decay of the weights' moving average, which is what is validated and kept; 0 for the weights themselves."""

    def batch_of(self, items: int) -> int:
        return self.batch_size or max(256, math.ceil(items / 4))


def shuffled(items: int, settings: Training, device: torch.device) -> Batches:
    """Batches of the indices below `items`. A single batch keeps its order, so that encoders can cache for it."""
    count = math.ceil(items / settings.batch_of(items))
    order = torch.randperm if count > 1 else torch.arange
    return lambda: [(batch,) for batch in order(items).to(device).tensor_split(count)]


def train(
    module: nn.Module,
    settings: Training,
    batches: Batches,
    loss: Callable[..., Tensor],
    validation: Callable[[], float],
    metric: Metric = LOSS,
) -> Curve:
    """Trains `module` until the `metric` that `validation` measures stops improving, and returns the curve.

    The module is left in evaluation mode, with the weights of its best epoch. Those are what a fit saves, with the
    module's buffers.
    """
    if current_job().learned is None:
        return _train(module, settings, batches, loss, validation, metric)
    curve, weights = learned(
        "weights", lambda: (_train(module, settings, batches, loss, validation, metric), _weights(module))
    )
    if is_restoring():
        _restore(module, weights)
    return curve


def _tensors(module: nn.Module) -> dict[str, Tensor]:
    return dict(module.named_parameters()) | dict(module.named_buffers())


def _weights(module: nn.Module) -> dict[str, Floats]:
    return {
        name: value.numpy(force=True)
        for name, value in _tensors(module).items()
        if value.layout == torch.strided
    }


def _restore(module: nn.Module, weights: dict[str, Floats]) -> None:
    tensors = _tensors(module.eval())
    for name, values in weights.items():
        if name not in tensors or tensors[name].shape != values.shape:
            raise Unsuitable(f"the shape of its weights {name} depends on the nodes or the steps")
        tensors[name].detach().copy_(torch.from_numpy(values))


def _train(
    module: nn.Module,
    settings: Training,
    batches: Batches,
    loss: Callable[..., Tensor],
    validation: Callable[[], float],
    metric: Metric,
) -> Curve:
    trainer, sign = Trainer(module, settings, batches, loss), 1 if metric.better == "higher" else -1
    patience, min_delta = (20, 0.005) if metric == LOSS else (40, 0.001)
    patience = settings.patience or patience
    min_delta = min_delta if settings.min_delta is None else settings.min_delta
    losses, scores = [], []
    best, best_epoch, best_weights = -math.inf, 0, None
    to_beat, gained_epoch, gained_update = -math.inf, 0, 0
    for epoch in range(settings.epochs):
        losses.append(trainer.epoch())
        with trainer.averaged():
            scores.append(validation())
            if sign * scores[-1] > best:
                best, best_epoch = sign * scores[-1], epoch
                best_weights = {name: value.clone() for name, value in module.state_dict().items()}
        if best > to_beat:
            to_beat, gained_epoch, gained_update = best + min_delta, epoch, trainer.updates
        if trainer.updates - gained_update >= patience and epoch - gained_epoch >= min(patience, 3):
            break
    else:
        current_job().footnotes.append(CAPPED)
    if best_weights is None:
        raise FloatingPointError(f"training diverged: no validation {metric.name} was finite")
    module.load_state_dict(best_weights)
    curve: Curve = {"epoch": list(range(1, len(scores) + 1)), "training_loss": losses}
    curve[f"validation_{metric.name}"] = scores
    current_job().facts.update(
        epochs=len(scores), best_epoch=best_epoch + 1, curve=_thinned(curve, best_epoch)
    )
    return curve


def _thinned(curve: Curve, best: int) -> dict[str, list[float | None]]:
    """Evenly spaced rows and the best one, to four digits. JSON has no NaN, so None stands for it."""
    spaced = np.linspace(0, len(curve["epoch"]) - 1, STORED_EPOCHS).round().astype(int)
    rows = np.union1d(spaced, [best])

    def brief(value: float) -> float | None:
        return value if isinstance(value, int) else float(f"{value:.4g}") if math.isfinite(value) else None

    return {name: [brief(column[row]) for row in rows] for name, column in curve.items()}


class Trainer:
    """The optimiser, and the moving average of the weights."""

    def __init__(
        self, module: nn.Module, settings: Training, batches: Batches, loss: Callable[..., Tensor]
    ) -> None:
        self.module, self.settings, self.batches, self.loss, self.updates = module, settings, batches, loss, 0
        weights: list[Tensor] = [weight for weight in module.parameters() if weight.requires_grad]
        self.weights = weights
        self.averages, self.spare = ([weight.detach().clone() for weight in weights] for _ in range(2))
        groups: list[dict[str, Any]] = [
            {"params": [w for w in weights if w.ndim > 1], "weight_decay": settings.weight_decay},
            {"params": [w for w in weights if w.ndim <= 1]},
        ]
        self.optimiser = torch.optim.Adam(groups, settings.learning_rate, fused=True)

    def epoch(self) -> float:
        """Takes one step for each batch, and returns their mean loss."""
        self.module.train()
        return torch.stack([self.step(*batch) for batch in self.batches()]).mean().item()

    def step(self, *batch: Any) -> Tensor:
        self.optimiser.zero_grad()
        value = self.loss(*batch)
        value.backward()  # type: ignore[no-untyped-call]
        if self.settings.clip:
            nn.utils.clip_grad_norm_(self.weights, self.settings.clip, foreach=True)
        self.optimiser.step()
        self.updates += 1
        share = max(1 - self.settings.averaging, 3 / (self.updates + 2))  # the start is soon forgotten
        with torch.no_grad():
            torch._foreach_lerp_(self.averages, self.weights, share)
        return value.detach()

    @contextmanager
    def averaged(self) -> Iterator[None]:
        """The module in evaluation mode, without gradients, and with the averages in place of its weights."""
        self.module.eval()
        with torch.no_grad():
            torch._foreach_copy_(self.spare, self.weights)
            torch._foreach_copy_(self.weights, self.averages)
            yield
            torch._foreach_copy_(self.weights, self.spare)
