"""The speed suites. Each module's `run(workers, settings)` yields its tables."""
