"""What `tnbench fit` does: one fit on all the data, and what it learned as tables and figures."""
