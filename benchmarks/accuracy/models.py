"""Each system at its defaults."""

from typing import Any

from sklearn import ensemble, neural_network
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from benchmarks.accuracy.datasets import TABLE_TASKS
from benchmarks.harness.environments import usable_cores

SKDNN_BUILDS = ("skdnn", "earlier")


def build(system: str, task: str, regression: bool, seed: int, params: dict[str, Any]) -> Any:
    """`params` go to skdnn only."""
    kind = "Regressor" if regression else "Classifier"
    if system in SKDNN_BUILDS:
        import skdnn

        family = "DNN" if task in TABLE_TASKS else "CNN"
        given = {"random_state": seed} | ({"conv_dims": 1} if task == "signals" else {})
        return getattr(skdnn, family + kind)(**given | params)
    if system == "minirocket":
        from aeon.classification.convolution_based import MiniRocketClassifier

        channels_first = FunctionTransformer(lambda X: X.transpose(0, 2, 1).copy())
        rocket = MiniRocketClassifier(n_jobs=len(usable_cores()), random_state=seed)
        return make_pipeline(channels_first, rocket)
    if system == "lightgbm":
        import lightgbm

        threads = len(usable_cores())
        return getattr(lightgbm, "LGBM" + kind)(n_jobs=threads, random_state=seed, verbose=-1)
    if system == "logistic":
        return make_pipeline(StandardScaler(), LogisticRegression(max_iter=1_000))
    if system == "mlp":
        network = getattr(neural_network, "MLP" + kind)(random_state=seed)
        model = make_pipeline(StandardScaler(), network)
        # skdnn standardises its targets, so the MLP gets the same help.
        return (
            TransformedTargetRegressor(model, transformer=StandardScaler()) if regression else model
        )
    family = {"boosting": "HistGradientBoosting", "forest": "RandomForest"}[system]
    return getattr(ensemble, family + kind)(random_state=seed)
