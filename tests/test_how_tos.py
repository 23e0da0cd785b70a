"""The code of the how-to pages, and the package that `new-plugin` writes, run as a reader would run them."""

import json
import re
import runpy
import shlex
import sys
import tomllib
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from hatchling.builders.wheel import WheelBuilder

from tnbench import registry
from tnbench.fitting.saved import Saved
from tnbench.registry.components import choose
from tnbench.submission import template

DOCS = Path(__file__).parents[1] / "docs"


def blocks(page, section=None):
    """(language, file name, code) for each block of a page, or of one of its sections."""
    text = (DOCS / page).read_text("utf-8")
    if section:
        text = text.split(f"\n## {section}\n")[1].split("\n## ")[0]
    return re.findall(r'^```(\w+)(?: title="(.*?)")?\n(.*?)^```', text, re.MULTILINE | re.DOTALL)


def commands(found):
    return [shlex.split(line)[1:] for kind, _, code in found if kind == "sh" for line in code.splitlines()]


@pytest.fixture
def files(cli, tmp_path):
    named = {name: code for _, name, code in blocks("plugins.md") if name}
    for name, code in named.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(code)
    return named


@pytest.fixture
def install(tmp_path, monkeypatch):
    """What pip does with a folder, into a folder of this test's own."""
    site = tmp_path / "site-packages"

    def unpack(project):
        [wheel] = WheelBuilder(str(project)).build(directory=str(tmp_path / "dist"), versions=["standard"])
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(site)
        [info] = site.glob("*.dist-info")
        (info / "direct_url.json").write_text(json.dumps({"url": project.as_uri(), "dir_info": {}}))
        monkeypatch.syspath_prepend(site)
        registry.discover.cache_clear()
        return site

    yield unpack
    registry.discover.cache_clear()
    for name, module in list(sys.modules.items()):
        if str(site) in str(vars(module).get("__file__")):
            del sys.modules[name]


@pytest.mark.parametrize(
    ("section", "file", "lines", "metric"),
    [("A heuristic", "mine.py", 10, "auc"), ("A neural model", "recurrent.py", 30, "accuracy")],
)
def test_a_short_model_passes_the_checks_and_matches_its_baseline(
    cli, cli_json, files, section, file, lines, metric
):
    assert len(files[file].splitlines()) <= lines
    check, run = commands(blocks("plugins.md", section))
    assert cli(*check).stdout.endswith(" 0 failed\n")
    scores = {
        row["model"].startswith(file): row["metrics"][metric]["mean"] for row in cli_json(*run, "--jobs", 1)
    }
    assert scores[True] > max(scores[False], 0.7) - 0.01


def test_the_checks_run_as_the_pages_pytest_file_has_them(files):
    test = runpy.run_path("test_mine.py")["test_conforms"]
    [checks] = [mark.args[1] for mark in test.pytestmark]
    assert len(checks) == 10
    for check in checks:
        test(check)


def test_the_event_models_pass_the_checks_and_run(cli, cli_json, files):
    check, run = commands(blocks("plugins.md", "An event model"))
    assert cli(*check).stdout.endswith(" 0 failed\n")
    rows = [row for row in cli_json(*run, "--jobs", 1) if row["task"] == "event-forecasting"]
    assert [row["status"] for row in rows] == ["ok", "ok"]


def test_a_savable_model_keeps_what_it_learned(cli, files):
    for command in commands(blocks("plugins.md", "Making a model savable")):
        cli(*command)
    first, later = (Saved.read(Path("first/model.npz")), pd.read_csv("later/next-links.csv"))
    assert 0 < first.learned["decay 1"][1] < 1
    assert later["steps_linked"].max() > 0


def test_a_package_adds_a_data_set_a_task_a_reader_and_a_suite(cli, cli_json, files, install, tmp_path):
    install(tmp_path / "lab")
    info, run, check, fit = commands(blocks("plugins.md", "A suite"))
    assert cli_json(*info)["edges"] == 100 * (1 + 2 + 3 + 4 + 5 + 6)
    rows = {(row["task"], row["dataset"]): row for row in cli_json(*run, "--jobs", 1)}
    assert [row["status"] for row in rows.values()] == ["ok"] * 3
    assert rows["next-degree", "ring"]["metrics"]["mae"]["values"] == [2, 2, 2]  # two more links a step
    assert cli(*check).stdout.endswith(" 0 failed\n")
    cli(*fit)
    assert set(pd.read_csv("degrees/next-degrees.csv")["degree"]) == {12}
    Path("chat.jsonl").write_text('{"author": "a", "mentions": ["b", "c"], "sent": 1}')
    assert cli_json("info", "chat.jsonl")["edges"] == 2


def test_the_api_page_runs(cli):
    names = {"__name__": "__main__"}
    exec("\n".join(code for kind, _, code in blocks("python-api.md") if kind == "python"), names)
    table = names["table"].set_index("model")
    assert dict(table["status"]) == dict.fromkeys(["Quantile", "Quantile:level=0.99", "pair-mean"], "ok")
    assert table.loc["Quantile", "mae"] < table.loc["Quantile:level=0.99", "mae"]  # the median minimises it
    assert names["probabilities"].shape == (3, 4)
    assert Path("learned/predicted-labels.csv").is_file()


@pytest.mark.parametrize("kind", ["neural", "heuristic", "events"])
def test_a_new_plugin_installs_passes_its_own_tests_and_notices_an_edit(cli, install, tmp_path, kind):
    cli("new-plugin", "my-Net2", "--kind", kind)
    site = install(tmp_path / "my-Net2")
    tests = runpy.run_path("my-Net2/tests/test_model.py")
    assert cli("check", "my-Net2").stdout.endswith(" 0 failed\n")
    if kind == "neural":
        tests["test_finds_planted_groups"]()
    else:
        tests[f"test_forecasts_planted_{'events' if kind == 'events' else 'links'}"](tmp_path)
    before = choose("models", "my-Net2").identity()
    with (site / "tnbench_my_net2/model.py").open("a") as model:
        model.write("EDITED = True\n")
    assert choose("models", "my-Net2").identity() != before


@pytest.mark.parametrize(
    ("pin", "default"),
    [
        ("tnbench==0.1.0", ""),
        ("tnbench @ git+https://example.org/t@ab", " || 'git+https://example.org/t@ab'"),
    ],
)
def test_a_new_plugin_never_asks_an_index_for_tnbench(cli, tmp_path, monkeypatch, pin, default):
    monkeypatch.setattr(template, "own_pin", lambda _: pin)
    cli("new-plugin", "mine")
    assert tomllib.loads(Path("mine/pyproject.toml").read_text())["project"]["dependencies"] == []
    job = yaml.safe_load(Path("mine/.github/workflows/tests.yml").read_text())["jobs"]["tests"]
    assert job["env"]["TNBENCH_SOURCE"] == "${{ vars.TNBENCH_SOURCE" + default + " }}"
    [step] = [step["run"] for step in job["steps"] if "tnbench" in step.get("run", "")]
    assert step.startswith('pip install "tnbench @ ${TNBENCH_SOURCE:?')


@pytest.mark.parametrize("name", ["kept", "edgebank", "simple", "../up", "2fast", "a b", "a:b", "é", "a-"])
def test_new_plugin_refuses_a_name_that_is_taken_or_unfit_and_writes_nothing(cli, tmp_path, name):
    (tmp_path / "kept").mkdir()
    cli("new-plugin", name, status=2)
    assert [path.name for path in tmp_path.rglob("*")] == ["kept"]


def test_the_email_guide_ends_with_a_newcomer_s_planted_partner(cli):
    rng, dates = (
        np.random.default_rng(0),
        pd.date_range("2024-01-01", "2024-04-28 23:00", freq="2h", tz="UTC"),
    )
    senders = rng.integers(30, size=len(dates))

    def addresses(offsets):
        return pd.Series([f"P{person} <p{person}@example.org>" for person in (senders + offsets) % 30])

    mail = pd.DataFrame(
        {"From": addresses(0), "To": addresses(1) + ", " + addresses(rng.integers(2, 6, len(dates)))}
    )
    mail["Cc"], mail["Date"] = addresses(7).where(senders < 5), dates.strftime("%a, %d %b %Y %H:%M:%S %z")
    april = dates.month == 4
    mail.loc[april & (senders == 3), ["From", "To", "Cc"]] = "new@example.org", "p9@example.org", None
    mail[~april].to_csv("mail.csv", index=False)
    mail[april].to_csv("april.csv", index=False)
    info, run, *_ = [cli(*command) for command in commands(blocks("how-to/email.md"))]
    assert re.search(r"^nodes +30$", info.stdout, re.MULTILINE)
    assert "boosted-links" in run.stdout
    links = pd.read_csv("may/next-links.csv")
    assert links[links["source"] == "new@example.org"]["target"].iloc[0] == "p9@example.org"
