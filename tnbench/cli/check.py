import os
import sys
import textwrap
from contextlib import redirect_stdout

import click


@click.command()
@click.argument("model", metavar="MODEL")
def command(model: str) -> None:
    """Test a model against the protocols.

    MODEL is a name or FILE.py:Class, and takes parameters. It is fitted a few times on tiny networks. The exit
    status is 1 if a check fails.
    """
    if "numba" not in sys.modules:  # as in a worker; numba reads it once, and refuses a later change
        os.environ["NUMBA_NUM_THREADS"] = "1"
    from tnbench.checks import CheckFailed, checks_of

    passed, failed, broken = 0, 0, set()
    for check in checks_of(model):
        if check.method in broken:
            click.echo(f"not run  {check}")
            continue
        try:
            with redirect_stdout(sys.stderr):
                note = check()
        except CheckFailed as failure:
            failed += 1
            if check.name == "answers":  # the others would only repeat it
                broken.add(check.method)
            click.echo(f"{click.style('FAILED', fg='red')}   {check}")
            for line in str(failure).splitlines():
                click.echo(textwrap.indent(textwrap.fill(line, 100, break_long_words=False), " " * 11))
        else:
            passed += 1
            click.echo(f"ok       {check}" + f" ({note})" * bool(note))
    click.echo(f"{passed} passed, {failed} failed")
    sys.exit(failed > 0)
