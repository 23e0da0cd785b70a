import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

FILES = sorted((Path(__file__).parents[2] / ".github" / "workflows").glob("*.yml"))


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint on PATH")
def test_workflows_pass_actionlint():
    subprocess.run(["actionlint", *FILES], check=True)


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_a_strangers_code_gets_no_secret_write_token_or_cache(path):
    text = path.read_text()
    assert not any(word in text for word in ("secrets.", "pull_request_target", "actions/cache", "cache:"))
    workflow = yaml.safe_load(text)
    for job in workflow["jobs"].values():
        script = " ".join(step.get("run", "") for step in job["steps"])
        if "pull_request" in text or "pip" in script or "tnbench" in script:
            assert job.get("permissions", workflow["permissions"]) == {"contents": "read"}
            assert job["steps"][0]["with"]["persist-credentials"] is False
