"""The manual's commands work. An ``sh`` block is run; of a ``bash`` block, which is long or needs other
machines, each `tnbench run` is planned. The plugin, API and e-mail pages have tests of their own."""

import re
import runpy
import shlex
from pathlib import Path

import pandas as pd
import pytest

from tests.generated import planted
from tnbench import registry, to_pandas

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md"))]


def commands(page, language):
    blocks = re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    lines = "".join(blocks).replace("\\\n", " ").splitlines()
    return [shlex.split(line.partition(" > ")[0], comments=True) for line in lines if line.strip()]


def write_own_files():
    data = planted(nodes=40, steps=6)
    edges = to_pandas(data)
    dates = pd.Timestamp("2024-01-01") + pd.to_timedelta(edges["time"].astype(int), "W")
    pd.DataFrame({"from": edges["source"], "to": edges["target"], "date": dates}).to_csv(
        "messages.csv", index=False
    )
    pd.DataFrame({"id": data.network.names, "team": data.labels}).to_csv("teams.csv", index=False)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if p.name not in ("plugins.md", "email.md")], ids=lambda page: page.stem
)
def test_a_page_s_commands_run(page, cli, request):
    short = commands(page, "sh")
    long = [c for c in commands(page, "bash") if c[:2] == ["tnbench", "run"] and "--scheduler" not in c]
    downloads = {spec.name for spec in registry.specs("datasets") if hasattr(spec.resolve(), "files")}
    if downloads & {word.partition(":")[0] for command in short + long for word in command}:
        request.getfixturevalue("mirror")
    write_own_files()
    for program, *arguments in short:
        assert program == "tnbench"
        cli(*arguments)
    for _, *arguments in long:
        if "--suite" not in arguments:  # a suite may download; its names have a test of their own
            cli(*arguments, "--dry-run")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_page_s_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_generated_pages_are_current():
    for path, text in runpy.run_path(ROOT / "docs/generate.py")["pages"]().items():
        assert path.read_text("utf-8") == text, "run python docs/generate.py"
