"""The plain network of a workload as a scikit-learn estimator: skdnn's, or `MLPClassifier`."""

import warnings
from typing import Any

from sklearn.exceptions import ConvergenceWarning

from benchmarks.workloads import LEARNING_RATE, Workload

# The number of epochs is fixed on purpose.
warnings.filterwarnings("ignore", category=ConvergenceWarning)


def build(system: str, workload: Workload) -> Any:
    shared = {
        "hidden_layer_sizes": workload.hidden,
        "activation": "relu",
        "solver": "adam",
        "learning_rate": "constant",
        "learning_rate_init": LEARNING_RATE,
        "beta_2": 0.999,
        "alpha": 0.0,
        "batch_size": workload.batch,
        "max_iter": workload.epochs,
        "early_stopping": False,
        "random_state": 0,
    }
    if system == "mlp":
        from sklearn.neural_network import MLPClassifier

        return MLPClassifier(**shared, n_iter_no_change=workload.epochs + 1)

    from skdnn import CNNClassifier, DNNClassifier

    if system == "bfloat16":
        shared["precision"] = "bfloat16"
    if not workload.filters:
        return textbook(DNNClassifier, **shared, n_networks=workload.networks)
    shared |= {"conv_dims": 2 - workload.is_signal, "data_format": "channels_last"}
    if workload.residual or workload.stride > 1:
        del shared["hidden_layer_sizes"]
        return textbook(CNNClassifier, **shared, layers=_layers(workload))
    return textbook(
        CNNClassifier,
        **shared,
        filters=workload.filters,
        kernel_size=workload.kernel,
        head="fc" if workload.hidden else "gap",
    )


def textbook(kind: Any, **params: Any) -> Any:
    """Also on a build without `textbook`, so that two builds can be raced."""
    if hasattr(kind, "textbook"):
        return kind.textbook(**params)
    off = {"scaling": None, "embedding": None, "tol": None, "random_shift": 0}
    off |= {} if "layers" in params else {"dropout": 0.0, "batch_norm": False}
    return kind(**{name: x for name, x in off.items() if name in kind().get_params()} | params)


def _layers(workload: Workload) -> list:
    from skdnn.layers import Activation, BatchNorm, Conv, Dense, GlobalPool, Pool, Residual

    layers, kernel = [], workload.kernel
    for stage, filters in enumerate(workload.filters):
        convolution = Conv(filters, kernel)
        if stage == 0 and workload.stride > 1:
            layers.append(Conv(filters, kernel, strides=workload.stride, padding=kernel // 2))
        else:
            layers.append(convolution)
        if workload.residual:
            body = [convolution, BatchNorm(), Activation(), convolution, BatchNorm()]
            layers += [BatchNorm(), Activation(), Residual(body)]
        layers += [Activation(), Pool()]
    head = [layer for units in workload.hidden for layer in (Dense(units), Activation())]
    return layers + (head or [GlobalPool()])
