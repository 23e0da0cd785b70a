"""Writing a fit's files: all or none, and never over a file that an earlier fit did not write."""

import hashlib
import json
import tempfile
from collections.abc import Collection
from pathlib import Path

from tnbench.core.errors import InputError
from tnbench.core.text import inert
from tnbench.fitting import saved
from tnbench.fitting.fitted import Fitted
from tnbench.plotting.canvas import FORMATS, as_bytes

MANIFEST = "fit.json"


def earlier_files(folder: Path, names: Collection[str] = ()) -> list[Path]:
    """The files that writing these `names` to `folder` would replace. Raises `InputError` if it may not."""
    try:
        tempfile.TemporaryFile(dir=_nearest(folder)).close()
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None
    try:
        vouched = dict(json.loads((folder / MANIFEST).read_bytes())["tnbench_files"])
        vouched[MANIFEST] = _checksum(folder / MANIFEST)
    except (OSError, ValueError, LookupError, TypeError):
        vouched = {}
    at_risk = sorted(
        p
        for p in folder.glob("[!.]*")
        if p.suffix.lower() in (".csv", ".png") or p.name in (*vouched, *names, MANIFEST)
    )
    for path in at_risk:
        if path.name not in vouched or not path.is_file() or vouched[path.name] != _checksum(path):
            why = "has changed since fit wrote it" if path.name in vouched else "was not written by fit"
            raise InputError(f"{path} {why}; move it, or choose another folder")
    return at_risk


def write(fitted: Fitted, folder: Path) -> list[Path]:
    earlier_files(folder)
    with tempfile.TemporaryDirectory(prefix=".tnbench-", dir=_nearest(folder)) as scratch:
        new, old = Path(scratch, "new"), Path(scratch, "old")
        new.mkdir()
        old.mkdir()
        _fill(new, fitted)
        names = sorted(path.name for path in new.iterdir())
        if folder.is_dir():
            moves = [(path, old / path.name) for path in earlier_files(folder, names)]
            _move_all([*moves, *((new / name, folder / name) for name in names)])
        else:
            folder.parent.mkdir(parents=True, exist_ok=True)
            new.rename(folder)
    return [folder / name for name in names]


def _fill(folder: Path, fitted: Fitted) -> None:
    for name, table in fitted.tables.items():
        text = table.select_dtypes(exclude=["number", "bool"])  # the headers are our own
        safe = table.assign(
            **{column: text[column].astype("string").map(inert, "ignore") for column in text.columns}
        )
        safe.to_csv(folder / f"{name}.csv", index=False, float_format="%.9g", lineterminator="\r\n")
    for name, figure in fitted.figures.items():
        for suffix in FORMATS:
            (folder / f"{name}.{suffix}").write_bytes(as_bytes(figure, suffix))
    if fitted.saved:
        with (folder / saved.FILE).open("wb") as file:
            fitted.saved.write(file)
    checksums = {path.name: _checksum(path) for path in sorted(folder.iterdir())}
    manifest = {**fitted.about, "notes": fitted.notes, "tnbench_files": checksums}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2, default=str) + "\n")


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    done = []
    try:
        for source, target in moves:
            done.append((source, source.rename(target)))
    except BaseException:
        for source, target in reversed(done):
            target.rename(source)
        raise


def _nearest(folder: Path) -> Path:
    """The folder or its nearest ancestor that exists, from which a rename reaches it."""
    return next(path for path in (folder, *folder.absolute().parents) if path.exists())


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
