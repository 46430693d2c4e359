"""Small data and small networks, with nothing left to a default that may be tuned."""

from sklearn.datasets import load_digits

from skdnn import CNNClassifier, CNNRegressor, DNNClassifier

X, y = (array[:300] for array in load_digits(return_X_y=True))
IMAGES = X.reshape(-1, 8, 8)

SHARED = {
    "hidden_layer_sizes": (12, 7),
    "scaling": "standard",
    "dropout": 0.0,
    "batch_norm": False,
    "alpha": 0.0,
    "learning_rate": "constant",
    "learning_rate_init": 0.01,
    "batch_size": 32,
    "max_iter": 3,
    "early_stopping": False,
    "tol": None,
    "random_state": 0,
}


def network(kind=DNNClassifier, **changes):
    if kind in (CNNClassifier, CNNRegressor):
        own = {"filters": (3, 5), "kernel_size": 3, "head": "fc", "random_shift": 0}
    else:
        own = {"embedding": None}
    return kind(**SHARED | own | changes)
