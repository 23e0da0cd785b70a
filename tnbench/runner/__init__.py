"""Plan, jobs, workers, records."""
