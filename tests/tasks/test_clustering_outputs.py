"""What `fit` says of how clusters change, and of how far they can be trusted."""

import numpy as np
import pytest

import tnbench
from tests.generated import planted
from tnbench import Dataset, Memberships, Network
from tnbench.evaluation.held_out import chances, thirds
from tnbench.tasks.clustering import history, resampling


def knowing(labels):
    class Knows:
        def fit_clusters(self, network, k, rng):
            shares = np.eye(labels.max() + 1)[labels]
            return Memberships(shares.mean(axis=0), shares.__getitem__)

    return Knows


@pytest.mark.parametrize("change", ["birth", "death", "merge", "split"])
def test_each_planted_change_is_found_named_and_dated(change, monkeypatch):
    monkeypatch.setattr(resampling, "BUDGET", 1)
    data = planted(steps=11, degree=10, **{f"{change}s": 1})
    fitted = tnbench.fit(data, "pptf", "clustering")
    [found] = fitted.tables["changes"].itertuples()
    assert (found.change, found.time) == (change, "6")
    # In a split, either part may keep the old number.
    assert 0.5 < len(fitted.tables["moves"]) / np.count_nonzero(data.labels[0] != data.labels[-1]) < 1.5
    fitted.figures["flow"].draw_without_rendering()


def test_the_moves_are_those_of_the_memberships():
    data = planted(nodes=60, degree=30, drift=0.05, skew=0)
    moves = tnbench.fit(data, knowing(data.labels)).tables["moves"]
    steps, nodes = np.nonzero(np.diff(data.labels, axis=0))
    expected = np.transpose(
        [steps + 1, nodes, data.labels[steps, nodes] + 1, data.labels[steps + 1, nodes] + 1]
    )
    assert moves[["time", "node", "from", "to"]].astype(int).to_numpy().tolist() == expected.tolist()


def test_doubt_is_no_move_and_a_node_counts_from_its_first_link_to_its_last():
    network = Network.from_cells([(0, 0, 1), (1, 0, 2), (2, 0, 2), (3, 0, 1)], nodes=3, steps=4)
    shares = [np.array([[share, 1 - share]] * 3) for share in (0.9, 0.45, 0.8, 0.1)]
    assert history.paths(network, shares).T.tolist() == [[0, 0, 0, 1], [0, 0, 0, 1], [-1, -1, 0, -1]]


@pytest.mark.parametrize("model", ["louvain", "spectral"])
@pytest.mark.parametrize("settings", [{}, {"bursts": 1.5, "persistence": 0.7, "skew": 1}, {"left": 100}])
def test_a_random_network_is_called_random_and_a_planted_one_is_stable(model, settings):
    random, real = (tnbench.fit(planted(nodes=150, mixing=mixing, **settings), model) for mixing in (1, 0.05))
    assert "no more structure than a random one" in random.notes[-1]
    assert not any("random" in note for note in real.notes)
    assert real.tables["stability"]["stability"].median() > max(
        0.8, random.tables["stability"]["stability"].median()
    )


def test_the_choice_of_k_is_shown_unless_the_user_gives_k():
    bare = Dataset(planted(nodes=90, groups=3, steps=3).network)
    chosen, given = (tnbench.fit(bare, "nptf", task) for task in ("clustering", "clustering:k=2"))
    evidence = chosen.tables["choice-of-k"].set_index("k")
    assert evidence["score"].idxmax() == len(chosen.tables["stability"]) == 3
    assert "chose k = 3" in chosen.notes[0]
    chosen.figures["choice-of-k"].draw_without_rendering()
    assert "choice-of-k" not in given.tables
    assert len(given.tables["stability"]) == 2


@pytest.mark.parametrize("model", ["pptf", "multislice", "spectral"])
@pytest.mark.parametrize(
    "cells", [[(0, 0, 1)], [(0, 0, 1), (2, 2, 3)], [(1, 0, leaf) for leaf in range(1, 5)]]
)
def test_a_handful_of_links_can_be_fitted_and_drawn(model, cells):
    fitted = tnbench.fit(Network.from_cells(cells, nodes=5, steps=3), model, "clustering")
    fitted.figures["flow"].draw_without_rendering()
    assert not fitted.tables["structure"]["more_than_random"].item()


@pytest.mark.parametrize("directed", [False, True])
def test_the_chance_of_sharing_a_cluster_agrees_with_a_loop_over_the_links(directed):
    data = planted(nodes=30, steps=2, directed=directed)
    cells, weights = data.network.links()
    chosen, ends, expected = next(thirds(cells, 1, np.random.default_rng(0))), data.labels[cells[:, 1:]], []
    for link in np.flatnonzero(chosen.all(axis=1)):
        for side in (0, 1):
            others = chosen & (cells[:, :1] == cells[link, 0]) & (cells[:, 1:] != cells[link, 1 + side])
            others[:, side] &= not directed
            expected.append(
                weights @ (others & (ends == ends[link, side])).sum(1) / (weights @ others.sum(1))
            )
    assert chances(cells, weights, chosen, ends, directed).ravel() == pytest.approx(expected)


def test_a_cluster_is_born_when_it_appears_and_not_when_it_later_grows_most():
    sizes = np.array([0, 0, 14, 16, 18, 40, 40])
    clusters = np.where(np.arange(40) < sizes[:, None], 0, -1)
    assert [(change.step, change.change) for change in history.changes(clusters)] == [(2, "birth")]
