"""Reading R's data files."""

import warnings
from pathlib import Path
from typing import Any

import rdata


def read_r(path: Path) -> Any:
    with warnings.catch_warnings(action="ignore"):  # about R classes that have no Python counterpart
        return rdata.read_rda(path)
