# What the kernels take and do. Sizes and strides count floats. A stride is a whole number of
# vectors unless a comment says otherwise, and kernels may touch a row up to its stride.
from libc.stdint cimport uint8_t, uint32_t


cpdef enum ActivationKind:
    SIGMOID
    TANH
    RELU
    LEAKY_RELU
    ELU
    SELU
    GELU
    SILU


cpdef enum PoolingKind:
    MAX
    AVERAGE
    SUM
    L2


cpdef enum LossKind:
    SOFTMAX_LOG_LOSS
    SOFTMAX_SQUARED_ERROR
    LOGISTIC_LOG_LOSS
    LOGISTIC_SQUARED_ERROR
    SQUARED_ERROR
    HUBER
    POISSON
    ABSOLUTE_ERROR
    QUANTILE
    GAMMA
    TWEEDIE


cpdef enum SolverKind:
    SGD
    ADAM
    RMSPROP
    ADAGRAD
    MUON  # for hidden matrices, and Adam for the rest


cdef enum:
    PRODUCT_SCRATCH = 160 * 1024  # floats
    THIN_FOR_BFLOAT16 = 16  # a product with a side this short does not repay the packing
    WINOGRAD_POINTS = 6
    PIECEWISE_FEATURES = 4  # for each column


# C = A·B, where A[i, k] = a[a_rows[i] + a_steps[k]] and B[k, j] = b[b_steps[k] + j]. The offset
# tables make one kernel serve matrices, their transposes and the patches of an image. Each sum
# runs in the order of k, so a row's result does not depend on the rows beside it.
cdef struct Product:
    Py_ssize_t rows, columns, depth
    const float* a
    const Py_ssize_t* a_rows
    const Py_ssize_t* a_steps
    const float* b
    const Py_ssize_t* b_steps  # NULL if B is stored transposed: B[k, j] = b[j * b_stride + k]
    Py_ssize_t b_stride
    float* c
    Py_ssize_t c_stride
    bint accumulate  # start from C, ...
    const float* bias  # ... or else from this row, or from zero if it is NULL
    bint rectify  # finish with ReLU
    const float* gate  # laid out like C, which becomes zero where this is not positive
    # bfloat16 needs `a_steps` (or `a_rows`, if `a_transposed`) to run in sixteens of neighbours.
    bint bfloat16
    bint a_transposed
    # Skipping zeros needs `a_steps` to run in whole vectors of neighbours, and even `b_steps`. If
    # `a_transposed`, it needs two plain matrices, and a C that is only written.
    bint may_skip
    float* scratch  # PRODUCT_SCRATCH floats


# C = A·B + bias, or C plus that, for a B that is stored once as [panel][k][panel_width]. Each
# row's result does not depend on the rows beside it.
cdef struct PackedProduct:
    Py_ssize_t rows, columns, depth  # `columns` is whole panels
    float* a
    Py_ssize_t a_stride
    const float* b
    const float* bias
    float* c
    Py_ssize_t c_stride
    bint accumulate
    # Unless `scales` is NULL, a third of the multiplications are traded for additions, and A is
    # spoilt. Panels are then three vectors wide, and `depth` is whole groups of three vectors. In
    # each, B's steps go 0, lanes, 2 * lanes, 1 and so on. The first two of each three are a pair.
    const float* scales  # what B's columns were divided by, to give them a mean square of one
    const float* pair_sums  # for each column, the sum of the products of its pairs
    float* scratch  # two floats for each row


# A transform of up to six pixels in a line to Winograd's points: 0, a, -a, b, -b and infinity.
# Kernels count on the symmetry: from a to -a, only the shares of the odd pixels change sign.
cdef struct Transform:
    Py_ssize_t span, hop  # tile t covers `span` pixels from t * hop, less a margin
    float matrix[WINOGRAD_POINTS][WINOGRAD_POINTS]  # [pixel][point]


# Lines of pixels, whose points are laid out [point][line][tile][stride].
cdef struct Tiling:
    Transform transform
    Py_ssize_t lines, width, stride
    Py_ssize_t tiles, margin
    Py_ssize_t point_stride


# Images cut into squares, which are numbered through one image and on into the next. The points of
# `count` squares from `first` are laid out [point down][point across][square][size].
cdef struct Squares:
    Transform transform
    Py_ssize_t height, width, stride
    Py_ssize_t down, across, top, left  # the squares of an image, and their margins
    Py_ssize_t first, count
    Py_ssize_t size  # of each pixel's `stride` floats, those that are transformed
    Py_ssize_t point_stride


cdef struct Windows:
    PoolingKind kind
    bint rectifies  # max pooling of the ReLU of the input
    Py_ssize_t input_height, input_width, output_height, output_width, stride
    Py_ssize_t height, width, vertical_step, horizontal_step


# `count` samples of `pixels` rows each, and a weight for each sample (NULL for ones).
cdef struct WeightedRows:
    Py_ssize_t count, pixels, stride
    const float* weights


# Each column's x becomes (x - center)·factor + offset, and then perhaps its ReLU.
cdef struct Rescaling:
    const float* center
    const float* factor
    const float* offset
    bint rectifies


# Arrays are [frequency][stride], but `mixing` is [feature][frequency][stride].
cdef struct Waves:
    Py_ssize_t n_frequencies, n_features, stride
    float* frequencies
    float* phases
    float* mixing


# Each column's bins, and the features that are linear within them. The first two arrays are
# [bin][stride], and an unused bin has an inverse width of zero. Features are [column][feature].
cdef struct Bins:
    Py_ssize_t n_bins, n_columns, stride, feature_stride
    const float* starts
    const float* inverse_widths
    const float* origins  # [bin][feature_stride]: how much of each bin lies below zero


cdef struct LossRows:
    LossKind kind
    float label_smoothing
    float power  # Tweedie's
    const float* levels  # each output's quantile
    float logit_scale  # the loss is that of the logits times this; the gradients need it to be one
    Py_ssize_t count, n_outputs, stride
    const float* logits
    const float* targets  # rows like the logits'; for a softmax, the class number comes first
    const float* weights
    float gradient_scale
    float* gradients  # out, unless NULL: of weight * gradient_scale * loss
    float* losses  # out: weight * loss
    float* scratch  # 2 * n_outputs vectors


cdef struct Update:
    SolverKind solver
    float rate, momentum, beta_1, beta_2, epsilon
    bint nesterov
    float l1, l2
    float shrinkage  # decoupled weight decay multiplies by this


# One sample's `size` values become (x - center) * factor; `size` need not fill whole vectors.
cdef struct Scaling:
    Py_ssize_t size
    const double* center  # NULL leaves the values as they are
    const double* factor
    bint soft_clip


cdef struct Kernels:
    Py_ssize_t lanes, panel_width

    # product.pxi
    void (*multiply)(const Product*) noexcept nogil
    double (*exercise_multipliers)(Py_ssize_t) noexcept nogil
    # packed.pxi
    void (*multiply_packed)(const PackedProduct*) noexcept nogil
    # tokens.pxi
    void (*normalise_row)(const float*, float*, Py_ssize_t, float) noexcept nogil
    float (*exponentiate_row)(float*, Py_ssize_t) noexcept nogil
    # rows.pxi
    void (*transpose)(
        const float*, Py_ssize_t, Py_ssize_t, Py_ssize_t, float*, Py_ssize_t
    ) noexcept nogil
    void (*dot_rows)(const Product*) noexcept nogil
    void (*add_scaled)(float*, const float*, float, Py_ssize_t) noexcept nogil
    void (*write_scaled)(float*, const float*, float, Py_ssize_t) noexcept nogil
    void (*add_column_sums)(float*, const float*, Py_ssize_t, Py_ssize_t) noexcept nogil
    void (*multiply_each)(float*, const float*, Py_ssize_t) noexcept nogil
    void (*blend)(float*, float, const float*, float, Py_ssize_t) noexcept nogil
    float (*sum_squares)(const float*, Py_ssize_t) noexcept nogil
    # winograd.pxi
    void (*to_points)(const Tiling*, const float*, float*) noexcept nogil
    void (*from_points)(const Tiling*, const float*, const float*, float*) noexcept nogil
    void (*squares_to_points)(const Squares*, const float*, float*) noexcept nogil
    void (*squares_from_points)(
        const Squares*, const float*, const float*, float*, bint
    ) noexcept nogil
    # activations.pxi
    void (*activate)(ActivationKind, float, float*, float*, Py_ssize_t) noexcept nogil
    void (*prelu_forward)(
        const float*, const float*, float*, Py_ssize_t, Py_ssize_t
    ) noexcept nogil
    void (*prelu_backward)(
        const float*, const float*, const float*, float*, float*, Py_ssize_t, Py_ssize_t
    ) noexcept nogil
    void (*maxout_forward)(const float*, float*, Py_ssize_t, Py_ssize_t) noexcept nogil
    void (*maxout_backward)(
        const float*, const float*, float*, Py_ssize_t, Py_ssize_t
    ) noexcept nogil
    # noise.pxi
    void (*drop_out)(uint32_t, float, float*, float*, Py_ssize_t) noexcept nogil
    void (*rectify_randomly)(uint32_t, float, float, float*, float*, Py_ssize_t) noexcept nogil
    # pooling.pxi
    void (*pool_forward)(const Windows*, const float*, float*, float*) noexcept nogil
    void (*pool_backward)(
        const Windows*, const float*, const float*, const float*, float*
    ) noexcept nogil
    # normalisation.pxi
    void (*add_moments)(
        const WeightedRows*, const float*, const float*, float*, float*
    ) noexcept nogil
    void (*rescale_columns)(
        const WeightedRows*, const Rescaling*, const float*, float*, bint
    ) noexcept nogil
    void (*rescale_backward)(
        const WeightedRows*, const Rescaling*, const float*, const float*, float*, float*, float*
    ) noexcept nogil
    # embedding.pxi
    void (*embed_forward)(const Waves*, const float*, float*) noexcept nogil
    void (*embed_backward)(const Waves*, const float*, const float*, const Waves*) noexcept nogil
    # piecewise.pxi
    void (*locate_in_bins)(const Bins*, float*, Py_ssize_t) noexcept nogil
    void (*sum_increments)(const Bins*, const float*, float*) noexcept nogil
    void (*spread_to_increments)(const Bins*, const float*, float*) noexcept nogil
    void (*interpolate)(const Bins*, const float*, const float*, float*) noexcept nogil
    void (*spread_to_knots)(const Bins*, const float*, const float*, float*) noexcept nogil
    # losses.pxi
    void (*evaluate_loss)(const LossRows*) noexcept nogil
    # solvers.pxi
    float (*update)(const Update*, float*, const float*, float*, float*, Py_ssize_t) noexcept nogil
    float (*advance_momentum)(
        const Update*, const float*, const float*, float*, float*, Py_ssize_t
    ) noexcept nogil
    # scaling.pxi
    void (*scale_float32)(const Scaling*, const float*, float*) noexcept nogil
    void (*scale_float64)(const Scaling*, const double*, float*) noexcept nogil
    void (*scale_uint8)(const Scaling*, const uint8_t*, float*) noexcept nogil
    bint (*all_finite)(const float*, Py_ssize_t) noexcept nogil
