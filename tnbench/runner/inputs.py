"""The local files that a fold really read. Its record is reused only while they are unchanged.

A file is named relative to the folder of the model's file ("<model>/...") or of one of tnbench's packages, relative
to the working directory, or in full. So results stay valid when a project moves, and go stale when a copy is edited.
"""

import hashlib
import os
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from tnbench.core import hashing
from tnbench.registry.assignments import InMemory, digests_of
from tnbench.registry.importer import File, Importer
from tnbench.registry.libraries import built_in_packages, is_editable, is_local

MODEL, VALUES = "<model>", "<values>"
ASSIGNED, MISSING = "+", ""
_READS = {"open", "os.listdir", "os.scandir", "sqlite3.connect", "ctypes.dlopen"}
_CREATES = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
_SYSTEM = ("/dev", "/proc", "/sys")
_OWN_READ = ContextVar("own_read", default=False)
"""Set while this thread looks into a file that was opened. That opens others, such as every package's metadata."""


def content_of(path: Path) -> str:
    """A digest of a file's bytes, or of the names in a folder."""
    try:
        if path.is_dir():
            return hashing.digest(sorted({entry.name for entry in path.iterdir()} - {"__pycache__"}))[:16]
        if path.suffix == ".py":
            return _digest(File.read(path))
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    except OSError:
        return MISSING


def _digest(file: File) -> str:
    return hashlib.sha256(file.text).hexdigest()[:16]


@cache
def built_in_sources() -> dict[str, tuple[str, str]]:
    """In a checkout, the name and the digest of each of tnbench's own files, by path. A worker reads them first."""
    return {
        str(path): (f"<{package}>/{path.relative_to(folder).as_posix()}", content_of(path))
        for package, folder in (built_in_packages().items() if is_editable() else ())
        for path in folder.rglob("*.py")
    }


class Observer:
    """Fills `inputs` with what this process imports and opens from now on. It cannot be removed."""

    def __init__(
        self,
        inputs: dict[str, str],
        folder: str | None,
        modules: dict[str, InMemory],
        ignored: Iterable[Path],
    ) -> None:
        self.inputs, self.cwd, self.folder = inputs, Path.cwd(), folder and Path(folder)
        self.ignored = [*map(Path, _SYSTEM), *ignored]
        self.seen: dict[Path, list[str]] = {}
        sys.meta_path.insert(
            sys.meta_path.index(PathFinder), Importer(in_memory=modules, imported=self._imported)
        )
        sys.addaudithook(self._audit)

    def read(self, spelt: str | os.PathLike[str]) -> None:
        path = Path(os.path.normpath(Path(spelt).absolute()))
        if path in self.seen:
            return
        self.seen[path] = []
        foreign = (
            any(map(path.is_relative_to, self.ignored)) or "__pycache__" in path.parts or not is_local(path)
        )
        if not foreign and (os.path.isfile(path) or os.path.isdir(path) or not os.path.exists(path)):  # noqa: PTH110, PTH112, PTH113
            self.seen[path] = self._names(path, in_full=Path(spelt).is_absolute())
            self.inputs |= dict.fromkeys(self.seen[path], content_of(path))

    def finish(self, packages: Iterable[str]) -> None:
        """Adds the modules of those of tnbench's `packages` that were imported, and drops temporary files."""
        for path, names in list(self.seen.items()):
            if names and self.inputs.get(names[0]) and not path.exists():
                self._forget(path)
        wanted, sources = set(packages), built_in_sources()
        files = [
            getattr(module, "__file__", "")
            for name, module in list(sys.modules.items())
            if name.partition(".")[0] in wanted
        ]
        self.inputs |= dict(sources[file] for file in files if file in sources)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _READS or not isinstance(spelt := arguments[0], str | bytes | os.PathLike):
            return
        if _OWN_READ.get():
            return
        if event == "open" and arguments[2] & _CREATES:  # a model's own log or cache is no input
            self._forget(Path(os.path.normpath(Path(os.fsdecode(spelt)).absolute())))
        elif (
            not sys._getframe(1)
            .f_globals.get("__name__", "")
            .startswith(("importlib", "_frozen", "zipimport"))
        ):
            _OWN_READ.set(True)
            try:
                with suppress(OSError, ValueError):  # a name that is no path
                    self.read(os.fsdecode(spelt))
            finally:
                _OWN_READ.set(False)

    def _forget(self, path: Path) -> None:
        for name in self.seen.get(path, ()):
            self.inputs.pop(name, None)
        self.seen[path] = []

    def _imported(self, module: ModuleType, file: File, assigned: bool) -> None:
        path = Path(os.path.normpath(file.path))
        self._forget(path)
        self.inputs |= dict.fromkeys(self._names(path, in_full=False), _digest(file))
        if not module.__name__.startswith("tnbench_file_"):
            self.inputs[f"{VALUES}/{module.__name__}"] = (
                hashing.digest(digests_of(module)) + ASSIGNED * assigned
            )

    def _names(self, path: Path, in_full: bool) -> list[str]:
        roots = {MODEL: self.folder, ".": self.cwd}
        names = [
            f"{mark}/{path.relative_to(root).as_posix()}"
            for mark, root in roots.items()
            if root and path.is_relative_to(root)
        ]
        if not in_full and names:
            return names[:1] if path.suffix == ".py" else names[-1:]
        home = Path(os.path.expanduser("~"))  # noqa: PTH111
        return [
            *names[:1],
            f"~/{path.relative_to(home).as_posix()}" if path.is_relative_to(home) else str(path),
        ]


class Current:
    """The files as they are now, each read once."""

    def __init__(self, modules: Mapping[str, InMemory]) -> None:
        self.modules, self._content = modules, cache(content_of)

    def changed(self, inputs: Mapping[str, str], folder: str | None) -> str | None:
        """The first of a fold's `inputs` that is no longer as it was. `folder` holds the model's file."""
        roots = {f"<{name}>": str(path) for name, path in built_in_packages().items()} | {
            MODEL: folder or MODEL
        }
        for name, digest in inputs.items():
            root, _, rest = name.partition("/")
            if root == VALUES:
                held = self.modules.get(rest)
                same = digest.removesuffix(ASSIGNED) == held.digest if held else not digest.endswith(ASSIGNED)
            else:
                same = (
                    self._content(Path(roots[root], rest) if root in roots else Path(name).expanduser())
                    == digest
                )
            if not same:
                return rest if root.startswith("<") else name
        return None


def conflict(first: Mapping[str, str], second: Mapping[str, str]) -> str | None:
    """A file that two folds read with different contents."""
    shared = (name for name in first if not name.startswith(VALUES) and first[name] and second.get(name))
    return next((name.removeprefix(f"{MODEL}/") for name in shared if first[name] != second[name]), None)
