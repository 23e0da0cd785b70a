"""One fold's result, and the folder that keeps such results."""

import dataclasses
import json
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from tnbench import files, hashing
from tnbench.errors import InputError
from tnbench.scores import Design, Metric, Scores

FORMAT = 1
Status = Literal["ok", "failed", "skipped"]


@dataclass(frozen=True)
class Identity:
    """All that decides a row's scores."""

    task: dict[str, Any]
    data: str
    model: dict[str, Any]
    seed: int
    tune: int = 0
    space: dict[str, Any] = field(default_factory=dict)

    @property
    def key(self) -> str:
        return hashing.digest(vars(self))

    def fold_key(self, fold: int) -> str:
        return f"{self.key}-{fold}"


@dataclass(frozen=True)
class Names:
    """As typed. They are shown, and decide nothing."""

    task: str
    dataset: str
    model: str


@dataclass(frozen=True)
class Record:
    identity: Identity
    names: Names
    design: Design
    fold: int
    status: Status = "ok"
    reason: str = ""
    scores: Scores = field(default_factory=Scores)
    split: str = ""
    """The digest of the fold's split."""
    seconds: float = 0.0
    tuned: dict[str, Any] = field(default_factory=dict)
    """The parameters that tuning chose."""
    provenance: dict[str, Any] = field(default_factory=dict)

    @property
    def key(self) -> str:
        return self.identity.fold_key(self.fold)

    def marked(self, mark: str, applies: bool) -> "Record":
        """With this footnote if it `applies`, and otherwise without."""
        marks = [other for other in self.scores.marks if other != mark] + [mark] * applies
        return dataclasses.replace(self, scores=dataclasses.replace(self.scores, marks=marks))

    def to_line(self) -> str:
        fields = {"format": FORMAT, "key": self.key, **dataclasses.asdict(self)}
        return json.dumps(fields, sort_keys=True, allow_nan=False) + "\n"

    @classmethod
    def from_line(cls, line: str) -> "Record":
        """Raises ValueError if the line is damaged, and `NewerFormat` if a later release wrote it."""
        try:
            fields = json.loads(line)
            version, key = fields.pop("format"), fields.pop("key", None)
            if version > FORMAT:
                raise NewerFormat(f"has record format {version}, and this tnbench reads up to {FORMAT}")
            metrics = tuple(Metric(**metric) for metric in fields["design"]["metrics"])
            fields["design"] = Design(**fields["design"] | {"metrics": metrics})
            for name, part in [("identity", Identity), ("names", Names), ("scores", Scores)]:
                fields[name] = part(**fields[name])
            record = cls(**fields)
        except (AttributeError, KeyError, TypeError) as error:
            raise ValueError(f"not a record: {error}") from None
        if record.key != key:
            raise ValueError("its key does not match its contents")
        return record


class NewerFormat(InputError):
    pass


def read_file(path: Path) -> list[Record]:
    """The records of one file. Raises ValueError if any of it is damaged."""
    try:
        records = [Record.from_line(line) for line in path.read_text("utf-8").split("\n") if line.strip()]
    except NewerFormat as error:
        raise NewerFormat(f"{path} {error}; upgrade tnbench") from None
    if not records:
        raise ValueError("it is empty")
    return records


@dataclass(frozen=True)
class Store:
    """A folder of immutable ``.jsonl`` files named by key, so that runs share it and merge it without locks."""

    folder: Path

    def read(self, rows: Iterable[str] | None = None) -> dict[str, Record]:
        """The records by key, of all rows or of the rows with these keys. A result outranks a failure."""
        found: dict[str, Record] = {}
        for path in self.paths(rows):
            try:
                records = read_file(path)
            except FileNotFoundError:  # another run has just replaced a failure
                continue
            except (OSError, ValueError) as error:
                print(f"warning: {path} is damaged and is ignored: {error}", file=sys.stderr)
                continue
            for record in records:
                if record.key not in found or found[record.key].status == "failed":
                    found[record.key] = record
        return found

    def paths(self, rows: Iterable[str] | None = None) -> Iterator[Path]:
        wanted = None if rows is None else set(rows)
        for path in sorted(self.folder.rglob("*.jsonl")):
            if wanted is None or path.stem.partition("-")[0] in wanted:
                yield path

    def write(self, record: Record, traceback: str = "") -> None:
        failure = self.folder / "failures" / f"{record.key}.jsonl"
        if record.status == "failed":
            files.write(self.log(record), traceback or record.reason + "\n")
            files.write(failure, record.to_line())
            return
        files.write(self.folder / f"{record.key}.jsonl", record.to_line())
        for outdated in (failure, self.log(record), self.journal(record)):
            outdated.unlink(missing_ok=True)

    def log(self, record: Record) -> Path:
        """Where a failed fold's traceback is."""
        return self.folder / "failures" / f"{record.key}.txt"

    def journal(self, record: Record) -> Path:
        """Where an unfinished fold's tuning trials are."""
        return self.folder / "tuning" / f"{record.key}.json"
