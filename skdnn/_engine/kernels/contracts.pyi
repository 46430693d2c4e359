from enum import IntEnum

class ActivationKind(IntEnum):
    SIGMOID = 0
    TANH = 1
    RELU = 2
    LEAKY_RELU = 3
    ELU = 4
    SELU = 5
    GELU = 6
    SILU = 7

class PoolingKind(IntEnum):
    MAX = 0
    AVERAGE = 1
    SUM = 2
    L2 = 3

class LossKind(IntEnum):
    SOFTMAX_LOG_LOSS = 0
    SOFTMAX_SQUARED_ERROR = 1
    LOGISTIC_LOG_LOSS = 2
    LOGISTIC_SQUARED_ERROR = 3
    SQUARED_ERROR = 4
    HUBER = 5
    POISSON = 6
    ABSOLUTE_ERROR = 7
    QUANTILE = 8
    GAMMA = 9
    TWEEDIE = 10

class SolverKind(IntEnum):
    SGD = 0
    ADAM = 1
    RMSPROP = 2
    ADAGRAD = 3
    MUON = 4
