"""X as people hold it, to arrays that the engine can read."""
