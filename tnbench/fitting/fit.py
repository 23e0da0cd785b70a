"""Fitting one model on all of one data set, in this process."""

import dataclasses
import tempfile
from pathlib import Path

import numpy as np

from tnbench.core.context import JobContext, Learned, entered
from tnbench.core.errors import InputError, Unsuitable
from tnbench.core.interfaces import Fit
from tnbench.data.loading import Data
from tnbench.fitting import inspection
from tnbench.fitting.fitted import Fitted
from tnbench.fitting.saved import Saved, packed
from tnbench.registry.components import Component, does, tasks_by_method


def fit(model: Component, data: Data, task: Component | None, seed: int, device: str) -> Fitted:
    task, state = task or _only_task(model), Learned()
    try:
        fitted = fit_or_restore(model, data, task, seed, device, state)
    except Unsuitable as reason:
        raise InputError(f"{model.label} cannot do {task.spec.name} on {data.label}: {reason}") from None
    savable = getattr(_stand_in(model, task), "savable", False)
    try:
        packed(state.values, {})
    except TypeError:
        savable = False
    if not savable:
        fitted.notes.append(f"{model.label} cannot be saved, so `tnbench predict` will need --refit")
    fitted.saved = Saved(data.dataset, state.values if savable else None)
    return fitted


def fit_or_restore(
    model: Component, data: Data, task: Component, seed: int, device: str, state: Learned
) -> Fitted:
    dataset = data.dataset
    method = task.instance.method
    if not does(model, task):
        raise InputError(f"{model.label} does not do {task.spec.name}: it has no {method}")
    if not all(hasattr(task.instance, member) for member in ("arguments", "outputs")):
        raise InputError(
            f"{task.spec.name} has no fit on all the data: a task needs `arguments` and `outputs` for that"
        )
    about = {
        "model": model.identity(),
        "task": task.identity(),
        "dataset": {"name": data.label, "digest": dataset.digest},
        "seed": seed,
    }
    with (
        tempfile.TemporaryDirectory(prefix="tnbench-") as scratch,
        entered(JobContext(seed, device, Path(scratch))) as job,
    ):
        if reason := dataset.unsuitable.get(task.spec.name):
            raise Unsuitable(reason)
        protocol = task.instance
        if hasattr(protocol, "adapted") and not state.restoring:
            protocol = protocol.adapted(model.instance, dataset, seed)
        arguments = protocol.arguments(dataset, seed)
        with entered(dataclasses.replace(job, learned=state)):
            predictor = getattr(_stand_in(model, task), method)(*arguments, np.random.default_rng(seed))
        about["fit"] = dict(job.facts)
        outputs = protocol.outputs(Fit(model.instance, predictor, dataset, seed, state.restoring))
        fitted = Fitted(**vars(outputs) | {"predictor": outputs.predictor or predictor}, about=about)
        inspection.add(fitted, dataset)
    return fitted


def _stand_in(model: Component, task: Component) -> object:
    return task.instance.savable(model.instance) if hasattr(task.instance, "savable") else model.instance


def _only_task(model: Component) -> Component:
    """Tasks that call the same method give the same fit."""
    groups = list(tasks_by_method(model).values())
    first, *others = [
        tasks for tasks in groups if not getattr(tasks[0].instance, "secondary", False)
    ] or groups
    if others:
        names = [task.label for tasks in (first, *others) for task in tasks]
        raise InputError(f"{model.label} does {', '.join(names)}; name the task")
    return first[0]
