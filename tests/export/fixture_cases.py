"""Further models to save, so that with those of `networks` they use every option that a file holds.

Most keep their rows in order and draw no noise, so that their further training can be pinned too.
"""

import numpy as np

from skdnn import CNNClassifier, CNNRegressor, DNNClassifier, DNNRegressor
from tests.export.networks import (
    ALL_CASES,
    CASES,
    LABELS,
    N_ROWS,
    TRAINING,
    VALUES,
    samples,
    small,
    table_with_gaps,
)
from tests.images.resnet import NAME


def case(estimator, X, y, *, stream=False, sample_weight=None, suffix=".pickle", **container):
    """`container` is what `records.samples_of` needs to make X sparse, a frame or a list.

    An X of None stands for `mixed_frame()`, which no array can hold.
    """
    data = {"y": y, **container} | ({} if X is None else {"X": X})
    if sample_weight is not None:
        data["sample_weight"] = sample_weight
    return estimator, data, stream, suffix


def table(kind, **params):
    return small(kind, **{"hidden_layer_sizes": (6, 3), "shuffle": False} | params)


def maps(kind, **params):
    return small(kind, **{"filters": (3, 2), "shuffle": False} | params)


def pixels(*shape):
    return np.random.RandomState(0).randint(256, size=(N_ROWS, *shape), dtype=np.uint8)


def mostly_zeros():
    X = samples(12)
    return np.where(X > 2, X, 0)


def mostly_unused():
    X = np.zeros((N_ROWS, 5000), np.float32)
    X[:, 7::420] = mostly_zeros()
    return X


def with_grades():
    X = samples(3).astype(float)
    X[:, 1] = np.array([10, 20, 70])[LABELS]
    return X


# Enough rows for "auto" to choose an embedding.
LONG_TABLE = np.random.RandomState(2).normal(size=(500, 2)).astype(np.float32)
WEIGHTS = 1.0 + np.arange(N_ROWS) % 4

ARRAY_CASES = (
    *("resampled_images", "branching_table", "branching_images", "slopes_of_signals"),
    *("default_signal_classifier", "default_image_classifier", "default_signal_regressor"),
)
MIXED_CASES = ("mixed_bag", "quantiles_with_trend", "default_bag")

FIXTURES = {name: case(*arguments) for name, arguments in CASES.items()} | {
    "linear_lbfgs": case(
        table(DNNRegressor, activation="identity", hidden_layer_sizes=(), solver="lbfgs"),
        samples(9).astype(float) * np.arange(1, 10),
        VALUES[:, 0],
    ),
    "tanh_lbfgs": case(
        table(DNNClassifier, activation="tanh", solver="lbfgs", scaling=None), samples(5), LABELS
    ),
    "squared_error_classifier": case(
        table(
            DNNClassifier,
            activation="logistic",
            loss="squared_error",
            solver="rmsprop",
            label_smoothing=0.1,
        ),
        samples(5),
        LABELS,
    ),
    "huber_weighted": case(
        table(
            DNNRegressor,
            activation="leaky_relu",
            negative_slope=0.2,
            loss="huber",
            solver="adagrad",
            penalty="elasticnet",
            alpha=0.01,
            learning_rate="invscaling",
            learning_rate_init=0.1,
        ),
        samples(5),
        VALUES,
        sample_weight=WEIGHTS,
    ),
    "poisson_embedded": case(
        table(
            DNNRegressor,
            activation="silu",
            loss="poisson",
            embedding="periodic",
            weight_decay=0.1,
            learning_rate="cosine",
        ),
        samples(2),
        VALUES,
    ),
    "sparse_max_abs": case(
        table(DNNClassifier, scaling="max_abs", penalty="l1", alpha=1e-3),
        mostly_zeros(),
        LABELS,
        sparse=True,
    ),
    "sparse_standard": case(
        table(DNNRegressor, activation="sigmoid", batch_norm=True),
        mostly_zeros(),
        VALUES[:, 0],
        sparse=True,
    ),
    "frame": case(
        table(DNNClassifier, activation="selu", missing_values="impute"),
        table_with_gaps().astype(float),
        np.array(["no", "yes"])[LABELS % 2],
        columns=["height", "girth", "is_pruned", "age", "rain"],
    ),
    # The categories are out of order, so that their codes, ranks and values all differ.
    "frame_with_category_of_numbers": case(
        table(DNNRegressor),
        with_grades(),
        VALUES[:, 0] + LABELS,
        columns=["height", "grade", "rain"],
        category_column="grade",
        categories=[70, 10, 20],
    ),
    "early_stopping": case(
        table(
            DNNClassifier,
            early_stopping=True,
            validation_fraction=0.25,
            scoring="neg_log_loss",
            n_iter_no_change=2,
            max_iter=50,
            shuffle=True,
        ),
        samples(5),
        LABELS,
    ),
    "class_weight": case(
        table(
            DNNClassifier,
            class_weight={0: 3.0, 2: 0.5},
            solver="sgd",
            nesterovs_momentum=False,
            learning_rate="adaptive",
        ),
        samples(5),
        LABELS,
    ),
    "balanced": case(table(DNNClassifier, class_weight="balanced"), samples(5), LABELS == 0),
    "stream": case(
        table(DNNClassifier, activation="maxout", maxout_pieces=3, batch_norm=True),
        samples(5),
        LABELS * 5,
        stream=True,
        sample_weight=WEIGHTS,
    ),
    "skops": case(table(DNNClassifier, activation="prelu"), samples(5), LABELS, suffix=".skops"),
    "default_small_table": case(DNNRegressor((6, 3), random_state=0), samples(5), VALUES[:, 0]),
    "default_long_table": case(
        DNNClassifier((6, 3), random_state=0), LONG_TABLE, LONG_TABLE.prod(axis=1) > 0
    ),
    "default_image": case(
        CNNClassifier((3, 2), hidden_layer_sizes=4, random_state=0), pixels(16, 16), LABELS
    ),
    "default_signal": case(CNNRegressor((3, 2), random_state=0), samples(70), VALUES[:, 0]),
    "average_pooling": case(
        maps(
            CNNClassifier,
            activation="prelu",
            pooling="average",
            pool_size=(3, 2),
            pool_stride=1,
            padding="valid",
            scaling="max_abs",
        ),
        pixels(10, 9, 2),
        LABELS,
    ),
    "sum_pooling": case(
        maps(
            CNNRegressor,
            activation="maxout",
            pooling="sum",
            convs_per_stage=2,
            hidden_layer_sizes=(),
            scaling="robust",
            input_shape=(6, 5),
        ),
        samples(30),
        VALUES,
    ),
    "no_pooling": case(
        maps(
            CNNClassifier,
            activation="tanh",
            pooling=None,
            strides=(2, 1),
            dilation=(1, 2),
            mlpconv_layers=1,
            head="gap",
            batch_norm=True,
            learning_rate="one_cycle",
        ),
        pixels(7, 6, 3),
        (VALUES > 2).astype(int),
    ),
    "winograd": case(
        maps(CNNClassifier, filters=16, convs_per_stage=2, head="gap"), pixels(8, 8), LABELS
    ),
    **{name: case(*ALL_CASES[name]) for name in ARRAY_CASES},
    **{name: case(ALL_CASES[name][0], None, ALL_CASES[name][2]) for name in MIXED_CASES},
    "unequal_signals": case(
        maps(CNNClassifier, head="gap", batch_norm=True),
        samples(20, 2),
        LABELS,
        lengths=9 + np.arange(N_ROWS) % 12,
    ),
    "worded_frame": case(table(DNNClassifier), None, np.tile(LABELS, 5), is_worded=True),
    "wild_value": case(table(DNNRegressor), np.r_[[[-999.0] * 3], samples(3)[1:]], VALUES[:, 0]),
    "narrowed_sparse": case(table(DNNClassifier), mostly_unused(), LABELS, sparse=True),
    # `write_fixtures` fits it on a narrow stand-in, and loading must not ask for the real one.
    "pretrained_on_grey": case(
        CNNClassifier(pretrained=NAME, freeze=3, image_size=32, **TRAINING), pixels(12, 12), LABELS
    ),
}
UNFITTED = table(DNNClassifier, activation="elu", dropout="auto", class_weight={0: 2.0})
