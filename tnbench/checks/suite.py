"""Which checks apply to a model, and running one."""

import dataclasses
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import cloudpickle
from threadpoolctl import threadpool_limits

from tnbench import parameters, registry
from tnbench.checks import general, temporal
from tnbench.checks.networks import varieties
from tnbench.checks.trials import TRIALS, LinkTrial, NodeTrial, Trial
from tnbench.checks.verdicts import CheckFailed
from tnbench.choices import Choice, choose
from tnbench.context import JobContext, entered
from tnbench.encoders import probe
from tnbench.errors import InputError, InvalidPrediction, Unsuitable
from tnbench.runner import tuning
from tnbench.runner.plan import does
from tnbench.sources import own_place

EPOCHS = 3


@dataclass(frozen=True)
class Check:
    """Calling it raises `CheckFailed`, or returns a note: "" if it passed in full, or what did not apply."""

    method: str
    name: str
    run: Callable[[], str | None] = field(repr=False)
    contract: str = field(repr=False)

    def __str__(self) -> str:
        return f"{self.method}: {self.name}"

    def __call__(self) -> str:
        with _like_a_worker(), _explained(self.contract):
            return self.run() or ""


class Subject:
    """One protocol of one model. Its checks share a fit."""

    def __init__(self, kind: type[Trial], model: object) -> None:
        self.kind, self.model = kind, model

    @cached_property
    def trials(self) -> dict[str, Trial]:
        return {name: self.kind(self.model, dataset) for name, dataset in varieties().items()}

    def _answered(self) -> Iterator[tuple[str, Trial]]:
        for name, trial in self.trials.items():
            with suppress(Unsuitable), _explained(self.kind.contract, f"on {name}: "):
                trial.answers  # noqa: B018
                yield name, trial

    @cached_property
    def trial(self) -> Trial:
        for _, trial in self._answered():
            return trial
        raise CheckFailed(
            "it raises Unsuitable on every network", "Raise it only on data that it cannot handle."
        )

    def answers(self) -> str:
        """Answers have the right shape, are finite and lie in range, on every kind of network."""
        self.trial  # noqa: B018
        accepted = dict(self._answered())
        return "; ".join(f"declines {name}" for name in self.trials if name not in accepted)

    def apply(self, check: Callable[[Any], None]) -> str | None:
        if check is temporal.causal_encoder and not probe(self.trial.predictor, self.trial.network):
            return "it has no encoder"
        if check is temporal.rows and not hasattr(self.trial.predictor, "rows"):
            return "it has no rows method"
        check(self.trial)
        return None

    def checks(self) -> list[Check]:
        wanted: list[Callable[[Any], None]] = [
            general.inputs,
            general.repeatable,
            general.order,
            general.batch,
        ]
        if self.kind in (NodeTrial, LinkTrial):
            wanted.append(temporal.causal_encoder)
        if self.kind is LinkTrial:
            wanted += [temporal.causal_predictor, temporal.latest_step, temporal.rows]
        runs = {"answers": self.answers} | {
            c.__name__.replace("_", "-"): partial(self.apply, c) for c in wanted
        }
        return [Check(self.kind.method, name, run, self.kind.contract) for name, run in runs.items()]


def checks_of(model: object) -> list[Check]:
    """The checks that apply to a model: a name, ``FILE.py:Class``, a class or an instance.

    A parameter `epochs` that was left at its default is cut to a few.
    """
    choice = choose("models", model)
    quick = choice.instance
    if parameters.values_of(quick).get("epochs") and "epochs" not in choice.given:
        with suppress(TypeError, ValueError):  # not a dataclass, or one that needs more epochs
            quick = dataclasses.replace(quick, epochs=min(quick.epochs, EPOCHS))
    kinds = [kind for kind in TRIALS if callable(getattr(quick, kind.method, None))]
    if not kinds:
        raise InputError(f"{choice.label} has none of {', '.join(kind.method for kind in TRIALS)}")
    definition = Check("model", "definition", partial(_definition, choice), _PLAIN_FIELDS)
    return [definition, *(check for kind in kinds for check in Subject(kind, quick).checks())]


def assert_conforms(model: object) -> None:
    """Raises `CheckFailed` at the first check that the model fails."""
    for check in checks_of(model):
        try:
            check()
        except CheckFailed as failure:
            raise CheckFailed(f"{check}: {failure.problem}", failure.fix) from failure.__cause__


_PLAIN_FIELDS = (
    "Make the model a frozen dataclass whose fields are numbers, text, booleans or None, name only those fields "
    "in `space`, and build everything else inside the fit method."
)


def _definition(choice: Choice) -> None:
    """A record can name the model, a worker can receive it, and it does the tasks that it is registered for."""
    choice.identity()
    tuning.describe(tuning.space_of(choice))
    cloudpickle.dumps(choice.instance)
    for name in choice.spec.tasks:
        if name not in registry.discover()["tasks"] or not does(choice, choose("tasks", name)):
            raise CheckFailed(
                f"it is registered for {name!r}, which is no task that it has a method for",
                "Correct `tasks` in its Spec; `tnbench list tasks` shows the names.",
            )


@contextmanager
def _like_a_worker() -> Iterator[None]:
    """One thread of the CPU, where floating-point sums repeat exactly."""
    with ExitStack() as stack:
        stack.enter_context(entered(JobContext(device="cpu")))
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        stack.enter_context(threadpool_limits(1))
        yield


@contextmanager
def _explained(contract: str, where: str = "") -> Iterator[None]:
    try:
        yield
    except (CheckFailed, Unsuitable):
        raise
    except (InputError, InvalidPrediction) as error:
        raise CheckFailed(f"{where}{error}", _NOT_FINITE if "NaN" in str(error) else contract) from None
    except (Exception, SystemExit) as error:
        fix = general.COPY_FIRST if "read-only" in str(error) else contract
        raise CheckFailed(f"{where}{type(error).__name__}: {error}{own_place(error)}", fix) from error


_NOT_FINITE = (
    "Look for a division by zero or a log of zero: a node may have no link, and a snapshot none at all."
)
