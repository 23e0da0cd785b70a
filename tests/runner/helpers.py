import subprocess
import sys
from pathlib import Path

MODELS = Path(__file__).with_name("models.py")
GUESS, FAULTY, DIAL = (f"{MODELS}:{name}" for name in ("Guess", "Faulty", "Dial"))
RUN = ("run", "-t", "node-classification", "-d", "planted:nodes=60")


def values(rows):
    return {row["model"]: {name: m["values"] for name, m in row["metrics"].items()} for row in rows}


def start(*arguments, **options):
    """The command line as a process, in a session of its own so that its workers can be found."""
    command = [sys.executable, "-m", "tnbench", *map(str, arguments), "--format", "json"]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, start_new_session=True, **options
    )
