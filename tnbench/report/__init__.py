"""Records to statistics, tables, plots and the site."""
