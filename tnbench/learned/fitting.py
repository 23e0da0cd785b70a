"""Fitting one model on all of one data set, in this process."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from tnbench import registry
from tnbench.choices import Choice, Data, choose
from tnbench.context import JobContext, entered
from tnbench.errors import InputError, Unsuitable
from tnbench.learned import clusters, inside, links, nodes, weights
from tnbench.learned.fitted import Fitted
from tnbench.runner.execute import Settings
from tnbench.runner.plan import does
from tnbench.tasks.clustering import Clustering

_FITTERS: dict[str, Callable[..., Fitted]] = {
    "fit_nodes": nodes.fit,
    "fit_links": links.fit,
    "fit_weights": weights.fit,
}


def fit(model: Choice, data: Data, task: Choice | None, seed: int, device: str) -> Fitted:
    Settings(device=device)  # refuses a device that is not there
    task, dataset = task or _only_task(model), data.dataset
    method = task.instance.method
    if not does(model, task):
        raise InputError(f"{model.label} does not do {task.spec.name}: it has no {method}")
    if not isinstance(task.instance, Clustering):
        if method not in _FITTERS:
            raise InputError(f"fit cannot tell what a model learns from {task.spec.name}")
        if task.given:
            raise InputError(f"{task.label}: {task.given[0]} has no effect on a fit of all the data")
    about = {
        "model": model.identity(),
        "task": task.identity(),
        "dataset": {"name": data.label, "digest": dataset.digest},
        "seed": seed,
    }
    rng = np.random.default_rng(seed)
    with (
        tempfile.TemporaryDirectory(prefix="tnbench-") as scratch,
        entered(JobContext(seed, device, Path(scratch))) as job,
    ):
        try:
            if reason := dataset.unsuitable.get(task.spec.name):
                raise Unsuitable(reason)
            if isinstance(task.instance, Clustering):
                fitted = clusters.fit(model.instance, task.instance.fold(dataset, 0, seed), dataset, rng)
            else:
                fitted = _FITTERS[method](model.instance, dataset, seed, rng)
        except Unsuitable as reason:
            raise InputError(f"{model.label} cannot do {task.spec.name} on {data.label}: {reason}") from None
        inside.add(fitted, dataset)
    fitted.about = about | {"fit": job.facts}
    return fitted


def _only_task(model: Choice) -> Choice:
    """Tasks that call the same method give the same fit."""
    tasks = [task for spec in registry.specs("tasks") if does(model, task := choose("tasks", spec.name))]
    if not tasks:
        raise InputError(f"{model.label} has the method of no task; see `tnbench check`")
    if len({task.instance.method for task in tasks}) > 1:
        raise InputError(f"{model.label} does {', '.join(task.label for task in tasks)}; name the task")
    return tasks[0]
