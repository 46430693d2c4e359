"""Sizes past which a network is refused before any memory is taken."""

from skdnn._rules import MOST_SAMPLE_VALUES

MAX_PARAMETERS = 2**31 - 1
MAX_LAYERS = 1000  # dense and convolution layers
MAX_NODES = 10_000  # layers of any kind
MAX_NESTING = 32  # of Residual and Concatenate
MAX_SAMPLE_VALUES = MOST_SAMPLE_VALUES  # at the input or after any layer, with its padding
MAX_NETWORKS = 1000
MAX_THREADS = 1024
