"""An entry for each fitted attribute."""

import re

_SHARED = """
coefs_ : list of ndarray
    The float32 weights of each dense or convolution layer, in order, and one network after another.
    Assigning to this or to the other arrays that a prediction uses, or editing them in place, takes
    effect at the next call.

    - Dense layer ``i`` has shape ``(n_in, n_out)``, and computes
      ``x @ coefs_[i] + intercepts_[i]``. A DNN's first layer has rows for the scaled columns, then
      for the indicators, then for the embedding's features.
    - A convolution has shape ``(height, width, c_in, c_out)``, or ``(width, c_in, c_out)`` for
      signals, and is a cross-correlation. Maps are flattened in height, width, channel order.
    - Maxout with ``k`` pieces has ``k`` times the outputs. Unit ``j`` takes the largest of outputs
      ``j * k`` to ``j * k + k - 1``.
intercepts_ : list of ndarray
    Each of those layers' biases. Those that come before batch normalisation stay zero.
center_ : ndarray of shape (n_channels,)
    What is subtracted from each column or channel: the mean under ``"standard"`` scaling, the
    median under ``"robust"``, and zero otherwise or when `X` was sparse.
scale_ : ndarray of shape (n_channels,)
    The network reads ``z = (x - center_) / scale_``. It is the standard deviation under
    ``"standard"``, and the largest magnitude, but at least 1, under ``"max_abs"``. Under
    ``"robust"`` it is the interquartile range, or where that is zero, half the first of the central
    90%, 98% and 100% ranges that is not; ``z`` is then softly clipped to
    ``z / sqrt(1 + (z / 3) ** 2)``. For a constant column, or without scaling, it is 1.
slopes_ : list of ndarray
    With ``"prelu"``, each hidden layer's slopes below zero, one for each unit or channel.
batch_norm_scales_ : list of ndarray
    With batch normalisation, each hidden layer's learned factors. Prediction maps the layer's
    output ``h`` to ``scales * (h - means) / sqrt(variances + 1e-5) + offsets``.
batch_norm_offsets_ : list of ndarray
    The learned offsets in that formula.
batch_norm_means_ : list of ndarray
    The running means in that formula.
batch_norm_variances_ : list of ndarray
    The running variances in that formula.
resolved_params_ : dict
    The value in use for each parameter that may be ``"auto"``, less any that had no effect.
    Passing back any of them gives the same model.
n_features_in_ : int
    ``X.shape[1]`` in `fit`. Prediction checks a sample's whole shape.
feature_names_in_ : ndarray of shape (`n_features_in_`,)
    The column names, if `X` had names that are all strings.
n_layers_ : int
    One network's dense and convolution layers, plus one for the input.
n_outputs_ : int
    The output layer's units. Two classes share one.
n_parameters_ : int
    How many numbers the solver learns, or would if none were frozen.
n_iter_ : int
    The epochs, or iterations of ``"lbfgs"``, in the last call; of several networks, the most.
t_ : int
    The training rows that a network has seen, over all epochs and calls.
loss_ : float
    The last epoch's mean training loss, with the penalty. A regressor's is on its scaled targets.
best_loss_ : float
    The least of `loss_curve_`.
loss_curve_ : list of float
    `loss_` after each epoch, over all calls. It is the mean over the networks, in which one that
    has stopped keeps its last figure.
plain_loss_curve_ : list of float
    The same without the penalty, so that it compares with the validation loss. It is NaN for epochs
    that a model in format 1 was trained for.
validation_scores_ : list of float or None
    The validation score after each epoch that had one, over all calls. Higher is better. With
    folds, it is such a mean too.
best_validation_score_ : float or None
    The highest validation score in the last call.
"""

_DENSE = """
feature_importances_ : ndarray of shape (`n_features_in_`,)
    Each column's share of how far the outputs move when it alone is drawn anew, on rows drawn from
    the columns' training distributions. For sparse `X`, or where that would take long, it is its
    share of the norms of the first layer's weights.
column_kinds_ : dict
    For each column's name, or else its position, a tuple of how it was read: ``"number"``,
    ``"category"``, ``"date"``, ``"time"``, ``"duration"``, ``"text"`` or ``"vector"``. It is empty
    for a column that is not used.
encoded_feature_names_ : ndarray of str
    If `X` had categories, dates or times, the columns that they became. `center_`, `scale_`,
    `medians_` and the attributes below then refer to these.
medians_ : ndarray of shape (n_columns,)
    With ``missing_values="impute"``, what replaces NaN in each column, before scaling.
indicator_columns_ : ndarray of int
    With ``missing_values="impute"``, the columns that had NaN in training. Each adds an unscaled
    input that is 1 where the value is missing and 0 elsewhere.
embedded_columns_ : ndarray of shape (n_embedded,)
    The columns that the embedding covers, if there are any. The first two attributes below are
    those of ``"piecewise"``, and the next four those of ``"periodic"``. With several networks, each
    of the learned ones is a list.
embedding_edges_ : list of ndarray
    The edges of each embedded column's bins, as scaled values. Editing them has no effect.
embedding_increments_ : ndarray of shape (n_bins, 4 * n_embedded)
    Feature ``4 * j + e`` rises by ``increments[b, 4 * j + e]`` across bin ``b`` of embedded column
    ``j``. It is zero where the scaled value is, and flat beyond the edges.
embedding_gains_ : ndarray of shape (n_embedded,)
    The first layer reads embedded column ``j``, whose scaled value is ``z[j]``, as
    ``gains[j] * z[j]``.
embedding_frequencies_ : ndarray of shape (n_frequencies, n_embedded)
    That column's waves are ``waves[f, j] = cos(2 * pi * frequencies[f, j] * z[j] + phases[f, j])``.
embedding_phases_ : ndarray of shape (n_frequencies, n_embedded)
    The phases in that formula.
embedding_weights_ : ndarray of shape (n_periodic_features, n_frequencies, n_embedded)
    The embedding's feature ``e * n_embedded + j`` is ``weights[e, :, j] @ waves[:, j]``.
input_gains_ : list of ndarray
    With `input_gains`, each network's factors on the inputs of its first layer.
"""

_CONVOLUTIONAL = """
input_shape_ : tuple of int
    How a sample is read: ``(height, width, channels)``, or ``(width, channels)`` for a signal.
    For signals of unequal lengths, the width is their median.
"""

_CLASSIFIER = """
classes_ : ndarray of shape (n_classes,)
    The sorted labels, or the column numbers of a multilabel target.
out_activation_ : {"softmax", "logistic"}
    What turns the output layer's values into probabilities. It is logistic for two classes, where
    it gives the second's probability, and for multilabel targets.
"""

_REGRESSOR = """
out_activation_ : {"identity", "exp"}
    What is applied to the output layer's values. It is ``"exp"`` under the Poisson, gamma and
    Tweedie losses.
target_center_ : ndarray of shape (`n_outputs_`,)
    The targets' means, or zeros if they are not standardised.
target_scale_ : ndarray of shape (`n_outputs_`,)
    Their standard deviations, their means under ``"exp"``, or ones. A prediction is
    ``out_activation(output) * target_scale_ + target_center_``, plus any linear trend.
"""

_TREND = """
trend_slopes_ : ndarray of shape (n_targets, n_columns)
    With `linear_trend`, the trend is ``(x - trend_center_) @ trend_slopes_.T``, and
    `target_center_` and `target_scale_` are those of its residual.
trend_center_ : ndarray of shape (n_columns,)
    The columns' medians.
trend_reach_ : ndarray of shape (n_columns,)
    A value farther than this from its median, like a missing one, adds nothing to the trend.
trend_limit_ : ndarray of shape (n_columns,)
    The trend levels off this far from the median. The better it fits, the farther that is.
"""

ENTRIES = {
    "shared": _SHARED,
    "dense": _DENSE,
    "convolutional": _CONVOLUTIONAL,
    "classifier": _CLASSIFIER,
    "regressor": _REGRESSOR,
    "dense regressor": _TREND,
}
NAMES = frozenset(re.findall(r"^\w+", "".join(ENTRIES.values()), re.MULTILINE))
