"""From what the user asked for to the rows of a table."""

import dataclasses
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial

from tnbench import registry
from tnbench.core import parameters
from tnbench.core.errors import InputError, Unavailable, Unsuitable
from tnbench.core.scores import Design
from tnbench.core.specs import Reported, Suite
from tnbench.data.loading import Data, load_data, named
from tnbench.registry.components import Component, choose, does, space_of
from tnbench.runner.suites import selected
from tnbench.store.records import ADAPTER, Identity, Names, Record

DEFAULT_SUITE = "quick"


@dataclass(frozen=True)
class Request:
    """Tasks and models are what `choose` takes; data sets are names or loaded `Data`.

    With a suite, which is the default when no data set is named, `tasks` selects among its comparisons, and
    `datasets` and `models` replace its own.
    """

    suite: str | None = None
    tasks: Sequence[object] = ()
    datasets: Sequence[str | Data] = ()
    models: Sequence[object] = ()
    seeds: Sequence[int] = (0,)
    tune: int = 0


@dataclass(frozen=True, eq=False)
class PlannedRow:
    task: Component
    data: Data
    model: Component
    design: Design
    identity: Identity

    @property
    def names(self) -> Names:
        return Names(self.task.label, self.data.label, self.model.label)

    @property
    def display(self) -> dict[str, str]:
        return _display(self.data.display, self.model)

    @property
    def is_local(self) -> bool:
        """Whether it runs any code that has no release."""
        return "source" in self.identity.model | self.identity.task

    @cached_property
    def bytes_needed(self) -> float:
        """Roughly a fold's peak memory: the libraries, the harness's share, and what the model declares."""
        network, declared = self.data.dataset.network, getattr(self.model.instance, "bytes_needed", None)
        attributes = 0 if network.attributes is None else 3 * network.attributes.nbytes
        own = 2.5e8 + 150 * network.edges + 200 * network.nodes + attributes
        return own + (float(declared(network)) if declared else 0)

    def blanks(self) -> list[Record]:
        """A record for each fold, with no result yet."""
        return [Record(self.identity, self.names, self.design, fold) for fold in range(self.design.folds)]


@dataclass(frozen=True)
class Skip:
    """A row that cannot run, and so has no records."""

    names: Names
    tune: int
    reason: str
    display: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Plan:
    rows: list[PlannedRow] = field(default_factory=list)
    skips: list[Skip] = field(default_factory=list)
    reported: Sequence[Reported] = ()


def design_of(task: Component, data: Data) -> Design:
    """Raises `Unsuitable` if the task does not fit the data."""
    if reason := data.dataset.unsuitable.get(task.spec.name):
        raise Unsuitable(reason)
    design: Design = task.instance.design(data.dataset)
    return design


def digest_for(task: Component, data: Data) -> str:
    """Identifies all of the data that the task reads."""
    return (
        str(task.instance.digest(data.dataset)) if hasattr(task.instance, "digest") else data.dataset.digest
    )


def make_plan(request: Request) -> Plan:
    suite = None
    if request.suite or not request.datasets:
        suite = registry.find("suites", request.suite or DEFAULT_SUITE).spec.resolve()
    plan = Plan(reported=suite.reported if suite else _published())
    # Every name is resolved before any data is loaded, so that a typing error is reported at once.
    comparisons = list(_comparisons(request, suite))
    load, identity_of = cache(partial(_load, skippable=not request.datasets)), cache(Component.identity)
    for task, datasets, models in comparisons:
        for wanted in datasets:
            shown, label = named(wanted) if isinstance(wanted, str) else (wanted.display, wanted.label)
            data = load(wanted) if isinstance(wanted, str) else wanted
            try:
                if isinstance(data, Unavailable):
                    raise Unsuitable(data)
                design, digest = design_of(task, data), digest_for(task, data)
            except Unsuitable as reason:
                plan.skips.extend(
                    Skip(Names(task.label, label, m.label), request.tune, str(reason), _display(shown, m))
                    for m in models
                )
                continue
            for model in models:
                space = parameters.describe(space_of(model)) if request.tune else {}
                adapter = {} if does(model, task) else {ADAPTER: task.instance.adapted_digest(data.dataset)}
                subject = identity_of(task), digest, identity_of(model) | adapter
                identities = (
                    Identity(*subject, seed, request.tune, space) for seed in sorted(set(request.seeds))
                )
                plan.rows.extend(PlannedRow(task, data, model, design, identity) for identity in identities)
    if not plan.rows and request.datasets:  # a suite's own data sets are shown as skipped
        reasons = dict.fromkeys(f"{s.names.task} on {s.names.dataset}: {s.reason}" for s in plan.skips)
        raise InputError("nothing can run:\n  " + "\n  ".join(reasons))
    return plan if suite or request.tasks else _without_unasked_skips(plan)


def _published() -> list[Reported]:
    """The built-in suites' figures, which also stand beside a row that is run alone under the same names."""
    suites = [e.spec for e in registry.discover()["suites"].values() if registry.is_built_in(e.distribution)]
    return [figure for spec in suites for figure in spec.resolve().reported]


def _display(dataset: str | None, model: Component) -> dict[str, str]:
    return {part: name for part, name in [("dataset", dataset), ("model", model.display)] if name}


def _without_unasked_skips(plan: Plan) -> Plan:
    """The user asked for whichever tasks fit. Only a data set or a model that is left with none is news."""
    datasets, models = {row.data.label for row in plan.rows}, {row.model.label for row in plan.rows}
    left = [s for s in plan.skips if s.names.dataset not in datasets or s.names.model not in models]
    return dataclasses.replace(plan, skips=left)


def _load(name: str, skippable: bool) -> Data | Unavailable:
    try:
        return load_data(name)
    except Unavailable as error:
        if not skippable:
            raise
        print(f"warning: {name} is skipped: {error}", file=sys.stderr)
        return error


def _comparisons(
    request: Request, suite: Suite | None
) -> Iterator[tuple[Component, Sequence[str | Data], list[Component]]]:
    chosen: Callable[[registry.Kind, str], Component] = cache(choose)
    tasks = [choose("tasks", task) for task in request.tasks]
    models = [choose("models", model) for model in request.models]
    wanted: list[tuple[Component, Sequence[str | Data], Sequence[str]]] = []
    if suite is None:
        for task in tasks or [
            chosen("tasks", spec.name) for spec in registry.specs("tasks") if not spec.only_when_named
        ]:
            defaults = [m.name for m in registry.specs("models") if m.is_default(task.spec.name)]
            wanted.append((task, request.datasets, defaults))
    else:
        for task, comparison in selected(suite, tasks):
            wanted.append((task, request.datasets or comparison.datasets, comparison.models))
    used: set[Component | str] = set()
    for task, datasets, usual in wanted:
        asked = models or [chosen("models", name) for name in usual]
        able = [model for model in asked if does(model, task, adapted=bool(tasks or suite))]
        if able:
            used.update([task.spec.name, *able])
            controls = {m.name for m in registry.specs("models") if m.control and task.spec.name in m.tasks}
            controls -= {model.spec.name for model in able}
            yield task, datasets, able + [chosen("models", name) for name in sorted(controls)]
    for model in models:
        if model not in used:
            needs = dict.fromkeys(f"{task.instance.method} for {task.spec.name}" for task, _, _ in wanted)
            raise InputError(f"{model.label} does none of the tasks; it would need {' or '.join(needs)}")
    for task in tasks:
        if task.spec.name not in used:
            raise InputError(f"none of the models does {task.label}; see `tnbench list models`")
