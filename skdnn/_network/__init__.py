"""Describes networks and hands them to the engine. It knows nothing of scikit-learn."""
