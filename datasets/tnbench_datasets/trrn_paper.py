"""The TRRN paper's own files."""

from dataclasses import dataclass
from typing import ClassVar

from tnbench import Dataset, Remote, read_npz
from tnbench_datasets import remotes


@dataclass(frozen=True)
class _Npz:
    files: ClassVar[tuple[Remote, ...]]

    def load(self) -> Dataset:
        return read_npz(self.files[0].fetch())


class Dblp5(_Npz):
    files = remotes.DBLP5


class Reddit(_Npz):
    files = remotes.REDDIT


class TaskFmri(_Npz):
    files = remotes.TASK_FMRI
