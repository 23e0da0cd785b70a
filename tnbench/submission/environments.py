"""A throwaway Python environment for a submitted plugin."""

import importlib.util
import site
import subprocess
import sys
import sysconfig
import tempfile
import venv
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tnbench.submission import Refused


@contextmanager
def python_with(requirements: Sequence[str]) -> Iterator[str]:
    """An interpreter that has this environment's packages and `requirements`. This environment is unchanged.

    Rows may pin different commits of one plugin, so each gets its own. It is no sandbox.
    """
    if not requirements:
        yield sys.executable
        return
    with tempfile.TemporaryDirectory(prefix="tnbench-plugin-") as folder:
        venv.create(
            folder, with_pip=importlib.util.find_spec("pip") is None, symlinks=sys.platform != "win32"
        )
        paths = sysconfig.get_paths("venv", {"base": folder, "platbase": folder})
        # Seeing tnbench and torch as installed, pip fetches only what the plugin adds.
        inherited = [
            path for path in sys.path if path in (*site.getsitepackages(), site.getusersitepackages())
        ]
        lines = [f"import site; site.addsitedir({path!a})\n" for path in inherited]
        Path(paths["purelib"], "inherited.pth").write_text("".join(lines))
        python = str(Path(paths["scripts"], "python"))
        install = [
            python,
            "-P",
            "-m",
            "pip",
            "install",
            "--quiet",
            "--disable-pip-version-check",
            "--no-input",
        ]
        if subprocess.run([*install, *requirements], stdout=subprocess.DEVNULL).returncode:
            raise Refused(f"pip could not install {', '.join(requirements)}")
        yield python
