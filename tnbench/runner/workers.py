"""How a worker process starts. Nothing here imports numpy: the thread counts must be set first."""

import ctypes
import itertools
import multiprocessing
import os
import platform
import signal
import sys
import threading
from contextlib import suppress
from multiprocessing.context import SpawnContext, SpawnProcess
from pathlib import Path
from types import ModuleType

THREADS = 1
"""Fixed whatever `--jobs` is, because floating-point sums change with the number of threads."""

_THREAD_VARIABLES = (
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "TORCHINDUCTOR_COMPILE_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
_PR_SET_PDEATHSIG = 1
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


class _Process(SpawnProcess):
    _started = itertools.count()

    def start(self) -> None:
        self.number = next(self._started)
        # Spawning would run the user's script again in each worker. Its classes travel by value instead.
        main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            super().start()
        finally:
            sys.modules["__main__"] = main


class Context(SpawnContext):
    Process = _Process


def number() -> int:
    """Counts the workers in the order that they started, so that they can take different GPUs."""
    return getattr(multiprocessing.current_process(), "number", 0)


def prepare() -> None:
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, str(THREADS)))
    os.dup2(2, 1)  # stdout carries the results, and a model's prints must not land among them
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if sys.platform == "linux":
        # The thread cannot act while a model holds the GIL; the kernel can.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        with suppress(OSError):  # when memory runs out, the job should die and not the run
            Path("/proc/self/oom_score_adj").write_text("1000")
    reuse_memory()


def reuse_memory() -> None:
    """glibc maps each large array anew, and faulting its pages in can take as long as a training step's sums.

    This keeps up to 1 GB of freed memory for the next step instead.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_MAX, 0)
        ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, 2**30)


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
