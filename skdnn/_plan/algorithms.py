"""Chooses a convolution's algorithm. Only its shape counts, never the rows or the threads."""

from math import prod

from skdnn._engine.layers.square_winograd import SquareWinogradConvolution
from skdnn._engine.layers.winograd import WinogradConvolution
from skdnn._graph.nodes import Convolution

LARGEST_SHARE = 0.75  # of the products that there would be without a transform
# A transform costs as much for each channel as a product of about this depth.
LEAST_DEPTH_IN_LINES, LEAST_DEPTH_IN_SQUARES = 48, 24
LEAST_TILES = 8
MOST_WEIGHTS_PER_SQUARE = 4096  # of each tap; their points are four times as many to read
HEAVY_WEIGHTS, HEAVY_WEIGHTS_PER_OUTPUT = 2**16, 32


def is_heavy(node: Convolution) -> bool:
    """Whether, in training, copies of its weights would cost more than its few pixels do."""
    least = max(HEAVY_WEIGHTS, HEAVY_WEIGHTS_PER_OUTPUT * node.output.size)
    return prod(node.weight_shape) >= least


def choose_winograd(
    node: Convolution,
) -> type[WinogradConvolution] | type[SquareWinogradConvolution] | None:
    """The layer that saves the most, unless its transforms would cost more than that."""
    (height, width), (lines, length) = node.window, node.output.plane
    if width not in (3, 4, 5) or (node.strides, node.dilation) != ((1, 1), (1, 1)):
        return None
    down, across = -(-lines // (7 - width)), -(-length // (7 - width))
    channels = min(node.input.channels, node.units)
    if (
        6 * across > LARGEST_SHARE * width * length
        or height * channels < LEAST_DEPTH_IN_LINES
        or across * lines < LEAST_TILES
    ):
        return None
    suits_squares = (
        height == width
        and 6 * down <= LARGEST_SHARE * height * lines
        and channels >= LEAST_DEPTH_IN_SQUARES
        and node.input.channels * node.units <= MOST_WEIGHTS_PER_SQUARE * down * across
    )
    return SquareWinogradConvolution if suits_squares else WinogradConvolution
