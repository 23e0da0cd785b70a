"""Code that has no release: loading it from a file, and noticing when it changes."""

import importlib.util
import sys
from importlib.metadata import Distribution
from pathlib import Path

import cloudpickle

from tnbench import hashing, registry
from tnbench.errors import InputError, unknown_name


def is_released(distribution: Distribution | None) -> bool:
    """Whether it is tnbench or came from a package index, so that its `revision`s can be trusted."""
    if distribution is None:
        return False
    return registry.is_built_in(distribution) or distribution.read_text("direct_url.json") is None


def load_class(name: str) -> type:
    """The class that ``FILE.py:Class`` names."""
    file, _, attribute = name.rpartition(".py")
    path = Path(file + ".py")
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    spec = importlib.util.spec_from_file_location(f"tnbench_file_{hashing.digest(str(path.resolve()))}", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    cloudpickle.register_pickle_by_value(module)
    classes = {k: v for k, v in vars(module).items() if isinstance(v, type) and v.__module__ == spec.name}
    if attribute[1:] not in classes:
        raise unknown_name(f"class in {path}", attribute[1:], classes)
    return classes[attribute[1:]]


def digest_of(cls: type) -> str:
    """A digest of the source of the package, or the lone module, that defines `cls`."""
    top = Path(str(sys.modules[cls.__module__.partition(".")[0]].__file__))
    files = sorted(top.parent.rglob("*.py")) if top.name == "__init__.py" else [top]
    return hashing.digest([file.read_text("utf-8") for file in files])
