"""The result of one fit."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tnbench.core.outputs import Outputs
from tnbench.fitting.saved import Saved

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(eq=False, repr=False, kw_only=True)
class Fitted(Outputs):
    """The `predictor` is what the model's fit method returned."""

    saved: Saved | None = None
    about: dict[str, Any] = field(default_factory=dict)
    """The model, task, data and seed, as JSON values."""

    def __repr__(self) -> str:
        return f"Fitted(tables={list(self.tables)}, figures={list(self.drawings)})"

    @cached_property
    def figures(self) -> dict[str, "Figure"]:
        """Each is written as ``NAME.png``, ``NAME.pdf`` and ``NAME.svg``."""
        from tnbench.plotting.canvas import styled

        with styled():
            return {name: draw() for name, draw in self.drawings.items()}

    def write(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Writes everything or nothing. It replaces an earlier fit's files, and never anyone else's."""
        from tnbench.fitting.folder import write

        return write(self, Path(folder).expanduser())
