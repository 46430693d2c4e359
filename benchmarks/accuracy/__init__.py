"""How well skdnn's defaults predict, beside the defaults of scikit-learn's estimators."""
