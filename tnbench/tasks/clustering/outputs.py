"""What `fit` writes: who is in which cluster, how the clusters change, and how far they can be trusted."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from tnbench.core.arrays import Floats, Ints
from tnbench.core.dataset import Dataset
from tnbench.core.interfaces import Fit, Memberships
from tnbench.core.network import Network
from tnbench.core.outputs import Outputs, beside, node_table, numbered, times_of
from tnbench.tasks.clustering import figures, flow, history
from tnbench.tasks.clustering.resampling import resample
from tnbench.tasks.clustering.task import Evidence, at_step, overall_of

TOP = 20
SIGNIFICANT, UNSTABLE = 3.0, 0.6
"""The standard errors by which held-out links must beat chance, and the stability below which a note warns."""


def outputs(fit: Fit, network: Network, k: int, evidence: Evidence | None) -> Outputs:
    found, dataset = fit.predictor, fit.dataset
    shares = _shares(overall_of(found, network, k))
    names = numbered("cluster_", shares.shape[1])
    fitted = Outputs()
    fitted.tables["memberships"] = beside(_assigned(node_table(dataset), shares), shares, names)
    if (uncertainty := getattr(found, "uncertainty", None)) is not None:
        fitted.tables["uncertainty"] = beside(node_table(dataset), uncertainty, names)

    within, by_step = np.zeros((network.steps, len(names))), []
    for step, (now, snapshot) in enumerate(
        zip(_steps(found, shares, network), network.strengths(), strict=True)
    ):
        within[step] = (now * (snapshot @ now)).sum(axis=0) / (1 if network.directed else 2)
        if found.by_step is not None:
            linked = np.unique(snapshot.tocoo().coords)
            by_step.append(
                _assigned(node_table(dataset, linked), now[linked]).assign(time=network.times[step])
            )
    if by_step:
        table = pd.concat(by_step, ignore_index=True)
        fitted.tables["memberships-by-step"] = table[["time", *table.columns[:-1]]]
    signatures = getattr(found, "signatures", within)
    fitted.tables["signatures"] = beside(pd.DataFrame({"time": network.times}), signatures, names)

    top = fitted.tables["top-nodes"] = _top_nodes(dataset, shares, network.summed("log1p").sum(axis=1))
    fitted.drawings["memberships"] = partial(figures.memberships, shares, dataset)
    fitted.drawings["clusters"] = partial(figures.clusters, top, shares, signatures, network.times)
    if network.steps > 1:
        _add_history(fitted, history.paths(network, _steps(found, shares, network)), dataset)
    if evidence is not None:
        _add_choice(fitted, pd.DataFrame(dict(evidence)), k)
    _add_trust(fitted, fit, network, min(len(names), network.nodes) if fit.restored else k)
    return fitted


def _add_history(fitted: Outputs, clusters: Ints, dataset: Dataset) -> None:
    network, changes = dataset.network, history.changes(clusters)
    table = pd.DataFrame(changes, columns=list(history.Change._fields)).astype(
        {"step": int, "other": "Int64"}
    )
    table.insert(0, "time", times_of(network, table.pop("step").to_numpy()))
    other = (table["other"] + 1).where(table["other"] >= 0)
    fitted.tables["changes"] = table.assign(cluster=table["cluster"] + 1, other=other)

    before, after = clusters[:-1], clusters[1:]
    steps, nodes = np.nonzero((before != after) & (before >= 0) & (after >= 0))
    moves = node_table(dataset, nodes).assign(
        **{"from": before[steps, nodes] + 1, "to": after[steps, nodes] + 1}
    )
    moves.insert(0, "time", times_of(network, steps + 1))
    fitted.tables["moves"] = moves
    fitted.drawings["flow"] = partial(flow.flow, clusters, changes, network)


def _add_choice(fitted: Outputs, evidence: pd.DataFrame, k: int) -> None:
    note = f"the model chose k = {k}; to set it yourself, use the task clustering:k=N"
    if len(evidence):
        fitted.tables["choice-of-k"] = evidence
        fitted.drawings["choice-of-k"] = partial(figures.choice_of_k, evidence, k)
        note += ". It tried no larger k, and one may be better" * bool(1 < k == evidence.iloc[:, 0].max())
    fitted.notes.append(note)


def _add_trust(fitted: Outputs, fit: Fit, network: Network, k: int) -> None:
    found = resample(fit, network, k)
    numbers = np.arange(len(found.overall)) + 1
    sizes = fitted.tables["memberships"]["cluster"].value_counts().reindex(numbers, fill_value=0)
    table = pd.DataFrame({"cluster": numbers, "nodes": sizes.to_numpy(int), "stability": found.overall})
    fitted.tables["stability"] = (
        table.assign(stability_by_step=found.by_step) if fit.predictor.by_step else table
    )
    structured = found.modularity > SIGNIFICANT * found.standard_error + 1e-9
    columns = ["refits", "held_out_modularity", "standard_error", "more_than_random"]
    fitted.tables["structure"] = pd.DataFrame(
        [(found.refits, found.modularity, found.standard_error, structured)], columns=columns
    )
    if not structured:
        fitted.notes.append(
            "as far as this model can tell, the network has no more structure than a random one with its degrees: "
            "held-out links fall inside the clusters no more often than by chance, so do not interpret them"
        )
    elif unstable := np.count_nonzero(found.overall < UNSTABLE):
        fitted.notes.append(
            f"{unstable} of the {np.count_nonzero(sizes)} clusters change much when a ninth of the links is left "
            f"out: their stability is below {UNSTABLE} (see the table stability)"
        )


def _shares(memberships: Floats) -> Floats:
    shares: Floats = memberships / np.maximum(
        memberships.sum(axis=1, keepdims=True, dtype=np.float64), 1e-300
    )
    return shares


def _steps(found: Memberships, overall: Floats, network: Network) -> Iterator[Floats]:
    for step in range(network.steps):
        yield _shares(at_step(found, step, overall))


def _assigned(table: pd.DataFrame, shares: Floats) -> pd.DataFrame:
    """With each node's strongest cluster, if it has one."""
    cluster = pd.Series(shares.argmax(axis=1) + 1, dtype="Int64").where(shares.max(axis=1) > 0)
    return table.assign(cluster=cluster, share=shares.max(axis=1))


def _top_nodes(dataset: Dataset, shares: Floats, strengths: Floats) -> pd.DataFrame:
    """By share alone, nodes with a single link would lead; by weight alone, the same hubs would lead everywhere."""
    parts, left = [], dataset.network.left
    sides: list[Ints] = np.split(np.arange(len(shares)), [] if left is None else [left])
    for cluster, share in enumerate(shares.T):
        for side in sides:
            members = side[(share[side] == shares[side].max(axis=1)) & (share[side] > 0)]
            weights = share[members] * strengths[members]
            order = np.argsort(-weights, kind="stable")[:TOP]
            place = pd.DataFrame({"cluster": cluster + 1, "rank": np.arange(len(order)) + 1})
            about = node_table(dataset, members[order]).assign(
                share=share[members[order]], weight=weights[order]
            )
            parts.append(pd.concat([place, about], axis=1))
    return pd.concat(parts, ignore_index=True)
