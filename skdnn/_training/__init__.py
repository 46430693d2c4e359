"""From data and parameters to a fitted state. It knows no estimator."""
