"""A stored score is reused only while all that its fold read is unchanged."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tnbench
from tests.registry.test_loading import MODEL, write
from tnbench.store.folder import Store

RUN = ("run", "-t", "edge-weights", "-d", "planted:nodes=20", "--jobs", 1, "--shard", "1/5")
HERE = "import pathlib, sys, tnbench\n    HERE = pathlib.Path(__file__).parent"
# How the model reaches the number, and the file that holds it.
WAYS = {
    "a file in the working directory": ("", "return int(open('x.txt').read()[-3:])", "x.txt"),
    "a file beside the model": (HERE, "return int((HERE / 'x.txt').read_text()[-3:])", "work/x.txt"),
    "a file read on import": ("X = int(open('x.txt').read()[-3:])", "return X", "x.txt"),
    "a file read in shared work": (
        "import tnbench\n    def read(): return int(open('x.txt').read()[-3:])",
        "return tnbench.shared(read)",
        "x.txt",
    ),
    "a neighbour in a function": ("", "import helper; return helper.X", "work/helper.py"),
    "a computed name": ("", "return __import__('hel' + 'per').X", "work/helper.py"),
    "a new search path": (
        HERE,
        "sys.path.append(str(HERE / '../far')); import far; return far.X",
        "far/far.py",
    ),
}


def error_of(rows):
    return rows[0]["metrics"]["mae"]["mean"]


@pytest.mark.parametrize("way", WAYS)
def test_an_edit_to_what_a_fold_read_gives_the_new_score_and_nothing_else_does(cli, cli_json, way):
    imports, body, holder = WAYS[way]
    write(Path("work/mine.py"), MODEL.format(imports=imports, body=body))
    errors = []
    for number in (800, 900):
        write(Path(holder), f"X = {number}")
        errors.append(error_of(cli_json(*RUN, "-m", "work/mine.py:Mine")))
    assert errors[1] - errors[0] == pytest.approx(100)
    assert error_of(cli_json("leaderboard")) == errors[1]
    write(Path("work/notes.py"), "import helper")
    assert "0 folds to fit" in cli(*RUN, "-m", "work/mine.py:Mine").stderr


def test_a_file_that_appears_counts_and_the_models_own_log_does_not(cli, cli_json):
    body = """open("log", "a").write("fit")
            try: return int(open("extra").read())
            except FileNotFoundError: return 800 + len(list(pathlib.Path("parts").iterdir()))"""
    write(Path("mine.py"), MODEL.format(imports="import pathlib", body=body))
    Path("parts").mkdir()
    first = error_of(cli_json(*RUN, "-m", "mine.py:Mine"))
    assert "0 folds to fit" in cli(*RUN, "-m", "mine.py:Mine").stderr
    Path("parts/new").touch()
    assert cli_json(*RUN, "-m", "mine.py:Mine", "--dry-run")[0]["done"] == 0
    assert error_of(cli_json(*RUN, "-m", "mine.py:Mine")) - first == pytest.approx(1)
    Path("extra").write_text("900")
    assert error_of(cli_json(*RUN, "-m", "mine.py:Mine")) - first == pytest.approx(100)


def test_an_edit_in_a_copy_of_the_project_counts_there(cli_json, monkeypatch):
    imports, body, holder = WAYS["a file beside the model"]
    write(Path("first/work/mine.py"), MODEL.format(imports=imports, body=body))
    write(Path("first", holder), "800")
    monkeypatch.chdir("first")
    before = error_of(cli_json(*RUN, "-m", "work/mine.py:Mine"))
    monkeypatch.chdir(shutil.copytree(".", "../second"))
    write(Path(holder), "900")
    assert error_of(cli_json(*RUN, "-m", "work/mine.py:Mine")) - before == pytest.approx(100)


def test_folds_from_before_and_after_an_edit_never_share_a_row(cli):
    body = "x = int(open('x').read()); os.system(f'echo {x + 1} > x'); return x"
    write(Path("mine.py"), MODEL.format(imports="import os", body=body))
    Path("x").write_text("1")
    assert "x changed during the run" in cli(*RUN, "-m", "mine.py:Mine", status=1).stderr


def test_an_edit_to_a_built_in_model_in_a_checkout_counts(tmp_path):
    package = Path(tnbench.__file__).parents[1] / "plugins/tnbench_simple"
    copy = shutil.copytree(
        package, tmp_path / "checkout/tnbench_simple", ignore=shutil.ignore_patterns("*cache*")
    )

    def run():
        command = [sys.executable, "-m", "tnbench", *map(str, RUN), "-m", "global-mean", "--format", "json"]
        done = subprocess.run(
            command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(copy.parent)}, capture_output=True
        )
        return error_of(json.loads(done.stdout))

    before = run()
    with (copy / "weights/averages.py").open("a") as file:
        file.write("GlobalMean.fit_weights = lambda *_: lambda cells: np.full(len(cells), 900.0)\n")
    assert run() > before + 800
    assert not any(
        str(tmp_path) in record.to_line() for record in Store(tmp_path / "results").read().values()
    )


NOTEBOOK = """
import importlib, json, pathlib, sys
import numpy as np
import tnbench
import cfg, mine

class InCell:
    def fit_weights(self, network, unknown, rng):
        import cfg
        return lambda cells: np.full(len(cells), cfg.total())

def guesses():
    models = [InCell, mine.Mine, "mine.py:Mine"]
    table = tnbench.run(DATA, models, "edge-weights", jobs=1, shard=(1, 10))
    print(json.dumps([round(error) for error in table["mae"]]))

DATA = tnbench.Network.from_cells([(0, 0, n) for n in range(1, 21)], np.linspace(0.01, 0.02, 20), nodes=21, steps=1)
guesses()
cfg.VALUE = 50
guesses()
cfg.OPTIONS["extra"], cfg.Settings.more = 100, 200
guesses()
path = pathlib.Path("cfg.py")
path.write_text(path.read_text().replace("OTHER = 0", "OTHER = 4000"))
guesses()
importlib.reload(cfg)
guesses()
"""
CFG = """
import threading
VALUE = 1
OTHER = 0
OPTIONS, LOCK = {"extra": 0}, threading.Lock()
class Settings:
    more = 0
def total():
    return VALUE + OTHER + OPTIONS["extra"] + Settings.more
"""


def test_a_notebooks_assignments_to_a_local_module_reach_the_folds(tmp_path):
    write(tmp_path / "cfg.py", CFG)
    write(tmp_path / "mine.py", MODEL.format(imports="import cfg", body="return cfg.total()"))
    done = subprocess.run([sys.executable, "-c", NOTEBOOK], cwd=tmp_path, capture_output=True, text=True)
    found = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("[")]
    assert found == [[total] * 3 for total in (1, 50, 350, 4350, 4001)], done.stderr


def test_a_package_may_be_installed_during_a_run(cli_json):
    for number in range(300):
        folder = Path(f"site-packages/package{number}-1.dist-info")
        folder.mkdir(parents=True)
        (folder / "METADATA").write_text(f"Name: package{number}\nVersion: 1\n")
    Path("site-packages/table.txt").write_text("800")
    body = "tempfile.mkdtemp(dir='site-packages'); return int(open('site-packages/table.txt').read())"
    write(Path("mine.py"), MODEL.format(imports="import tempfile", body=body))
    assert error_of(cli_json(*RUN, "-m", "mine.py:Mine")) == pytest.approx(800, abs=5)
