"""From a model in a file to a paper's table, through the commands and their Python twins."""

import io
import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import tnbench
from tests.generated import planted
from tests.report.made import around, marked, records, store
from tnbench.cli import main
from tnbench.store.records import CONTROL

TASK, SETS = "link-forecasting", ["planted:nodes=80,steps=9", "planted:nodes=60,steps=9"]
DATA = [word for name in SETS for word in ("-d", name)]
MINE = '''
import numpy as np

class Mine:
    """It remembers pairs as edgebank does, and ranks the others by their common neighbours."""

    def fit_links(self, network, examples, rng):
        def predict(past, pairs):
            seen = (sum(past.snapshots) > 0).toarray() * 1.0
            return np.where(seen > 0, 1, seen @ seen / past.nodes)[pairs[:, 0], pairs[:, 1]]

        return predict
'''


@pytest.fixture(scope="module")
def finished(tmp_path_factory, private_cache):
    """Baselines in ./baselines and ./leaderboard, and Ours on the user's own file in ./results."""
    folder = tmp_path_factory.mktemp("paper")
    (folder / "mine.py").write_text(MINE)
    edges = tnbench.to_pandas(planted(nodes=80, steps=9))
    edges.assign(source="=n" + edges["source"], target="=n" + edges["target"]).to_csv(
        folder / "mail.csv", index=False
    )
    run = ["run", "--jobs", "1", "-t", TASK]
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for arguments in [
            [*run, *DATA, "-m", "edgebank", "-m", "popularity", "--results", "baselines"],
            ["submit", "--results", "baselines"],
            [
                *run,
                "-d",
                "Mail=mail.csv",
                "-m",
                "Ours=mine.py:Mine",
                "-m",
                "edgebank",
                "--seed",
                "1",
                "--seed",
                "0",
            ],
        ]:
            assert CliRunner().invoke(main, arguments, catch_exceptions=False).exit_code == 0
    return folder


@pytest.fixture
def paper(finished, tmp_path, cli):
    shutil.copytree(finished, tmp_path, dirs_exist_ok=True)


def names(found):
    return [(row["dataset"], row["model"]) for row in found]


def test_display_names_are_shown_and_selected_by_and_join_no_key(paper, cli, cli_json):
    [row] = cli_json("leaderboard", "-m", "Ours", "-d", "Mail")
    assert (row["dataset"], row["model"], row["seeds"], row["folds"]) == ("Mail", "Ours", [0, 1], 6)
    assert cli_json("leaderboard", "-m", "Mine", "-d", "mail.csv") == [row]
    again = cli("run", "-t", TASK, "-d", "mail.csv", "-m", "Bank (all=1)=edgebank", "--format", "json")
    assert "0 folds to fit" in again.stderr
    assert names(json.loads(again.stdout)) == [("mail.csv", "Bank (all=1)")]
    assert names(cli_json("leaderboard", "-m", "Bank (all=1)", "-d", "X=Mail")) == [("X", "Bank (all=1)")]


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ("m:rate=0.5", ["m"]),
        ("m:rate=0.10", ["m:rate=.1,on=true"]),
        ("m:on=True,rate=1e-1", ["m:rate=.1,on=true"]),
        ("m:cap=none,kind=dot", ["m", "m:rate=.1,on=true"]),
        ("m:kind=Dot", None),
        ("m:size=1", None),
        ("other:rate=0.5", None),
    ],
)
def test_filters_match_parameters_by_value(cli, cli_json, asked, expected):
    defaults = {"rate": 0.5, "on": False, "cap": None, "kind": "dot"}
    changed = records("m:rate=.1,on=true", around(0.6), parameters=defaults | {"rate": 0.1, "on": True})
    store(Path("results"), records("m", around(0.7), parameters=defaults), changed)
    if expected:
        assert [row["model"] for row in cli_json("leaderboard", "-m", asked)] == expected
    else:
        assert "no row has the model" in cli("leaderboard", "-m", asked, status=2).stderr


def test_a_new_model_joins_stored_rows_that_are_not_fitted_again(paper, cli, cli_json):
    options = ["run", "--jobs", 1, "-t", TASK, "-d", f"A={SETS[0]}", "-d", SETS[1], "-m", "Ours=mine.py:Mine"]
    result = cli(*options, "--against", "leaderboard", "--format", "json")
    assert "6 folds to fit" in result.stderr
    shown = json.loads(result.stdout)
    assert set(names(shown)) == {(d, m) for d in ("A", SETS[1]) for m in ("Ours", "edgebank", "popularity")}
    both = cli_json(
        "leaderboard", "--results", "results", "--results", "leaderboard", "-d", "A", "-d", SETS[1]
    )
    assert [(row["key"], row["gap"]) for row in both] == [
        (row["key"], pytest.approx(row["gap"])) for row in shown
    ]
    [matrix] = cli_json(*options, "--against", "leaderboard", "--layout", "matrix", "--metric", "auc")
    assert (matrix["metric"], matrix["datasets"], matrix["rows"][-1]["model"]) == (
        "auc",
        ["A", SETS[1]],
        "Ours",
    )


def test_a_matrix_holds_the_tables_own_numbers_in_every_format(paper, cli, cli_json):
    options = ["leaderboard", "--results", "leaderboard", "-m", "Pop=popularity", "-m", "edgebank"]
    means = {(row["model"], row["dataset"]): row["metrics"]["mrr"]["mean"] for row in cli_json(*options)}
    options += ["--layout", "matrix", "--format"]
    frame = pd.read_csv(io.StringIO(cli(*options, "csv").stdout), index_col="model")
    assert list(frame.index) == ["Pop", "edgebank"]
    assert {key: frame.loc[key] for key in means} == pytest.approx(means)
    twin = tnbench.leaderboard(
        "leaderboard", models={"Pop": "popularity", "edgebank": "edgebank"}, layout="matrix"
    )
    assert twin.set_index("model")[SETS].to_numpy() == pytest.approx(frame[SETS].to_numpy())
    best = [f"{100 * frame[name].max():.1f}" for name in frame.columns if name in SETS]
    for output_format, bold in [
        ("latex", r"\\textbf{(.*?)}"),
        ("markdown", r"\*\*(\d\S+)"),
        ("table", r"<(\d\S+)"),
    ]:
        text = cli(*options, output_format).stdout
        assert sorted(re.findall(bold, text)) == sorted(best)
        assert re.search(r"3\s+test\s+steps.*t-tests\s+over\s+nodes", text, re.DOTALL)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs TeX")
@pytest.mark.parametrize(("datasets", "environment"), [(3, "{table}"), (7, "{table*}")])
def test_a_matrix_fits_a_two_column_page(cli, tmp_path, datasets, environment):
    store(
        tmp_path / "results",
        *(
            records(f"model-{m}", around(m / 26, m % 5), f"data-{d}")
            for m in range(1, 26)
            for d in range(datasets)
        ),
    )
    text = cli("leaderboard", "--layout", "matrix", "--format", "latex").stdout
    assert environment in text
    (tmp_path / "t.tex").write_text(text)
    log = subprocess.check_output(
        ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "t.tex"], text=True
    )
    assert "(1 page," in log
    assert not re.search("Overfull|too large", log)


def test_predictions_give_back_the_scores_under_the_user_s_names(paper, cli, cli_json):
    options = ["predictions", "-t", TASK, "-d", "Mail", "-m", "Ours"]
    cli(*options, "--out", "items.parquet")
    table = pd.read_parquet("items.parquet")
    pd.testing.assert_frame_equal(table, tnbench.predictions("mail.csv", "Ours", TASK), check_dtype=False)
    [row] = cli_json("leaderboard", "-m", "Ours")
    assert table.groupby(["seed", "fold"])["mrr"].mean().tolist() == pytest.approx(
        row["metrics"]["mrr"]["values"]
    )
    edges = pd.read_csv("mail.csv").query("time >= 6")
    links = {(time, frozenset(ends)) for *ends, time in edges[["source", "target", "time"]].to_numpy()}
    assert {
        (step, frozenset(ends)) for *ends, step in table[["source", "target", "step"]].to_numpy()
    } == links
    assert pd.read_csv(io.StringIO(cli(*options).stdout))["source"].str.startswith("'=n").all()
    assert cli_json(*options)[0]["source"] == table["source"][0]


def test_compare_answers_with_the_table_s_gap_from_either_side(paper, cli, cli_json):
    gap = cli_json("leaderboard")[1]["gap"]
    [found], [mirrored] = cli_json("compare", "Ours", "edgebank"), cli_json("compare", "edgebank", "Ours")
    assert list(found) == ["task", "dataset", "metric", "group", "difference", "low", "high", "p", "verdict"]
    assert (found["difference"], found["high"], -mirrored["low"]) == pytest.approx(
        (gap["mean"], gap["high"], gap["high"])
    )
    assert tnbench.compare("Ours", "edgebank").to_dict("records") == [found]
    assert re.match(
        r"In link-forecasting on Mail.*, Ours .* edgebank: mrr .*95% interval",
        cli("compare", "Ours", "edgebank").stdout,
    )


def test_compare_by_finds_where_a_model_wins(paper, cli, cli_json):
    new, repeated = cli_json("compare", "Ours", "edgebank", "--by", "novelty", "--metric", "auc")
    assert (new["group"], new["verdict"], repeated["group"], repeated["verdict"]) == (
        "new",
        "first",
        "repeated",
        "undecided",
    )
    ours, theirs = (tnbench.predictions("Mail", model, TASK) for model in ("Ours", "edgebank"))
    gaps = (ours["mrr"] - theirs["mrr"]).groupby(ours["step"]).mean()
    by_step = tnbench.compare("Ours", "edgebank", by="step")
    assert (list(by_step["group"]), list(by_step["difference"])) == (
        ["6", "7", "8"],
        pytest.approx(list(gaps)),
    )
    for output_format in ("table", "markdown", "latex", "csv"):
        assert (
            "16-31" in cli("compare", "Ours", "edgebank", "--by", "degree", "--format", output_format).stdout
        )


def test_a_lower_error_wins_and_a_group_s_rmse_is_its_own(cli):
    tnbench.run("planted:nodes=60,steps=3", {"A": "pair-mean", "B": "global-mean"}, "edge-weights", jobs=1)
    [overall] = tnbench.compare("A", "B").itertuples()
    assert overall.verdict in ("undecided", "first" if overall.difference < 0 else "second")

    def rmse(model):
        items = tnbench.predictions("planted", model, "edge-weights")
        squares = (items["predicted"] - items["weight"]) ** 2
        return np.sqrt(squares.groupby([items["step"], items["fold"]]).mean()).groupby("step").mean()

    assert list(tnbench.compare("A", "B", by="step")["difference"]) == pytest.approx(
        list(rmse("A") - rmse("B"))
    )


def test_the_verdict_follows_the_metric_s_direction(cli_json, tmp_path):
    store(tmp_path / "results", records("good", around(0.9)), records("poor", around(0.5, 1)))
    for metric, sign in [("accuracy", -1), ("loss", 1)]:
        [found] = cli_json("compare", "poor", "good", "--metric", metric)
        assert (found["verdict"], found["difference"]) == ("second", pytest.approx(0.4 * sign))


def test_a_control_stays_in_its_table_under_any_filter(cli_json, tmp_path):
    controls = [marked(records("control", around(0.99), data), CONTROL) for data in "xy"]
    store(tmp_path / "results", *controls, records("a", around(0.5), "x"), records("b", around(0.5), "y"))
    assert names(cli_json("leaderboard", "-m", "a")) == [("x", "a"), ("x", "control")]
    assert cli_json("compare", "a", "control")[0]["verdict"] == "second"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("leaderboard -m katz", "there are: edgebank, Ours"),
        ("leaderboard -t clustering", "there are: link-forecasting"),
        ("leaderboard --metric f1", "these rows have: ap, auc"),
        ("leaderboard --results results --results typo", "no records in typo"),
        ("leaderboard --readme -m Ours", "all of one folder"),
        ("compare Ours edgebank --by class", "these rows have: novelty, degree, step"),
        ("compare Ours Mine", "the same model"),
        (
            "compare Ours popularity --results results --results leaderboard",
            "Ours has complete rows of link-forecasting (seed 0) on Mail",
        ),
        ("compare edgebank popularity --results leaderboard --by step", "a submitted row keeps only sums"),
        (f"predictions -t {TASK} -d Mail -m Ours --out x.txt", ".parquet"),
        (
            f"run -t {TASK} -d {SETS[0]} -m katz --seed 5 --against leaderboard",
            "there are rows of link-forecasting (seed 0)",
        ),
        (f"run -t {TASK} -d {SETS[0]} -m katz --metric f1", "these rows have"),
    ],
)
def test_what_cannot_be_answered_says_what_exists(paper, cli, command, message):
    error = cli(*command.split(), status=2).stderr
    assert message in error
    assert "folds to fit" not in error
