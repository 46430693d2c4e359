"""Runs jobs in worker processes, times them and reports; it knows nothing of networks."""
