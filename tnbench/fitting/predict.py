"""Applying a saved fit to newer data."""

import dataclasses
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tnbench import registry
from tnbench.core import parameters
from tnbench.core.context import Learned
from tnbench.core.dataset import Dataset
from tnbench.core.errors import InputError, Unsuitable
from tnbench.core.outputs import node_table
from tnbench.data.loading import Data
from tnbench.data.readers.options import overridden
from tnbench.fitting import matching, saved
from tnbench.fitting.fit import fit, fit_or_restore
from tnbench.fitting.fitted import Fitted
from tnbench.fitting.folder import MANIFEST
from tnbench.registry.components import Component, choose

REFIT = "add --refit to fit the model again on the newer data"


class SavedFit:
    """A folder that `fit` wrote."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            self.about = json.loads((folder / MANIFEST).read_bytes())
            self.seed, self.label = int(self.about["seed"]), str(self.about["dataset"]["name"])
            self.names = {kind: str(self.about[kind]["name"]) for kind in ("model", "task")}
            self.parameters = {kind: dict(self.about[kind]["parameters"]) for kind in self.names}
        except (FileNotFoundError, NotADirectoryError):
            raise InputError(f"{folder} holds no fit; `tnbench fit --out {folder}` writes one") from None
        except (LookupError, TypeError, ValueError) as error:
            raise InputError(f"{folder / MANIFEST} is damaged: {error!r}") from None
        self.saved = saved.Saved.read(folder / saved.FILE) if (folder / saved.FILE).exists() else None

    def options(self, given: dict[str, Any], refit: bool) -> dict[str, Any]:
        """How to read a newer file: as the first was read, with its tables of nodes if they are still there."""
        first = dict(self.saved.dataset.notes.get("options", {})) if self.saved else {}
        if given.get("labels") and not refit:
            raise InputError("--labels has no effect without --refit: a saved fit has its own labels")
        gone = {name for name in ("labels", "features") if not Path(first.get(name, "")).is_file()}
        gone |= set() if refit else {"labels"}
        return overridden({name: value for name, value in first.items() if name not in gone}, given)

    def predict(self, data: Data | None, model: object, refit: bool, device: str) -> Fitted:
        chosen, task = self._component("model", model), self._component("task", None)
        if self.saved is None:
            if not (refit and data):
                raise InputError(f"{self.folder} holds no saved model; give the data with -d, and {REFIT}")
            return fit(chosen, data, task, self.seed, device)
        old, new = self.saved.dataset, data or Data(self.label, self.saved.dataset)
        matching.check_alike(old.network, new.dataset.network)
        if refit:
            whole = _relabelled(matching.joined(old, new.dataset, with_new_nodes=True), new.dataset)
            return _for_newer(
                fit(chosen, Data(new.label, whole), task, self.seed, device), old, new.dataset, whole
            )
        if self.saved.learned is None:
            raise InputError(f"{chosen.label} cannot be saved without running code from the file; {REFIT}")
        if chosen.identity() != self.about["model"]:
            raise InputError(f"{chosen.label} has changed since this fit was made; {REFIT}")
        for with_new_nodes in (True, False):
            whole = matching.joined(old, new.dataset, with_new_nodes)
            state = Learned(dict(self.saved.learned), True, matching.arrivals(old.network, whole.network))
            try:
                fitted = fit_or_restore(chosen, Data(new.label, whole), task, self.seed, device, state)
            except Unsuitable as reason:
                refusal = f"{chosen.label} cannot be applied to {new.label}: {reason}"
            else:
                return _for_newer(fitted, old, new.dataset, whole)
        raise InputError(refusal)

    def _component(self, kind: str, given: object) -> Component:
        """An installed one, or the user's. A file that a fit names is never run, since anyone may have written it."""
        plural: Any = f"{kind}s"
        name = self.names[kind]
        if given is None and name not in registry.discover()[plural]:
            advice = (
                "install it, or name its file as in -m FILE.py:Class" if kind == "model" else "install it"
            )
            raise InputError(f"this fit is of the {kind} {name}, which is not installed; {advice}")
        found = choose(plural, name if given is None else given)
        if found.spec.name != name:
            raise InputError(f"this fit is of the {kind} {name}, not of {found.spec.name}")
        current = found.identity()["parameters"]
        values = {
            k: v for k, v in self.parameters[kind].items() if k not in found.given and current.get(k, v) != v
        }
        try:
            instance = dataclasses.replace(found.instance, **values) if values else found.instance
        except (TypeError, ValueError) as error:
            raise InputError(f"{name}: {error}") from None
        parameters.check(instance, name, list(values))
        return dataclasses.replace(found, instance=instance)


def _relabelled(whole: Dataset, new: Dataset) -> Dataset:
    """With the newer data's fixed labels, where it has them."""
    if new.labels is None or new.labels.ndim > 1 or (whole.labels is not None and whole.labels.ndim > 1):
        return whole
    before, after = (
        {
            node: data.classes[label]
            for node, label in zip(matching.nodes_of(data.network), labels, strict=False)
            if label >= 0
        }
        for data, labels in [(whole, () if whole.labels is None else whole.labels), (new, new.labels)]
    )
    named = before | after
    codes, classes = pd.factorize(
        pd.Series([named.get(node) for node in matching.nodes_of(whole.network)]), sort=True
    )
    return dataclasses.replace(whole, labels=codes, classes=list(classes))


def _for_newer(fitted: Fitted, old: Dataset, new: Dataset, whole: Dataset) -> Fitted:
    """Keeps the rows about the newer data's nodes, and lists those of its nodes that got no answer."""
    network, names = whole.network, set(new.network.names)
    linked = np.unique(np.concatenate([np.concatenate(step.arrays[:2]) for step in network.entries]))
    ends = names | {network.names[node] for node in linked.tolist()}
    for name, table in fitted.tables.items():
        for column in table.columns.intersection(["node", "source", "target"]):
            table = table[table[column].isin(names if column == "node" else ends)]
        fitted.tables[name] = table.reset_index(drop=True)
    if earlier := network.steps - new.network.steps:
        fitted.notes.append(
            f"the fit's {earlier} snapshots from before {new.network.times[0]} were put before the newer ones"
        )
    answered = set(matching.nodes_of(network))
    if left_out := [
        place for place, node in enumerate(matching.nodes_of(new.network)) if node not in answered
    ]:
        fitted.tables["unanswered-nodes"] = node_table(Dataset(new.network), np.array(left_out))
        lacking = old.network.attributes is not None and new.network.attributes is None
        why = (
            "they have no attributes; give --features"
            if lacking
            else f"the model cannot answer for them; {REFIT}"
        )
        fitted.notes.append(f"{len(left_out):,} new nodes, which unanswered-nodes lists, are left out: {why}")
    return fitted
