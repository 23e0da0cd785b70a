import tnbench
from tnbench.core.scores import CAPPED


def test_a_run_keeps_each_fold_s_curve_and_marks_a_row_that_hit_its_limit(cli, cli_json, tmp_path):
    where = ["-t", "link-forecasting", "-d", "planted:nodes=40,steps=6", "--jobs", 1]
    rows = cli_json("run", *where, "-m", "Brief=gcn:epochs=2", "-m", "gcn", "-m", "recency")
    assert {row["model"]: CAPPED in row["marks"] for row in rows} == {
        "Brief": True,
        "gcn": False,
        "recency": False,
    }

    lines = cli_json("curves", "-m", "Brief")
    assert [(line["fold"], line["epoch"]) for line in lines] == [(0, 1), (0, 2), (1, 1), (1, 2)]
    assert list(lines[0])[-2:] == ["training_loss", "validation_mrr"]
    table = tnbench.curves(models="gcn")
    for _, fold in table.groupby(["model", "fold"]):
        assert fold["validation_mrr"][fold["best"]].tolist() == [fold["validation_mrr"].max()]

    cli("curves", "--out", "curves.png")
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")
    assert "none of these rows" in cli("curves", "-m", "recency", status=2).stderr
    assert "draws a figure" in cli("curves", "--out", "curves.txt", status=2).stderr
