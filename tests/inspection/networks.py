"""Small data, and textbook networks whose every layer is known."""

from sklearn.datasets import load_digits

from skdnn import CNNClassifier, CNNRegressor, DNNClassifier

X, y = (array[:300] for array in load_digits(return_X_y=True))
IMAGES = X.reshape(-1, 8, 8)

SHARED = {
    "hidden_layer_sizes": (12, 7),
    "scaling": "standard",
    "learning_rate_init": 0.01,
    "batch_size": 32,
    "max_iter": 3,
    "random_state": 0,
}


def network(kind=DNNClassifier, **changes):
    is_cnn = kind in (CNNClassifier, CNNRegressor)
    own = {"filters": (3, 5), "kernel_size": 3, "head": "fc"} if is_cnn else {}
    return kind.textbook(**SHARED | own | changes)
