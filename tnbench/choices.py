"""From a name as typed, or an object, to the model, task or data set that it stands for."""

import inspect
import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.metadata import Distribution
from pathlib import Path
from typing import Any

from tnbench import cache, hashing, parameters, registry, sources
from tnbench.errors import InputError
from tnbench.interfaces import Dataset
from tnbench.specs import Spec


@dataclass(frozen=True, eq=False)
class Choice:
    label: str
    """The name as typed."""
    spec: Spec
    instance: Any
    given: Sequence[str] = ()
    """The parameters that the user set; tuning leaves them alone."""
    distribution: Distribution | None = field(default=None, repr=False)

    def identity(self) -> dict[str, Any]:
        """All that decides its behaviour, as JSON values."""
        try:
            values = json.loads(json.dumps(parameters.values_of(self.instance), allow_nan=False))
        except (TypeError, ValueError) as error:
            raise InputError(f"{self.label}: parameters must be plain JSON values: {error}") from None
        identity = {"name": self.spec.name, "parameters": values, "revision": self.spec.revision}
        if loop := getattr(self.instance, "loop_revision", None):
            identity["loop"] = loop
        if not sources.is_released(self.distribution):
            identity["source"] = sources.digest_of(type(self.instance))
        return identity


def choose(kind: registry.Kind, what: object) -> Choice:
    """`what` is ``NAME``, ``FILE.py:Class``, either with ``:parameter=value,...``, a class or an instance."""
    if not isinstance(what, str):
        return _from_object(kind, what)
    name, settings = parameters.split(what)
    if ".py:" in name or name.endswith(".py"):
        cls = sources.load_class(name)
        entry = registry.Entry(Spec(cls.__name__, cls))
    else:
        entry = registry.find(kind, name)
        try:
            cls = entry.spec.resolve()
        except Exception as error:
            raise InputError(f"{name} cannot be loaded: {type(error).__name__}: {error}") from None
    return Choice(
        what, entry.spec, parameters.build(cls, name, settings), tuple(settings), entry.distribution
    )


def _from_object(kind: registry.Kind, what: object) -> Choice:
    instance = parameters.build(what, what.__name__, {}) if inspect.isclass(what) else what
    cls = type(instance)
    registered = registry.discover()[kind].values()
    path = f"{cls.__module__}:{cls.__qualname__}"
    entry = next(
        (e for e in registered if e.spec.target in (path, cls)), registry.Entry(Spec(cls.__name__, cls))
    )
    given = {k: v for k, v in parameters.values_of(instance).items() if v != getattr(cls, k, None)}
    label = ":".join(filter(None, [entry.spec.name, ",".join(f"{k}={v}" for k, v in given.items())]))
    return Choice(label, entry.spec, instance, tuple(given), entry.distribution)


@dataclass(frozen=True)
class Data:
    label: str
    dataset: Dataset
    spec: Spec | None = None
    """None for the user's own data."""


def is_file(text: str) -> bool:
    """Whether a data argument is a path. A registered name wins; ``./NAME`` means the file."""
    if text.partition(":")[0] in registry.discover()["datasets"] or ".py:" in text:
        return False
    return Path(text).exists() or any(mark in text.partition("=")[0] for mark in "./\\")


def load_data(text: str) -> Data:
    """A registered data set, built once and then read from the cache."""
    choice = choose("datasets", text)
    path = cache.folder() / "datasets" / hashing.digest(choice.identity())
    # A third party's loader may read files that change, and only it can know.
    built_in = registry.is_built_in(choice.distribution)
    dataset = cache.cached(path, choice.instance.load) if built_in else choice.instance.load()
    return announce(Data(text, dataset, choice.spec))


def announce(data: Data) -> Data:
    for warning in data.dataset.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    return data
