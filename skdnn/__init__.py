"""Neural networks as scikit-learn estimators."""

from skdnn import images, inspection, layers
from skdnn._compact import compact
from skdnn._config import show_config
from skdnn._estimators.cnn import CNNClassifier, CNNRegressor
from skdnn._estimators.dnn import DNNClassifier, DNNRegressor
from skdnn._estimators.docstrings import compose_docstring
from skdnn._export import onnx_inputs, to_onnx
from skdnn._version import __version__

__all__ = [
    "CNNClassifier",
    "CNNRegressor",
    "DNNClassifier",
    "DNNRegressor",
    "__version__",
    "compact",
    "images",
    "inspection",
    "layers",
    "onnx_inputs",
    "show_config",
    "to_onnx",
]

for _estimator in (CNNClassifier, CNNRegressor, DNNClassifier, DNNRegressor):
    _estimator.__doc__ = compose_docstring(_estimator)
    # Pickles name a class by its module. The public one lets the private files move.
    _estimator.__module__ = __name__
