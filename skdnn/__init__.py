"""Neural networks as scikit-learn estimators."""

from skdnn._config import show_config
from skdnn._estimators.cnn import CNNClassifier, CNNRegressor
from skdnn._estimators.dnn import DNNClassifier, DNNRegressor
from skdnn._version import __version__

__all__ = [
    "CNNClassifier",
    "CNNRegressor",
    "DNNClassifier",
    "DNNRegressor",
    "__version__",
    "show_config",
]

# Pickles name a class by its module. The public one lets the private files move.
for _estimator in (CNNClassifier, CNNRegressor, DNNClassifier, DNNRegressor):
    _estimator.__module__ = __name__
