"""An entry for each parameter. The signatures supply the defaults and the order."""

_SHARED = """
activation : str
    The hidden layers' activation: ``"identity"``, ``"sigmoid"`` (also ``"logistic"``), ``"tanh"``,
    ``"relu"``, ``"leaky_relu"``, ``"prelu"``, ``"rrelu"``, ``"elu"``, ``"selu"``, ``"gelu"``,
    ``"silu"`` or ``"maxout"``. With ``"identity"``, no ``"auto"`` adds anything non-linear.
negative_slope : float
    The slope of ``"leaky_relu"`` below zero.
rrelu_bounds : tuple of (float, float)
    In training, ``"rrelu"`` draws each value's slope uniformly from this range, within [0, 1).
    Prediction uses the midpoint.
maxout_pieces : int
    How many linear pieces each ``"maxout"`` unit takes the largest of. Layer sizes count the units.
penalty : {"l2", "l1", "elasticnet"} or None
    The penalty on dense, convolution and embedding weights. An L1 term makes some exactly zero.
alpha : float
    The penalty's strength beside the *mean* loss, as in ``SGDClassifier``. ``MLPClassifier``'s
    ``alpha=a`` is ``a / batch_size`` here.
l1_ratio : float
    The L1 term's share of ``"elasticnet"``, from 0 to 1.
weight_decay : float
    Decoupled decay: each step multiplies the penalised weights by ``1 - rate * weight_decay``. With
    Adam this is AdamW.
dropout : float or "auto"
    The share of values dropped in training from each hidden dense layer's output, and from the
    vector that a CNN hands to its head.
batch_norm : bool or "auto"
    Whether to put batch normalisation between each hidden layer and its activation.
scaling : {"standard", "robust", "max_abs", "auto"} or None
    How each column or channel of `X` is scaled; see `center_` and `scale_`. Unless it is None or
    the loss is Poisson, a regressor also standardises its targets.
solver : {"adam", "sgd", "rmsprop", "adagrad", "lbfgs"}
    The optimiser. ``"lbfgs"`` takes all the rows at once, and refuses an L1 term, `weight_decay`,
    dropout, RReLU and augmentation.
learning_rate : {"constant", "invscaling", "adaptive", "cosine", "one_cycle", "auto"}
    The schedule of step sizes, for every solver but ``"lbfgs"``. ``"cosine"`` and ``"one_cycle"``
    span the `max_iter` epochs of one call of `fit`, and are constant in `partial_fit`.
learning_rate_init : float or "auto"
    The step size, or the schedule's peak.
momentum : float
    The momentum of ``"sgd"``, from 0 to 1.
nesterovs_momentum : bool
    Whether ``"sgd"`` uses Nesterov's form of momentum.
power_t : float
    ``"invscaling"`` divides the step size by ``(t_ + 1) ** power_t``, epoch by epoch.
beta_1 : float
    The decay of the mean gradient in ``"adam"``.
beta_2 : float
    The decay of the mean squared gradient in ``"adam"`` and ``"rmsprop"``.
epsilon : float
    Added to the divisor in ``"adam"``, ``"rmsprop"`` and ``"adagrad"``.
max_fun : int
    The most evaluations of the objective that ``"lbfgs"`` may ask for.
shuffle : bool
    Whether each epoch takes the rows in a new order.
batch_size : int or "auto"
    The rows in each step. ``"lbfgs"`` ignores it.
max_iter : int or "auto"
    The most epochs, or iterations of ``"lbfgs"``, in one call of `fit`.
tol : float, "auto" or None
    The least gain in the training loss, or in the validation score under early stopping, that
    counts as progress. None never stops on the training loss. For ``"lbfgs"`` it is the size of
    gradient at which to stop.
n_iter_no_change : int, inf or "auto"
    Training stops, or ``"adaptive"`` lowers the step size, after more than this many epochs in a
    row without progress.
early_stopping : bool or "auto"
    Whether `fit` stops when the validation score stalls, and restores the best epoch's weights.
    Giving `X_val`, `scoring` or `validation_fraction` turns ``"auto"`` on.
validation_fraction : float or "auto"
    The share of rows that early stopping holds out when there is no `X_val`. The split is
    stratified by class.
scoring : str, callable or None
    The validation score: ``"loss"`` for minus the loss without its penalty, a scorer's name, a
    callable ``scorer(estimator, X, y)``, None for the `score` method, or ``"auto"``. A scorer that
    takes no ``sample_weight`` is used unweighted, with a warning.
warm_start : bool
    Whether `fit` carries on from the fitted weights and solver state, for `max_iter` more epochs.
random_state : int, RandomState, Generator or None
    Decides the initial weights, the validation split, the shuffling and all noise. None takes a
    fresh seed from the system; NumPy's global generator is never used.
verbose : int or bool
    If not zero, show a progress bar in a terminal or a notebook, and elsewhere a line an epoch.
n_threads : int or None
    The most threads to use. It never changes a result. None follows the usable cores,
    ``OMP_NUM_THREADS``, joblib and ``threadpool_limits``.
precision : {"float32", "bfloat16"}
    The precision of the products in training. Weights, sums and prediction stay float32. Without
    AVX-512 BF16, ``"bfloat16"`` warns once and uses float32. It gains on AMD Zen 4 and 5, and
    can be slower than float32 on Intel processors.
"""

_DENSE = """
hidden_layer_sizes : int, tuple of int or "auto"
    The units in each hidden layer. ``()`` gives a linear model.
embedding : {"periodic", "auto"} or None
    ``"periodic"`` learns a gain and periodic features for each column with more than two values.
    It needs dense `X`.
missing_values : {"error", "impute"}
    ``"impute"`` replaces NaN by the column's training median, and adds an indicator for each column
    that had NaN in training.
"""

_CONVOLUTIONAL = """
filters : int, tuple of int or "auto"
    The channels of each stage.
kernel_size : int, (height, width) or "auto"
    The size of each convolution's kernel.
strides : int or (height, width)
    The stride of each stage's first convolution.
dilation : int or (height, width)
    The distance between a kernel's taps.
padding : {"same", "valid"}
    ``"same"`` pads with zeros to give ``ceil(length / stride)`` outputs, with any odd zero at the
    end, as Keras does. ``"valid"`` does not pad.
convs_per_stage : int
    The convolutions in each stage.
mlpconv_layers : int
    The 1×1 convolutions that follow them, as in Network In Network.
pooling : {"max", "average", "sum", "l2"} or None
    The pooling that ends each stage.
pool_size : int or (height, width)
    The pooling window. Output sizes round down, and a window larger than its input shrinks to fit.
pool_stride : int, (height, width) or None
    The step between windows. None is `pool_size`.
head : {"fc", "gap", "auto"}
    ``"fc"`` flattens the last maps and applies dense layers. ``"gap"`` averages each map and feeds
    the output layer directly. Giving `hidden_layer_sizes` makes ``"auto"`` mean ``"fc"``.
hidden_layer_sizes : int, tuple of int or "auto"
    The units in each hidden layer of the ``"fc"`` head. It may be ``()``.
input_shape : int, tuple of int or None
    One sample's shape, in C order, for rows that arrive flat from a pipeline or a DataFrame.
conv_dims : {1, 2, "auto"}
    1 for signals and 2 for images. ``"auto"`` reads a sample with one axis as a signal, and any
    other as an image.
data_format : {"channels_last", "channels_first", "auto"}
    Which axis of a sample holds its channels. ``"auto"`` takes the first if it is at most 4 long
    and the last is longer, and otherwise the last.
random_shift : int or "auto"
    In training, shift each sample by up to this many positions along each axis. What the shift
    uncovers repeats the edge.
random_flip : bool
    In training, mirror each sample from left to right half of the time.
"""

_CLASSIFIER = """
loss : {"log_loss", "squared_error"}
    Cross-entropy, or half the squared distance from the probabilities to the one-hot target.
label_smoothing : float
    The share of each target that is spread evenly over the classes, in [0, 1).
class_weight : dict, "balanced" or None
    A factor for each class's sample weights. ``"balanced"`` gives all classes the same total
    weight, and cannot be used in `partial_fit`. Multilabel targets take only None.
"""

_REGRESSOR = """
loss : {"squared_error", "huber", "poisson"}
    Huber's loss turns from quadratic to linear at an error of `target_scale_`. Poisson's is for
    targets that are not negative, and makes the network predict their logarithm.
"""

ENTRIES = {
    "shared": _SHARED,
    "dense": _DENSE,
    "convolutional": _CONVOLUTIONAL,
    "classifier": _CLASSIFIER,
    "regressor": _REGRESSOR,
}
