"""The scikit-learn estimators: they validate, decide, and leave the arithmetic to the engine."""
