"""How closely a rerun must match a submitted row.

The same arithmetic gives the same scores. Another processor or library rounds sums differently, which flips
a few close calls; training and tuning feed such flips back, so that a fold can end as if from another seed.
"""

import math
from dataclasses import dataclass

import numpy as np

from tnbench.core.scores import CAPPED
from tnbench.report.rows import Row
from tnbench.store import sums
from tnbench.submission import Refused


@dataclass(frozen=True)
class Tolerance:
    """How far the mean and a single fold may be off; for a score above 1, as a share of it.

    The mean gets `errors` standard errors of the rerun's folds on top, and a fold twice as many standard
    deviations.
    """

    mean: float
    fold: float
    errors: float = 0.0


SAME_MACHINE = Tolerance(mean=1e-6, fold=1e-6)
OTHER_MACHINE = Tolerance(mean=0.002, fold=0.02, errors=0.5)
AMPLIFIED = Tolerance(mean=0.01, fold=0.05, errors=3.0)

_ARITHMETIC = ("cpu", "system", "versions", "threads", "fit")


def tolerance_for(row: Row, fresh: Row) -> Tolerance:
    """A submitter's claims can only tighten it: the widest that applies follows from the rerun alone."""
    pairs = zip(row.records, fresh.records, strict=True)
    if all(
        old.provenance.get(part) == new.provenance.get(part) for old, new in pairs for part in _ARITHMETIC
    ):
        return SAME_MACHINE
    amplifies = fresh.records[0].provenance.get("amplifies_rounding") or fresh.identity.space
    return AMPLIFIED if amplifies else OTHER_MACHINE


def compare(row: Row, fresh: Row) -> None:
    """Raises `Refused` unless the rerun bears the row out."""
    if row.design != fresh.design or [r.split for r in row.records] != [r.split for r in fresh.records]:
        raise Refused("its protocol or splits are not those of the rerun")
    tolerance = tolerance_for(row, fresh)
    # On another processor, a fit may stop on the other side of its limit of epochs.
    if (set(row.marks) ^ set(fresh.marks)) - ({CAPPED} if tolerance == AMPLIFIED else set()):
        raise Refused(f"its footnotes are {row.marks}, and the rerun's {fresh.marks}")
    if [r.sums.keys() for r in row.records] != [r.sums.keys() for r in fresh.records]:
        raise Refused("it and the rerun have sums over nodes for different metrics")
    for name in (metric.name for metric in row.design.metrics):
        claimed, found = row.summary(name), fresh.summary(name)
        if [value is None for value in claimed["values"]] != [value is None for value in found["values"]]:
            raise Refused(f"it and the rerun have {name} on different folds")
        if found["mean"] is None:
            continue
        scale, spread = max(1, abs(found["mean"])), tolerance.errors * (found["std"] or 0)
        limit = tolerance.fold * scale + 2 * spread
        _check(
            f"the mean {name}",
            claimed["mean"],
            found["mean"],
            tolerance.mean * scale + spread / math.sqrt(len(row.records)),
        )
        for fold, (old, new) in enumerate(zip(claimed["values"], found["values"], strict=True)):
            if new is not None:
                _check(f"{name} on fold {fold}", old, new, limit)
        _check_sums(row, fresh, name, tolerance, scale)
        steps, fresh_steps = row.by_step(name), fresh.by_step(name)
        if steps.keys() != fresh_steps.keys():
            raise Refused(f"it and the rerun have {name} at different steps")
        for step, value in fresh_steps.items():
            _check(f"{name} at step {step}", steps[step], value, limit)


def _check_sums(row: Row, fresh: Row, name: str, tolerance: Tolerance, scale: float) -> None:
    """They decide the intervals and the stars, of the other rows too."""
    for old, new in zip(row.records, fresh.records, strict=True):
        if name in new.sums:
            claimed, found = sums.decode(old.sums[name]), sums.decode(new.sums[name])
            limit = tolerance.fold * scale + tolerance.errors / 2 * np.linalg.norm(found)
            if np.linalg.norm(claimed - found) > limit:
                raise Refused(f"its sums of {name} over the nodes of fold {old.fold} are not the rerun's")


def _check(what: str, claimed: float, found: float, limit: float) -> None:
    if not abs(claimed - found) <= limit:
        raise Refused(
            f"{what} is given as {claimed:.6g}, but the rerun found {found:.6g} (tolerance {limit:.2g})"
        )
