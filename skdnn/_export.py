"""Export to ONNX. Only `to_onnx` itself imports onnx, which is optional."""

from typing import TYPE_CHECKING

from skdnn._estimators.base import BaseNetwork

if TYPE_CHECKING:
    import onnx

__all__ = ["to_onnx"]


def to_onnx(estimator: BaseNetwork) -> "onnx.ModelProto":
    """Convert a fitted estimator, with its scaling and imputation, to an ONNX model.

    This needs the ``onnx`` package. The model uses standard operators of opset 17 only.

    Parameters
    ----------
    estimator : DNNClassifier, DNNRegressor, CNNClassifier or CNNRegressor
        A fitted estimator.

    Returns
    -------
    model : onnx.ModelProto
        Its one input, ``X``, is dense, float32 and shaped like the training `X`, with any number
        of rows. A classifier's outputs are ``label`` and ``probabilities``, as from `predict` and
        `predict_proba`; integer labels are int64. A regressor's output is ``variable``, of shape
        (n_samples, n_outputs) even for one output. These are skl2onnx's names and shapes.

    Notes
    -----
    The model does not check its input. Where the estimator would refuse NaN or infinity, the
    outputs mean nothing.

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
    if not isinstance(estimator, BaseNetwork):
        raise TypeError(
            f"to_onnx takes one of skdnn's four estimators; got {type(estimator).__name__}. For a "
            f"search or a pipeline, pass its best_estimator_ or its last step."
        )
    try:
        import onnx  # noqa: F401
    except ImportError as error:
        raise ImportError("to_onnx needs the onnx package: pip install onnx") from error
    from skdnn._io.onnx.export import export

    return export(estimator._fitted_state())
