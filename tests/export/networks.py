"""Small trained networks that between them have every estimator and every kind of layer."""

from datetime import time

import numpy as np
import pandas as pd

from skdnn import CNNClassifier, CNNRegressor, DNNClassifier, DNNRegressor
from skdnn.layers import (
    Activation,
    Concatenate,
    Conv,
    Dense,
    Differences,
    GlobalPool,
    Pool,
    Residual,
)

N_ROWS = 24
TRAINING = {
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
DENSE = {"hidden_layer_sizes": (17, 5)}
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
    """A textbook network, to which each case adds the ingredients that it is about."""
    sizes = DENSE if kind in (DNNClassifier, DNNRegressor) else CONVOLUTIONAL
    return kind.textbook(**TRAINING | sizes | params)


def samples(*shape):
    return np.random.RandomState(0).normal(1, 2, (N_ROWS, *shape)).astype(np.float32)


def table_with_gaps():
    """Columns 0 and 3 have missing values, and column 2 has too few values to be embedded."""
    X = samples(5)
    X[:, 2] = X[:, 2] > 1
    X[::5, 0] = X[1::7, 3] = np.nan
    return X


def mixed_frame(n_rows=N_ROWS):
    """Every kind of column, most with gaps. "town" has enough levels for target statistics."""
    random, rows = np.random.RandomState(0), np.arange(n_rows)
    seconds = pd.to_timedelta(random.randint(0, 10**8, n_rows), unit="s")
    frame = pd.DataFrame(
        {
            "size": random.normal(size=n_rows).astype(np.float32),
            "count": random.poisson(3, n_rows),
            "is_new": rows % 5 < 2,
            "colour": random.choice(["red", "green", "bleu foncé"], n_rows),
            "town": [f"town {row % 11}" for row in rows],
            "code": pd.Categorical(random.choice([3, 7, 20240101], n_rows)),
            "sold": pd.Timestamp("2019-06-01") + seconds,
            "wait": seconds[::-1] / 100,
            "opens": [time(row % 24, row % 60) for row in rows],
        }
    )
    for start, name in enumerate(["size", "colour", "town", "code", "sold", "wait"]):
        frame[name] = frame[name].mask(rows % 7 == start)
    return frame


def worded_frame():
    """What a file's reader gives, with enough rows for target statistics and free text."""
    rows = np.arange(5 * N_ROWS)
    moods = np.array(["dull and slow", "fine and short", "great and moving"])[rows % 3]
    return pd.DataFrame(
        {
            "review": [f"a film that was {mood} on day {row}" for row, mood in enumerate(moods)],
            "town": [f"T{row % 11}" for row in rows],
            "price": [f"{row % 37},5 kg" if row % 9 else "?" for row in rows],
            "seen": [f"{13 + row % 15}/{1 + row % 12:02}/2024" for row in rows],
            "vector": list(np.random.RandomState(0).normal(size=(len(rows), 2))),
        }
    )


def outputs(estimator, X):
    return getattr(estimator, "predict_proba", estimator.predict)(X)


# Format 1 could hold these, and its saved files have their names.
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

# The defaults, made small by their sizes and epochs alone.
BRIEF = {"max_iter": 3, "random_state": 0}
DEFAULT_CASES = {
    "default_bag": (DNNClassifier((6, 3), n_networks=2, **BRIEF), mixed_frame(), LABELS),
    "default_signal_classifier": (CNNClassifier((4, 3, 3), **BRIEF), samples(40), LABELS),
    "default_image_classifier": (CNNClassifier((4, 3, 3), **BRIEF), samples(16, 16), LABELS),
    "default_signal_regressor": (
        CNNRegressor((4, 3, 3), hidden_layer_sizes=4, batch_size=N_ROWS, shuffle=False, **BRIEF),
        samples(8),
        VALUES[:, 0],
    ),
}

ALL_CASES = (
    CASES
    | DEFAULT_CASES
    | {
        "mixed_bag": (
            small(
                DNNClassifier,
                hidden_layer_sizes=(5,),
                n_networks=3,
                embedding="piecewise",
                input_gains=True,
                scaling="robust",
            ),
            mixed_frame(),
            LABELS,
        ),
        "quantiles_with_trend": (
            small(
                DNNRegressor,
                hidden_layer_sizes=(5,),
                n_networks=2,
                loss="quantile",
                quantile=[0.1, 0.5, 0.9],
                linear_trend=True,
                shuffle=False,
            ),
            mixed_frame(),
            VALUES[:, 0],
        ),
        "resampled_images": (
            small(
                CNNClassifier,
                filters=3,
                image_size=(7, 12),
                random_flip=True,
                random_rotation=20,
                random_zoom=0.2,
                average_flips=True,
            ),
            samples(9, 8, 2),
            LABELS,
        ),
        "branching_table": (
            DNNRegressor.textbook(
                layers=[
                    Dense(4),
                    Residual([Activation(), Dense(4)]),
                    Concatenate([[], [Dense(2)]]),
                ],
                loss="tweedie",
                power=1.3,
                **TRAINING,
            ),
            samples(5),
            VALUES,
        ),
        "slopes_of_signals": (
            CNNClassifier.textbook(
                layers=[
                    Concatenate([[Conv(2)], [Differences(), Conv(2)]]),
                    Activation(),
                    Differences(),
                ],
                conv_dims=1,
                **TRAINING | {"solver": "muon", "average_weights": True},
            ),
            samples(11, 2),
            LABELS,
        ),
        "branching_images": (
            CNNClassifier.textbook(
                layers=[
                    Residual([Conv(3), Activation("tanh")], shortcut=[Conv(3, 1)]),
                    Concatenate([[Pool("average")], [Conv(2, 2, strides=2)]]),
                    GlobalPool("max"),
                ],
                n_networks=2,
                data_format="channels_last",
                **TRAINING,
            ),
            samples(6, 6, 2),
            LABELS,
        ),
    }
)
