"""Reading stored rows, and choosing among them by name."""

import sys
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from tnbench.core import parameters
from tnbench.core.errors import InputError
from tnbench.core.text import display_name
from tnbench.report import revisions
from tnbench.report.rows import Row, in_order, rows_of
from tnbench.report.tables import versioned
from tnbench.report.wording import listed, seeds_text
from tnbench.store.folder import Store, merged

NOUNS = {"task": "task", "dataset": "data set", "model": "model"}


def stored_rows(*folders: Path) -> list[Row]:
    """Where several folders hold a fold, the first one's counts."""
    if not folders:
        raise InputError("name at least one folder of results")
    found = [Store(folder).read() for folder in folders]
    for folder, records in zip(folders, found, strict=True):
        if not records:
            raise InputError(f"no records in {folder}; `tnbench run` makes some")
    return in_order(rows_of(merged(record for records in found for record in records.values()).values()))


def with_display_names(rows: Sequence[Row]) -> list[Row]:
    """A row without a display name takes the one that the same model, or the same data, was last given."""
    subjects: dict[str, Callable[[Row], str]] = {
        "model": lambda r: r.model_anywhere,
        "dataset": lambda r: r.identity.data,
    }
    named = sorted((row for row in rows if row.records and row.display), key=lambda row: row.date)
    known = {(part, subjects[part](row)): name for row in named for part, name in row.display.items()}

    def completed(row: Row) -> Row:
        found = {part: known[part, of(row)] for part, of in subjects.items() if (part, of(row)) in known}
        return replace(row, display={**found, **row.display}) if found else row

    return [completed(row) if row.records else row for row in rows]


@dataclass(frozen=True)
class Filters:
    """Names as they are shown or as they were typed. One without parameters stands for all its variants.

    ``NAME=WHAT`` chooses WHAT, and shows it as NAME.
    """

    tasks: Sequence[str] = ()
    datasets: Sequence[str] = ()
    models: Sequence[str] = ()

    def apply(self, rows: Sequence[Row]) -> list[Row]:
        """In the order of the data sets' names, and of the tasks'. A table that keeps a row keeps its controls."""
        rows = _chosen(_chosen(with_display_names(rows), "task", self.tasks), "dataset", self.datasets)
        kept = {old: new for text in self.models for old, new in matching(rows, "model", text).items()}
        tables = {row.comparison for row in kept}
        return [
            kept.get(row, row)
            for row in rows
            if not self.models or row in kept or (row.control and row.comparison in tables)
        ]


def _chosen(rows: Sequence[Row], part: str, wanted: Sequence[str]) -> list[Row]:
    found: dict[Row, Row] = {}
    for text in wanted:
        found |= matching(rows, part, text)
    return list(found.values() if wanted else rows)


def matching(rows: Sequence[Row], part: str, text: str, variants: bool = True) -> dict[Row, Row]:
    """The rows that `text` names, each with its renamed self. Without `variants`, an exact name comes first."""
    for name, what in [(None, text), *[display_name(text)] * (part != "task")]:
        exact = [row for row in rows if what in _names(row, part)]
        loose = [row for row in rows if what in [*_names(row, part), *_short_names(row, part)]]
        loose = loose or [row for row in rows if _has_values(row, part, what)]
        if found := loose if (variants and not name) or not exact else exact:
            return {row: replace(row, display={**row.display, part: name}) if name else row for row in found}
    known = ", ".join(dict.fromkeys(getattr(row.shown, part) for row in rows))
    raise InputError(f"no row has the {NOUNS[part]} {what!r}; there are: {known}")


def _names(row: Row, part: str) -> list[str]:
    return [getattr(row.shown, part), getattr(row.names, part), *[versioned(row)] * (part == "model")]


def _short_names(row: Row, part: str) -> list[str]:
    typed: str = getattr(row.names, part)
    return [typed.partition(":")[0], *[row.identity.model["name"]] * (part == "model")]


def _has_values(row: Row, part: str, text: str) -> bool:
    """Whether `text` names the row's task or model with parameters that it has, be they typed or defaults."""
    if part == "dataset" or "=" not in text.partition(":")[2]:
        return False
    name, settings = parameters.split(text)
    values = getattr(row.identity, part)["parameters"]
    return name in _short_names(row, part) and all(
        key in values and _spells(typed, values[key]) for key, typed in settings.items()
    )


def _spells(text: str, value: object) -> bool:
    if isinstance(value, str):
        return text == value
    with suppress(ValueError):
        return float(text) == value
    return text.lower() == str(value).lower()


def one_model(rows: Sequence[Row], text: str) -> list[Row]:
    """The rows of the model that `text` names. Where it has several versions, those of the one that ran last."""
    found = list(matching(rows, "model", text, variants=False).values())
    latest = {row.comparison: row for row in sorted(found, key=lambda row: row.date)}
    if others := [row for row in found if row.shown.model != latest[row.comparison].shown.model]:
        names = sorted({row.shown.model for row in [*others, latest[others[0].comparison]]})
        raise InputError(f"{text} may mean {' or '.join(names)}; name one of them")
    chosen = [row for row in found if row.version == latest[row.comparison].version]
    if len(chosen) < len(found):
        names = sorted({versioned(row) for row in chosen})
        print(
            f"note: {text} has several versions; taking the one that ran last, {listed(names)}",
            file=sys.stderr,
        )
    return chosen


def baselines(planned: Sequence[Row], folders: Sequence[Path]) -> list[Row]:
    """The current rows in `folders` that can share a table with the planned ones, and that are not among them."""
    stored = stored_rows(*folders)
    older, found, misses = revisions.older([*stored, *planned]), [], []
    for comparison, first in {row.comparison: row for row in planned}.items():
        seeds = {seed for row in planned if row.comparison == comparison for seed in row.seeds}
        near = [
            row
            for row in stored
            if row.identity.data == first.identity.data or row.names.dataset == first.names.dataset
        ]
        usable = [
            row for row in near if row.comparison == comparison and row.seeds[0] in seeds and row not in older
        ]
        # They are shown under the names that this run gives to the task and the data.
        names = {"task": first.names.task, "dataset": first.names.dataset}
        shown = {"dataset": first.shown.dataset}
        found += [replace(r, names=replace(r.names, **names), display={**r.display, **shown}) for r in usable]
        if not usable:
            there = [
                row for row in near if row.identity.task["name"] == first.identity.task["name"]
            ] or stored
            misses.append(
                f"{first.names.task} on {first.shown.dataset}, {seeds_text(sorted(seeds))}; "
                f"there are rows of {overview(there, older)}"
            )
    where = f"nothing in {listed(folders)} has the protocol, data, seed and tuning budget of"
    if not found:
        raise InputError("\n".join(f"{where} {miss}" for miss in misses))
    for miss in misses:
        print(f"warning: {where} {miss}", file=sys.stderr)
    own = {row.key for row in planned}
    return [row for row in found if row.key not in own]


def overview(rows: Sequence[Row], older: Collection[Row]) -> str:
    """Which tables these rows are of, for a message."""
    found: dict[str, dict[str, None]] = {}
    for row in rows:
        settings = [
            f"seed {row.seeds[0]}",
            *[f"--tune {row.tune}"] * bool(row.tune),
            *["older revision"] * (row in older),
        ]
        found.setdefault(f"{row.names.task} ({', '.join(settings)})", {})[row.shown.dataset] = None
    return "; ".join(f"{task} on {', '.join(datasets)}" for task, datasets in found.items())
