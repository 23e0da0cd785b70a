from tnbench.cli import main

main(prog_name="tnbench")
