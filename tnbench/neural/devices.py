"""Where a fit runs, and its random streams."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from numpy.random import Generator

from tnbench.context import current_job


@contextmanager
def seeded(rng: Generator) -> Iterator[torch.device]:
    """The job's device, with torch seeded from `rng`. The caller's own torch streams are restored after."""
    job = current_job()
    automatic = "cuda" if torch.cuda.is_available() else "cpu"
    device = torch.device(automatic if job.device == "auto" else job.device)
    job.facts["device"] = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(int(rng.integers(2**63)))
        yield device
