"""The commands as Python functions, for scripts and notebooks."""

import dataclasses
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

from tnbench.core.dataset import Dataset
from tnbench.core.errors import InputError
from tnbench.core.network import Network
from tnbench.data.loading import Data, announce, is_file, load_data, load_file
from tnbench.data.readers.frames import from_pandas
from tnbench.registry.assignments import local_modules
from tnbench.registry.components import choose
from tnbench.report import comparison
from tnbench.report.frame import to_frame
from tnbench.report.render import stored_report
from tnbench.report.running import run_and_report
from tnbench.report.selection import Filters
from tnbench.runner.execute import Settings
from tnbench.runner.plan import Request, make_plan

if TYPE_CHECKING:
    from tnbench.fitting.fitted import Fitted

DataLike: TypeAlias = str | os.PathLike[str] | Dataset | Network | pd.DataFrame
Folders: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
Names: TypeAlias = str | Sequence[str] | Mapping[str, str]
UNNAMED = "data"


def load(name: str | os.PathLike[str], **options: Any) -> Dataset:
    """A registered data set, such as ``"planted:nodes=500"``, or a file, which takes the `options` of `read`."""
    if not isinstance(name, str) or is_file(name):
        return load_file(name, **options).dataset
    if options:
        raise InputError(f"{', '.join(options)} would have no effect on {name}; write {name}:PARAMETER=VALUE")
    return load_data(name).dataset


def run(
    datasets: DataLike | Sequence[DataLike] | Mapping[str, DataLike] = (),
    models: object = (),
    tasks: object = (),
    *,
    suite: str | None = None,
    seed: int | Sequence[int] = 0,
    tune: int = 0,
    jobs: int | None = None,
    threads: int = 1,
    device: str = "auto",
    timeout: float | None = None,
    scheduler: str | None = None,
    shard: tuple[int, int] = (1, 1),
    results: str | os.PathLike[str] = "results",
    against: Folders = (),
    metric: str | None = None,
    layout: str = "tables",
) -> pd.DataFrame:
    """`tnbench run`, with a line for each task, data set and model.

    Each of the first three is one thing or a list. A model or a task is a name, ``FILE.py:Class``, a class or an
    instance. A dictionary gives data sets or models their display names. Several seeds are pooled in one row.
    A fold that fails shows in the column ``status``.
    """
    seeds: list[Any] = list(seed) if np.iterable(seed) and not isinstance(seed, str) else [seed]
    for each in seeds or [seed]:
        _require_whole(seed=(each, 0))
    _require_whole(tune=(tune, 0), jobs=(1 if jobs is None else jobs, 1), threads=(threads, 1))
    if timeout is not None and not timeout > 0:
        raise InputError(f"timeout must be above 0, not {timeout!r}")
    settings = Settings(Path(results).expanduser(), jobs, device, timeout, scheduler, shard, int(threads))
    if isinstance(datasets, Mapping):
        wanted = [_named(_data(what, str(name)), str(name)) for name, what in datasets.items()]
    else:
        given = _listed(datasets)
        names = [UNNAMED] if len(given) == 1 else [f"{UNNAMED}-{n + 1}" for n in range(len(given))]
        wanted = list(map(_data, given, names))
    if isinstance(models, Mapping):
        models = [
            dataclasses.replace(choose("models", what), display=str(name)) for name, what in models.items()
        ]
    plan = make_plan(
        Request(suite, _listed(tasks), wanted, _listed(models), list(map(int, seeds)), int(tune))
    )
    if any(row.is_local for row in plan.rows):
        settings = dataclasses.replace(settings, in_memory=local_modules())
    report, _ = run_and_report(
        plan, settings, _folders(against), layout, metric, in_order=bool(_listed(models))
    )
    return to_frame(report)


def leaderboard(
    results: Folders = "results",
    *,
    tasks: Names = (),
    datasets: Names = (),
    models: Names = (),
    metric: str | None = None,
    layout: str = "tables",
    attestations: str | os.PathLike[str] | None = None,
) -> pd.DataFrame:
    """`tnbench leaderboard`, with the columns of ``--format csv``. A notebook shows it as the command's tables.

    A dictionary of models or data sets chooses its values, and shows them under its keys.
    """
    filters = Filters(_names(tasks), _names(datasets), _names(models))
    attested = Path(attestations).expanduser() if attestations else None
    return to_frame(stored_report(_folders(results), filters, metric, layout, attested))


def compare(
    first: str,
    second: str,
    *,
    results: Folders = "results",
    tasks: Names = (),
    datasets: Names = (),
    metric: str | None = None,
    by: str | None = None,
) -> pd.DataFrame:
    """`tnbench compare`, with a line for each table, or for each group. A difference is `first` less `second`."""
    pairs = comparison.pairs_of(
        _folders(results), Filters(_names(tasks), _names(datasets)), [first, second], metric, by
    )
    return pd.DataFrame(comparison.objects(pairs)).astype({"low": "float64", "high": "float64"})


def predictions(
    dataset: str | os.PathLike[str], model: str, task: str, *, results: Folders = "results"
) -> pd.DataFrame:
    """`tnbench predictions`: a line for each test item of each fold and seed, under your own node names."""
    from tnbench.report import predictions

    return predictions.predictions(_folders(results), task, str(dataset), model)


def curves(
    results: Folders = "results", *, tasks: Names = (), datasets: Names = (), models: Names = ()
) -> pd.DataFrame:
    """`tnbench curves`: a line for each stored epoch of each fold of the neural models."""
    from tnbench.report import curves

    return curves.curves(_folders(results), Filters(_names(tasks), _names(datasets), _names(models)))


def fit(
    dataset: DataLike, model: object, task: object = None, *, seed: int = 0, device: str = "auto"
) -> "Fitted":
    """`tnbench fit`, in this process: the predictor, with what it learned as DataFrames and figures.

    The task may be left out if the model does only one.
    """
    from tnbench.fitting import fit as fitting  # a comparison needs no matplotlib

    _require_whole(seed=(seed, 0))
    Settings(device=device)  # refuses a device that is not there
    chosen = choose("models", model), None if task is None else choose("tasks", task)
    data = _data(dataset, UNNAMED)
    return fitting.fit(
        chosen[0], load_data(data) if isinstance(data, str) else data, chosen[1], int(seed), device
    )


def _folders(given: Folders) -> list[Path]:
    return [Path(folder).expanduser() for folder in _listed(given)]


def _names(given: Names) -> list[str]:
    return (
        [f"{name}={what}" for name, what in given.items()]
        if isinstance(given, Mapping)
        else list(map(str, _listed(given)))
    )


def predict(
    folder: str | os.PathLike[str],
    dataset: DataLike | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    model: object = None,
    refit: bool = False,
    device: str = "auto",
    **options: Any,
) -> pd.DataFrame:
    """`tnbench predict`: the main table for newer data, such as the predicted labels or the next links.

    Its ``attrs`` hold the "notes", and the new nodes that got no answer as "unanswered". `out` is a folder for all
    the tables and figures. The `options` override those with which the fit's file was read.
    """
    fitted = predicted(folder, dataset, out, model, refit, device, options)
    if out is not None:
        fitted.write(out)
    table, unanswered = next(iter(fitted.tables.values())), fitted.tables.get("unanswered-nodes")
    table.attrs = {
        "notes": fitted.notes,
        "unanswered": [] if unanswered is None else list(unanswered["node"]),
    }
    return table


def predicted(
    folder: str | os.PathLike[str],
    dataset: DataLike | None,
    out: str | os.PathLike[str] | None,
    model: object,
    refit: bool,
    device: str,
    options: Mapping[str, Any],
) -> "Fitted":
    from tnbench.fitting.predict import SavedFit

    Settings(device=device)  # refuses a device that is not there
    folder, given = (
        Path(folder).expanduser(),
        {name: value for name, value in options.items() if value is not None},
    )
    if out is not None and Path(out).expanduser().resolve() == folder.resolve():
        raise InputError(f"--out must be another folder than {folder}, or the fit would be replaced")
    saved = SavedFit(folder)
    data: str | Data | None = None
    if isinstance(dataset, os.PathLike) or (isinstance(dataset, str) and is_file(dataset)):
        data = load_file(dataset, **saved.options(given, refit))
    elif isinstance(dataset, pd.DataFrame):
        data = _data(from_pandas(dataset, **saved.options(given, refit) | {"encoding": None}), UNNAMED)
    elif given:
        raise InputError(
            f"{', '.join(given)} would have no effect: the newer data is not an edge list of your own"
        )
    elif dataset is not None:
        data = _data(dataset, UNNAMED)
    return saved.predict(load_data(data) if isinstance(data, str) else data, model, refit, device)


def _listed(what: object) -> list[Any]:
    return list(what) if isinstance(what, list | tuple) else [what]


def _data(what: object, name: str) -> str | Data:
    """A registered name stays as it is, for the plan to load."""
    if isinstance(what, Data) or (isinstance(what, str) and not is_file(what)):
        return what
    if isinstance(what, str | os.PathLike):
        return load_file(what)
    if isinstance(what, pd.DataFrame):
        what = from_pandas(what)
    if isinstance(what, Network):
        what = Dataset(what)
    if not isinstance(what, Dataset):
        raise InputError(
            f"a data set is a name, a path, a Dataset, a Network or a DataFrame, not a {type(what).__name__}; "
            "see tnbench.from_networkx, from_scipy and from_torch_geometric"
        )
    return announce(Data(name, what))


def _named(data: str | Data, name: str) -> str | Data:
    data = load_data(data) if isinstance(data, str) else data
    return dataclasses.replace(data, display=name)


def _require_whole(**settings: tuple[Any, int]) -> None:
    for name, (value, least) in settings.items():
        if not hasattr(value, "__index__") or not least <= value < 2**32:
            raise InputError(f"{name} must be a whole number from {least} to {2**32 - 1}, not {value!r}")
