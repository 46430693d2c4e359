"""How well skdnn's defaults predict, beside those of scikit-learn and CatBoost."""
