"""Export to ONNX. Only `to_onnx` itself imports onnx, which is optional."""

from typing import TYPE_CHECKING, Any

from sklearn.base import BaseEstimator

if TYPE_CHECKING:
    import onnx

__all__ = ["to_onnx"]


def to_onnx(estimator: BaseEstimator, X: Any = None) -> "onnx.ModelProto":
    """Convert a fitted estimator, pipeline or search to an ONNX model.

    The model includes the encoding of columns, the imputation and the scaling. This needs the
    ``onnx`` package, and ``skl2onnx`` for a pipeline's other steps.

    Parameters
    ----------
    estimator : estimator
        One of skdnn's four, a ``Pipeline`` that ends in a classifier or a regressor, or a search
        over either.
    X : array-like of shape (n_samples, ...), default=None
        A row like those in `fit`, such as ``X[:1]``. Only a pipeline needs it.

    Returns
    -------
    model : onnx.ModelProto
        A classifier's outputs are ``label`` and ``probabilities``, as from `predict` and
        `predict_proba`; integer labels are int64. A regressor's output is ``variable``, of shape
        (n_samples, n_outputs) even for one output. These are skl2onnx's names and shapes.

        A network of numbers alone has one input, ``X``, which is dense, float32 and shaped like
        the training `X`. So has a pipeline that is given an array of numbers. Any other model has
        an input of shape (n_samples, 1) for each column, in order and named after it: float32 for
        numbers and booleans, text for categories, and float64 seconds for dates, times and
        durations. A network that started from a timm model takes pixels from 0 to 1, as it does
        for any floats. :doc:`/saving` has the details.

    Notes
    -----
    A network uses opset 17, and ``ai.onnx.ml`` 3 for categories. The model does not check its
    input: where the estimator would refuse NaN or infinity, the outputs mean nothing.

    Examples
    --------
    >>> import numpy as np
    >>> import onnxruntime
    >>> from sklearn.datasets import load_iris
    >>> from skdnn import DNNClassifier, to_onnx
    >>> X, y = load_iris(return_X_y=True)
    >>> X = X.astype(np.float32)
    >>> classifier = DNNClassifier(16, random_state=0).fit(X, y)
    >>> session = onnxruntime.InferenceSession(to_onnx(classifier).SerializeToString())
    >>> labels, probabilities = session.run(None, {"X": X})
    >>> np.allclose(probabilities, classifier.predict_proba(X), atol=1e-5)
    True
    """
    try:
        import onnx  # noqa: F401
    except ImportError as error:
        raise ImportError("to_onnx needs the onnx package: pip install onnx") from error
    from skdnn._io.onnx.export import export

    return export(estimator, X)
