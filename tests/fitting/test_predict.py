import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tnbench
from tnbench import InputError, registry
from tnbench.fitting import folder
from tnbench.neural import training
from tnbench.registry.components import choose

BRIEF = {"epochs": 2, "passes": 2, "sweeps": 5, "walks": 2}
CASES = [
    (spec.name, task)
    for spec in registry.specs("models")
    for task in spec.tasks
    if task != "link-prediction" and not spec.control
]


@pytest.fixture(autouse=True)
def no_figures(monkeypatch):
    monkeypatch.setattr(folder.Fitted, "figures", {})


def brief(name):
    parameters = choose("models", name).identity()["parameters"]
    return f"{name}:{','.join(f'{k}={v}' for k, v in BRIEF.items() if k in parameters)}".strip(":")


def rows(steps=6, nodes=48, seed=0):
    """Messages, mostly inside three teams, a week a step. A node's team is its number modulo three."""
    rng = np.random.default_rng(seed)
    sources = rng.integers(nodes, size=250 * steps)
    targets = (sources + rng.choice([3, 6, 9, 12, 1], len(sources), p=[0.3, 0.3, 0.2, 0.15, 0.05])) % nodes
    dates = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.linspace(0, 7 * steps - 0.01, len(sources)), "D")
    names = np.array([f"n{node}" for node in range(nodes)])
    return pd.DataFrame({"from": names[sources], "to": names[targets], "date": dates.round("s")})


def first(**options):
    teams = {f"n{node}": "abc"[node % 3] for node in range(36)}
    return tnbench.from_pandas(rows()[:1250], labels=teams, every="1w", **options)


def with_newcomer():
    """The sixth week, in another order, with a node that writes to team a and sorts before all the others."""
    later = rows()[1250:]
    extra = later[later["to"].isin([f"n{node}" for node in range(0, 48, 3)])].assign(**{"from": "Aaron"})
    return pd.concat([later, extra[::4]]).sample(frac=1, random_state=0)


@pytest.mark.parametrize(("model", "task"), CASES)
def test_a_saved_fit_gives_the_same_answers_untrained_and_answers_or_lists_a_new_node(
    model, task, tmp_path, monkeypatch
):
    fitted = tnbench.fit(first(), brief(model), task=task)
    fitted.write(tmp_path)
    monkeypatch.setattr(training, "Trainer", None)
    name, table = next(iter(fitted.tables.items()))
    again = tnbench.predict(tmp_path, rows()[:1250].sample(frac=1, random_state=0))
    pd.testing.assert_frame_equal(again, table, atol=1e-6)

    newer = tnbench.predict(tmp_path, with_newcomer(), out=tmp_path / "newer")
    assert list(newer.columns) == list(table.columns)
    assert (tmp_path / "newer" / f"{name}.csv").is_file()
    by_node = {"trrn", "deepwalk", "node2vec", "dyngem", "dynaernn", "dane", "nptf", "pptf", "nmf", "pair"}
    listed = model.split("-")[0] in {*by_node, "interpolate"} or task == "clustering"
    assert newer.attrs["unanswered"] == ["Aaron"] * listed
    if task == "node-classification":
        assert ("Aaron" in set(newer["node"])) != listed


@pytest.mark.parametrize("model", ["gcn", "logistic", "label-propagation", "propagate"])
def test_known_and_new_nodes_get_their_planted_teams(model, tmp_path):
    tnbench.fit(first(), model, task="node-classification").write(tmp_path)
    predicted = tnbench.predict(tmp_path, with_newcomer()).set_index("node")["predicted"]
    assert predicted["Aaron"] == "a"
    assert np.mean([predicted[f"n{node}"] == "abc"[node % 3] for node in range(48)]) > 0.9


def test_new_rows_alone_and_the_whole_history_give_one_forecast(tmp_path):
    tnbench.fit(first(directed=True), "boosted-links").write(tmp_path)
    whole, only = (tnbench.predict(tmp_path, rows()[start:]) for start in (0, 1250))
    pd.testing.assert_frame_equal(whole, only)
    assert whole["steps_linked"].max() == 6


def test_a_new_source_leaves_a_bipartite_network_s_derived_attributes_alone():
    cells = np.array([(0, 0, 2), (0, 1, 2), (0, 1, 3)])
    old = tnbench.Network.from_cells(cells, nodes=4, steps=1, left=2)
    new = tnbench.Network.from_cells(cells + np.array([0, 0, 1]), nodes=5, steps=1, left=3)
    assert np.array_equal(old.features, new.features[:, [0, 1, 3, 4]])


def test_a_predictor_refuses_a_network_of_other_nodes():
    data = first()
    predictor = tnbench.fit(data, "katz").predictor
    with pytest.raises(InputError, match="nodes are not those of the fit"):
        predictor(replace(data.network, names=data.network.names[::-1]), np.array([[0, 1]]))


def test_data_that_does_not_match_is_refused(tmp_path):
    tnbench.fit(first(), "katz").write(tmp_path)
    with pytest.raises(InputError, match="none is in both"):
        tnbench.predict(tmp_path, rows().replace("^n", "m", regex=True))
    with pytest.raises(InputError, match="directed=False"):
        tnbench.predict(tmp_path, rows(), directed=True)


MINE = """
import numpy as np
open("ran", "w").close()

class Mine:
    def fit_links(self, network, examples, rng):
        return lambda past, pairs: past.summed("presence")[*pairs.T] / past.steps
"""


def test_a_model_s_file_runs_only_if_the_user_names_it_and_one_that_cannot_be_saved_is_refitted(cli):
    Path("mine.py").write_text(MINE)
    rows().to_csv("rows.csv", index=False)
    assert "will need --refit" in cli("fit", "-m", "mine.py:Mine", "-d", "rows.csv", "--out", "fit").stderr
    Path("ran").unlink()
    predict = "predict", "fit", "-d", "rows.csv", "--out", "new"
    assert "-m FILE.py:Class" in cli(*predict, status=2).stderr
    assert not Path("ran").exists()
    assert "add --refit" in cli(*predict, "-m", "mine.py:Mine", status=2).stderr
    cli(*predict, "-m", "mine.py:Mine", "--refit")
    assert Path("new/next-links.csv").read_text() == Path("fit/next-links.csv").read_text()


def test_a_folder_without_a_saved_model_is_refitted(tmp_path):
    fitted = tnbench.fit(first(), "katz:decay=0.3")
    replace(fitted, saved=None).write(tmp_path)
    with pytest.raises(InputError, match="holds no saved model"):
        tnbench.predict(tmp_path, first())
    pd.testing.assert_frame_equal(tnbench.predict(tmp_path, first(), refit=True), fitted.tables["next-links"])


def test_a_pickle_a_later_format_and_a_cut_file_are_refused(tmp_path):
    tnbench.fit(first(), "katz").write(tmp_path)
    path = tmp_path / "model.npz"
    whole = path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        assert all(name.endswith(".npy") for name in archive.namelist())
    later = np.frombuffer(json.dumps({"dict": {"format": 2}}).encode(), np.uint8)
    for tree, message in [(np.array([print], object), "is damaged"), (later, "has format 2")]:
        np.savez(path, tree=tree)
        with pytest.raises(InputError, match=message):
            tnbench.predict(tmp_path)
    path.write_bytes(whole[: len(whole) // 2])
    with pytest.raises(InputError, match="is damaged"):
        tnbench.predict(tmp_path)
