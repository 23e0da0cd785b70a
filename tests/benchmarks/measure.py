"""What the benchmarks share. They print each figure beside its target, and assert only that results agree."""

import multiprocessing
import re
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path


def seconds(*functions, repeats=5, warm_up=True):
    """The best time of each function. They take turns, so that a slow moment of the machine hits all."""
    best = [float("inf")] * len(functions)
    for repeat in range(-warm_up, repeats):
        for index, function in enumerate(functions):
            start = time.perf_counter()
            function()
            if repeat >= 0:
                best[index] = min(best[index], time.perf_counter() - start)
    return best


def _with_peak(function, arguments):
    value = function(*arguments)
    return value, int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e9


def in_fresh_process(function, *arguments):
    """What a top-level function returns, and the peak resident memory of its process in GB. Linux only."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_peak, function, arguments).result()


def report_ratio(work, ours, peer, target):
    verdict = "met" if peer / ours >= target else "MISSED"
    print(f"\n{work}: {ours:.4g} s against {peer:.4g} s, {peer / ours:.2f}x (target {target}x, {verdict})")


def report_memory(work, gigabytes, limit):
    print(f"\n{work}: peak {gigabytes:.2f} GB (limit {limit} GB, {'met' if gigabytes < limit else 'MISSED'})")
