"""Export to ONNX. Only a call imports onnx, which is optional."""

from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import BaseEstimator

if TYPE_CHECKING:
    import onnx

__all__ = ["onnx_inputs", "to_onnx"]


def to_onnx(estimator: BaseEstimator, X: Any = None) -> "onnx.ModelProto":
    """Convert a fitted estimator, pipeline or search to an ONNX model.

    The model includes the encoding of columns, the imputation and the scaling. A step or a column
    that it could not read as `predict` does is a ``ValueError``. This needs the ``onnx`` package,
    and ``skl2onnx`` for some of a pipeline's steps.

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

        A network of numbers alone has one input, ``X``, shaped like the training `X`. So has a
        pipeline that is given an array of numbers. Any other model has an input for each column,
        named after it. Numbers are float32, or float64 where that would round too much of them.
        :func:`onnx_inputs` makes the inputs, and :doc:`/saving` describes them.

    Notes
    -----
    A network uses opset 17, and ``ai.onnx.ml`` 3 for categories. The model does not check its
    input: where the estimator would refuse NaN or infinity, the outputs mean nothing.

    Examples
    --------
    >>> import numpy as np
    >>> import onnxruntime
    >>> from sklearn.datasets import load_iris
    >>> from skdnn import DNNClassifier, onnx_inputs, to_onnx
    >>> X, y = load_iris(return_X_y=True)
    >>> classifier = DNNClassifier(16, random_state=0).fit(X, y)
    >>> session = onnxruntime.InferenceSession(to_onnx(classifier).SerializeToString())
    >>> labels, probabilities = session.run(None, onnx_inputs(classifier, X))
    >>> np.allclose(probabilities, classifier.predict_proba(X), atol=1e-5)
    True
    """
    _require_onnx("to_onnx")
    from skdnn._io.onnx.export import export

    return export(estimator, X)


def onnx_inputs(estimator: BaseEstimator, X: Any) -> dict[str, np.ndarray]:
    """Read `X` as `predict` does, and give the inputs of the model that :func:`to_onnx` makes.

    Parameters
    ----------
    estimator : estimator
        The fitted estimator, pipeline or search that was exported.
    X : array-like of shape (n_samples, ...)
        Samples as `predict` takes them. For a pipeline, pass a frame if :func:`to_onnx` was given
        one, and an array if not.

    Returns
    -------
    inputs : dict of str to ndarray
        The second argument of ``onnxruntime.InferenceSession.run``. A sparse `X` becomes dense.
    """
    _require_onnx("onnx_inputs")
    from skdnn._io.onnx.export import read_inputs

    return read_inputs(estimator, X)


def _require_onnx(caller: str) -> None:
    try:
        import onnx  # noqa: F401
    except ImportError as error:
        raise ImportError(f"{caller} needs the onnx package: pip install onnx") from error
