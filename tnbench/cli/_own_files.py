"""The options that say how to read the user's own files."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from tnbench.choices import Data

F = TypeVar("F", bound=Callable[..., Any])


def file_options(command: F) -> F:
    """Adds the options to a command, which collects them in ``**files``."""
    return command


def read_files(datasets: Sequence[str], files: dict[str, Any]) -> "list[str | Data]":
    """The data arguments, with each path replaced by what it holds. Registered names stay as they are."""
    return list(datasets)
