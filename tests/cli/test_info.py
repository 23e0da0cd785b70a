from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def files(cli):
    rows = "".join(f"n{n % 12},n{(n * 5 + 1) % 12},2024-01-{n % 5 + 1:02},x\n" for n in range(60))
    Path("edges.csv").write_text("From,To,Date,<b>|\x1b[0m\n" + rows)
    Path("teams.csv").write_text("".join(f"n{n},{'ab'[n < 4]}\n" for n in range(13)))


def test_info_shows_what_was_understood(files, cli_json):
    facts = cli_json("info", "edges.csv", "--labels", "teams.csv", "--directed", "--every", "1d")
    assert [facts[name] for name in ("nodes", "edges", "snapshots", "classes", "features")] == [
        12,
        60,
        5,
        2,
        0,
    ]
    assert facts["columns"] == {"source": "From", "target": "To", "time": "Date"}
    assert facts["time_range"] == ["2024-01-01", "2024-01-05"]
    assert facts["class_sizes"] == {"a": 8, "b": 4}
    assert "node-classification" in facts["tasks"]
    assert "same weight" in facts["unsuitable"]["edge-weights"]


def test_warnings_are_repeated_when_the_cache_answers(files, cli):
    for _ in range(2):
        assert "1 unmatched id" in cli("info", "edges.csv", "--labels", "teams.csv").stderr


def test_a_files_text_stays_text(files, cli):
    assert r"<b>|\x1b[0m" in cli("info", "edges.csv").stdout
    assert r"\<b\>\|" in cli("info", "edges.csv", "--format", "markdown").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.csv"], "missing.csv: No such file"),
        (["edges.csv", "--labels", "missing.csv"], "missing.csv: No such file"),
        (["edges.csv", "--snapshots", "0"], "--snapshots must be from 1"),
        (["planted", "--directed"], "--directed would have no effect"),
        (["a.npz", "--every", "1d"], "--every would have no effect"),
    ],
)
def test_bad_input_ends_with_one_message_and_status_2(files, cli, arguments, message):
    result = cli("info", *arguments, status=2)
    assert message in result.stderr
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)


def test_an_npz_file_is_a_data_set(cli_json):
    np.savez("own.npz", adjs=np.ones((2, 5, 5)) - np.eye(5))
    assert cli_json("info", "own.npz")["edges"] == 20
