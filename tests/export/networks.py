"""Small trained networks that between them have every estimator and every kind of layer."""

import numpy as np

from skdnn import CNNClassifier, CNNRegressor, DNNClassifier, DNNRegressor

N_ROWS = 24
SHARED = {
    "dropout": 0.0,
    "batch_norm": False,
    "scaling": "standard",
    "alpha": 1e-4,
    "beta_2": 0.99,
    "learning_rate": "constant",
    "learning_rate_init": 0.01,
    "batch_size": 8,
    "max_iter": 3,
    "tol": None,
    "early_stopping": False,
    "random_state": 0,
}
DENSE = {"hidden_layer_sizes": (17, 5), "embedding": None}
CONVOLUTIONAL = {
    "filters": (3, 5),
    "kernel_size": 3,
    "head": "fc",
    "hidden_layer_sizes": (4,),
    "random_shift": 0,
    "data_format": "channels_last",
}
LABELS = np.arange(N_ROWS) % 3
VALUES = np.random.RandomState(1).normal(2, 0.5, (N_ROWS, 2))


def small(kind, **params):
    defaults = DENSE if kind in (DNNClassifier, DNNRegressor) else CONVOLUTIONAL
    return kind(**SHARED | defaults | params)


def samples(*shape):
    return np.random.RandomState(0).normal(1, 2, (N_ROWS, *shape)).astype(np.float32)


def table_with_gaps():
    """Columns 0 and 3 have missing values, and column 2 has too few values to be embedded."""
    X = samples(5)
    X[:, 2] = X[:, 2] > 1
    X[::5, 0] = X[1::7, 3] = np.nan
    return X


def outputs(estimator, X):
    return getattr(estimator, "predict_proba", estimator.predict)(X)


CASES = {
    "table_classifier": (
        small(
            DNNClassifier,
            activation="prelu",
            embedding="periodic",
            scaling="robust",
            missing_values="impute",
            batch_norm=True,
            dropout=0.1,
        ),
        table_with_gaps(),
        np.array(["ash", "elm", "oak"])[LABELS],
    ),
    "table_multilabel": (
        small(DNNClassifier, activation="gelu", solver="sgd", shuffle=False),
        samples(5),
        (VALUES > 2).astype(int),
    ),
    "table_regressor": (
        small(DNNRegressor, activation="maxout", shuffle=False),
        samples(5),
        VALUES,
    ),
    "image_classifier": (
        small(
            CNNClassifier,
            activation="rrelu",
            kernel_size=(2, 3),
            data_format="channels_first",
            batch_norm=True,
            random_shift=1,
            random_flip=True,
        ),
        samples(2, 9, 8),
        LABELS == 0,
    ),
    "signal_regressor": (
        small(
            CNNRegressor,
            activation="elu",
            loss="poisson",
            conv_dims=1,
            input_shape=(15, 2),
            strides=2,
            dilation=2,
            mlpconv_layers=1,
            pooling="l2",
            head="gap",
            shuffle=False,
        ),
        samples(30),
        VALUES[:, 0],
    ),
}
