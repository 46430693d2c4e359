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

    shared |= {"scaling": None, "dropout": 0.0, "batch_norm": False, "tol": None}
    if system == "bfloat16":
        shared["precision"] = "bfloat16"
    if not workload.filters:
        return DNNClassifier(**shared, embedding=None)
    return CNNClassifier(
        **shared,
        filters=workload.filters,
        kernel_size=workload.kernel,
        head="fc" if workload.hidden else "gap",
        conv_dims=1 if workload.is_signal else 2,
        data_format="channels_last",
        random_shift=0,
    )
