"""Runs networks without the GIL. It knows nothing of scikit-learn."""
