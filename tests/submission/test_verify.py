from base64 import b64encode
from contextlib import suppress
from dataclasses import replace

import pytest

from tests.report.made import around, records, rows
from tests.submission.edits import commit, edit, flatter, git
from tnbench.core.scores import CAPPED
from tnbench.store.folder import read_file, row_path
from tnbench.store.records import CONTROL
from tnbench.submission import Refused, tolerance
from tnbench.submission.changes import changed_since, default_base

REGENERATE = ("leaderboard", "--results", "leaderboard", "--readme")
PLUGIN = ["mine==1.0"]


def test_a_submitted_leaderboard_passes(cli, submitted):
    assert "2 rows" in cli("verify").stdout


def setting(*path, to):
    def change(fold):
        for name in path[:-1]:
            fold = fold[name]
        fold[path[-1]] = to

    return change


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (setting("identity", "data", to="0" * 32), "data digest"),
        (setting("identity", "seed", to=1), "split"),
        (setting("identity", "seed", to="0"), "counts"),
        (setting("identity", "model", "revision", to=0), "revision"),
        (setting("identity", "model", "parameters", to={"more": 1}), "parameters"),
        (setting("identity", "task", "revision", to=0), "revision"),
        (setting("identity", "space", to={"x": [1]}), "search space"),
        (setting("split", to="0" * 32), "split"),
        (setting("fold", to=0), "a fold twice"),
        (setting("status", to="failed"), "it failed"),
        (setting("status", to="fine"), "status"),
        (setting("seconds", to=-1), "seconds"),
        (setting("design", "test_share", to=0.0), "folds or metrics"),
        (setting("design", "folds", to=10**12), "incomplete"),
        (setting("names", "model", to="interpolate"), "was run as pair-mean"),
        (setting("names", "model", to=5), "names"),
        (setting("names", "model", to="evil.py:Evil"), "names no plugin"),
        (setting("names", "dataset", to="mine.csv"), "names no plugin"),
        (setting("scores", "values", "rmse", to=float("nan")), "malformed"),
        (setting("scores", "values", "rmse", to="0.1"), "scores"),
        (setting("scores", "values", to={}), "scores"),
        (setting("scores", "steps", to=[]), "malformed"),
        (setting("provenance", to=None), "malformed"),
        (setting("provenance", "install", to=PLUGIN), "all tnbench's own"),
        (setting("provenance", "install", to=["mine"]), "not pinned"),
        (setting("provenance", "install", to=["--index-url=https://example.org"]), "not pinned"),
        (setting("provenance", "install", to=["mine @ git+https://example.org/x@main"]), "not pinned"),
        (setting("display", to={"model": "trrn"}), "display names"),
        (setting("provenance", "inputs", to={}), "local paths"),
        (setting("sums", "rmse", to="AAAA"), "damaged"),
        (setting("format", to=1), "damaged"),
        (setting("scores", "marks", to=[CONTROL]), "out of date"),
        (setting("rerun", to=True), "damaged"),
        (setting("format", to=99), "record format 99"),
        (lambda fold: fold["names"].update(model=f"m{fold['fold']}"), "disagree"),
    ],
)
def test_an_edited_row_is_refused(cli, submitted, change, reason):
    path = edit(submitted, change)
    with suppress(Exception):  # a careful forger renames the file after the row
        home = submitted.parents[2] / row_path(read_file(path)[0])
        home.parent.mkdir(exist_ok=True)
        path = path.rename(home)
    [line] = [line for line in cli("verify", status=1).stdout.splitlines() if path.name in line]
    assert line.startswith("refused")
    assert reason in line


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda text: text.partition("\n")[2], "only 9 of 10 folds"),
        (lambda text: text[:-40], "damaged"),
        (lambda text: "", "empty"),
        (lambda text: text.replace('"seed": 0', '"seed": 1'), "key does not match"),
    ],
)
def test_a_cut_or_damaged_file_is_refused(cli, submitted, damage, reason):
    submitted.write_text(damage(submitted.read_text()))
    assert reason in cli("verify", status=1).stdout


@pytest.mark.parametrize("name", ["0/{}.jsonl", "{}-0.jsonl", ".{}.jsonl", "0" * 32 + ".jsonl", "{}.json"])
def test_no_other_file_can_shadow_a_row(cli, submitted, name):
    copy = submitted.parent / name.format(submitted.stem)
    copy.parent.mkdir(exist_ok=True)
    copy.write_text(submitted.read_text())
    assert f"refused: {copy.relative_to(submitted.parents[3])}" in cli("verify", status=1).stdout


def test_the_readme_must_be_current(cli, submitted):
    edit(submitted, lambda fold: fold["scores"]["values"].update(rmse=1e-3))
    assert "README.md is not current" in cli("verify", status=1).stdout
    cli(*REGENERATE)
    assert "no score was rerun" in cli("verify").stdout


def test_shards_share_out_the_rows(cli, submitted):
    edit(submitted, setting("split", to=""))
    outputs = [
        cli("verify", "--shard", f"{i}/2", status=int(p == submitted)).stdout
        for i, p in enumerate(sorted(submitted.parent.glob("*.jsonl")), 1)
    ]
    assert sorted("of 1 row" in output for output in outputs) == [False, True]


def test_only_an_attestation_of_these_very_records_marks_a_row_as_rerun(cli, cli_json, submitted):
    def marks(*options):
        return {r["model"]: r["rerun"] for r in cli_json("leaderboard", "--results", "leaderboard", *options)}

    honest = submitted.read_text()
    edit(submitted, lambda fold: (flatter(fold), fold["provenance"].update(rerun=True, cpu="another")))
    cli(*REGENERATE)
    assert (
        "the mean rmse is given as"
        in cli("verify", "--rerun", "--jobs", 1, "--attest", "ci", status=1).stdout
    )
    assert marks() == {"global-mean": None, "pair-mean": None}
    assert marks("--attestations", "ci") == {"global-mean": True, "pair-mean": False}

    submitted.write_text(honest)
    cli(*REGENERATE)
    assert marks("--attestations", "ci") == {"global-mean": True, "pair-mean": None}
    output = cli("verify", "--rerun", "--jobs", 1, "--skip-attested", "ci").stdout
    assert [line.split(",")[0] for line in output.splitlines() if "reproduced" in line] == ["ok: pair-mean"]


@pytest.mark.parametrize(
    "forged", [lambda sums: {}, lambda sums: sums | {"rmse": b64encode(bytes(256)).decode()}]
)
def test_a_rerun_checks_the_sums_that_decide_the_stars(cli, submitted, forged):
    edit(submitted, lambda fold: fold.update(sums=forged(fold["sums"])))
    cli(*REGENERATE)
    assert "sums" in cli("verify", "--rerun", "--jobs", 1, status=1).stdout


def test_a_flat_leaderboard_still_verifies_and_takes_new_rows(cli, submitted):
    board = submitted.parents[2]
    submitted.rename(board / f"{read_file(submitted)[0].identity.key}.jsonl")
    assert "2 kept" in cli("submit").stderr
    assert "2 rows" in cli("verify").stdout


def test_a_submitter_cannot_write_the_mark_as_a_footnote(cli, submitted):
    edit(submitted, setting("scores", "marks", to=["rerun by CI"]))
    text = cli("leaderboard", "--results", "leaderboard").stdout
    assert "pair-mean [a]" in text.replace("*", "")
    assert "[CI]" not in text


@pytest.mark.parametrize(
    "arguments",
    [
        ["verify", "--install"],
        ["verify", "--rerun", "--all", "--base", "main"],
        ["verify", "--rerun", "--run-url", "https://example.org"],
        ["verify", "--rerun", "--attest", "leaderboard/ci"],
        ["verify", "--rerun", "--base", "no-such-commit"],
        ["verify", "--shard", "3/2"],
        ["verify", "--results", "nowhere"],
        ["leaderboard", "--results", "leaderboard", "--attestations", "leaderboard"],
    ],
)
def test_bad_usage_is_an_error(cli, submitted, arguments):
    cli(*arguments, status=2)


def test_changed_rows_are_those_that_differ_from_the_upstream_branch(tmp_path):
    upstream, folder = tmp_path / "upstream", tmp_path / "clone" / "board"
    (upstream / "board").mkdir(parents=True)
    for name in ("same", "edited", "removed"):
        (upstream / "board" / name).write_text(name)
    git(upstream, "init", "-q")
    commit(upstream)
    assert default_base(upstream) is None
    git(tmp_path, "clone", "-q", "upstream", "clone")
    (folder / "committed").write_text("new")
    commit(folder)
    (folder / "edited").write_text("other")
    (folder / "removed").unlink()
    (folder / "untracked").write_text("new")
    changed = changed_since(default_base(folder), folder)
    assert sorted(path.name for path in changed) == ["committed", "edited", "removed", "untracked"]


def claim(shifts, cpu="another CPU", neural=False, **scores):
    """Compares a claimed row, whose accuracies are off by `shifts`, with its rerun."""
    fresh = [
        replace(r, provenance=r.provenance | {"amplifies_rounding": neural})
        for r in records("a", around(0.8))
    ]
    claimed = [
        replace(
            r,
            provenance=r.provenance | {"cpu": cpu, "amplifies_rounding": True},
            scores=replace(
                r.scores, values=r.scores.values | {"accuracy": r.scores.values["accuracy"] + s}, **scores
            ),
        )
        for r, s in zip(fresh, shifts, strict=True)
    ]
    tolerance.compare(*rows(claimed), *rows(fresh))


def test_only_another_processor_may_differ_on_whether_training_hit_its_limit():
    claim([0] * 5, neural=True, marks=[CAPPED])
    with pytest.raises(Refused, match="footnotes"):
        claim([0] * 5, cpu="some CPU", neural=True, marks=[CAPPED])


def test_the_tolerance_follows_the_arithmetic():
    claim([0] * 5, cpu="some CPU")
    claim([0.001] * 5)
    claim([0.015] * 5, neural=True)
    for shift, settings in [(1e-5, {"cpu": "some CPU"}), (0.015, {}), (0.04, {"neural": True})]:
        with pytest.raises(Refused, match="the mean accuracy"):
            claim([shift] * 5, **settings)


@pytest.mark.parametrize(
    ("shifts", "scores", "reason"),
    [
        ([0.1, -0.1, 0, 0, 0], {}, "accuracy on fold 0"),
        ([0] * 5, {"marks": ["inferred k"]}, "footnotes"),
        ([0] * 5, {"steps": {"accuracy": [1.0]}}, "different steps"),
    ],
)
def test_more_than_the_mean_must_match(shifts, scores, reason):
    with pytest.raises(Refused, match=reason):
        claim(shifts, **scores)
