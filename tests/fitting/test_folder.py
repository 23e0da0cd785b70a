import csv
from pathlib import Path

import pandas as pd
import pytest

from tnbench import Fitted

NAMES = ["007", "NA", "Zoë", "-5", "$x^$", "東京", 'a,"b', "=1+1", "@me", "+44", "-2+3"]


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def table(name, value=1):
    return Fitted({name: pd.DataFrame({"x": [value]})}, predictor=None)


def test_own_names_come_back_unchanged_unless_a_spreadsheet_would_run_them(cli):
    rows = [(u, v, step) for step in (1, 2) for u, v in zip(NAMES, NAMES[step:], strict=False)]
    pd.DataFrame(rows, columns=["from", "to", "step"]).to_csv("edges.csv", index=False)
    result = cli("fit", "-m", "louvain", "-d", "edges.csv", "--out", "deep/out")
    assert sorted(result.stdout.split()) == sorted(map(str, Path("deep/out").iterdir()))
    with Path("deep/out/memberships.csv").open(encoding="utf-8", newline="") as file:
        assert {row["node"] for row in csv.DictReader(file)} == {
            *NAMES[:7],
            *(f"'{name}" for name in NAMES[7:]),
        }
    for suffix, start in {"png": b"\x89PNG", "pdf": b"%PDF", "svg": b"<?xml"}.items():
        assert Path(f"deep/out/clusters.{suffix}").read_bytes().startswith(start)


def test_a_second_fit_replaces_the_first_and_leaves_other_files(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    table("first").write(tmp_path)
    table("second").write(tmp_path)
    assert set(contents(tmp_path)) == {"notes.txt", "second.csv", "fit.json"}


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("first.csv", "has changed since"),
        ("memberships.csv", "not written by fit"),
        ("fit.json", "not written by fit"),
    ],
)
def test_a_file_of_the_users_is_never_overwritten(cli, name, message):
    table("first").write("out")
    Path("out", name).write_text("[1]")
    before = contents("out")
    assert message in cli("fit", "-m", "louvain", "-d", "toy", "--out", "out", status=2).stderr
    assert contents("out") == before


def test_a_failure_while_drawing_leaves_no_folder(tmp_path):
    fitted = table("first")
    fitted.drawings["broken"] = lambda: 1 / 0
    with pytest.raises(ZeroDivisionError):
        fitted.write(tmp_path / "a" / "b")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("moves", range(4))
def test_an_interruption_while_moving_brings_back_the_earlier_fit(tmp_path, monkeypatch, moves):
    table("first").write(tmp_path)
    before, rename, count = contents(tmp_path), Path.rename, iter(range(99))

    def interrupted(source, target):
        if next(count) == moves:
            raise KeyboardInterrupt
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        table("first", 2).write(tmp_path)
    assert contents(tmp_path) == before


def test_a_model_that_fails_gets_its_line_status_1_and_no_folder(cli):
    Path("mine.py").write_text("class Mine:\n  def fit_clusters(self, *_):\n    print('noise')\n    1 / 0")
    result = cli("fit", "-m", "mine.py:Mine", "-d", "toy", "--out", "out", status=1)
    assert "ZeroDivisionError" in result.stderr
    assert "mine.py, line 4" in result.stderr
    assert not result.stdout
    assert not Path("out").exists()


def test_a_folder_that_cannot_exist_is_refused_before_the_data_is_read(cli):
    Path("file").touch()
    assert (
        "cannot write" in cli("fit", "-m", "louvain", "-d", "gone.csv", "--out", "file/out", status=2).stderr
    )
