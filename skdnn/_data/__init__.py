"""X and y as people hold them, to arrays."""
