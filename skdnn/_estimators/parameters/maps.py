"""The parameters that only the CNNs have."""

from collections.abc import Sequence
from dataclasses import dataclass

from skdnn._estimators.parameters import parameter
from skdnn._graph.limits import MAX_LAYERS
from skdnn._rules import (
    AUTO,
    BOOLEAN,
    EXTENT,
    LARGEST_SIZE,
    NONE,
    RATE,
    SIZE,
    SIZE_AS_TUPLE,
    integer,
    one_of,
    real,
    sequence,
)


@dataclass(repr=False, eq=False)
class MapParameters:
    filters: int | Sequence[int] | str = parameter(
        "auto",
        AUTO | SIZE_AS_TUPLE | sequence(SIZE, 1, MAX_LAYERS),
        """
        int, tuple of int or "auto"
        The channels of each stage.
        """,
        kw_only=False,
        structural=True,
    )
    kernel_size: int | Sequence[int] | str = parameter(
        "auto",
        AUTO | EXTENT,
        """
        int, (height, width) or "auto"
        The size of each convolution's kernel.
        """,
        structural=True,
    )
    strides: int | Sequence[int] = parameter(
        1,
        EXTENT,
        """
        int or (height, width)
        The stride of each stage's first convolution.
        """,
        structural=True,
    )
    dilation: int | Sequence[int] = parameter(
        1,
        EXTENT,
        """
        int or (height, width)
        The distance between a kernel's taps.
        """,
        structural=True,
    )
    padding: str = parameter(
        "same",
        one_of("same", "valid"),
        """
        {"same", "valid"}
        ``"same"`` pads with zeros to give ``ceil(length / stride)`` outputs, with any odd zero at
        the end, as Keras does. ``"valid"`` does not pad.
        """,
        structural=True,
    )
    convs_per_stage: int = parameter(
        1,
        SIZE,
        """
        int
        The convolutions in each stage.
        """,
        structural=True,
    )
    mlpconv_layers: int = parameter(
        0,
        integer(0),
        """
        int
        The 1×1 convolutions that follow them, as in Network In Network.
        """,
        structural=True,
    )
    pooling: str | None = parameter(
        "max",
        one_of("max", "average", "sum", "l2", None),
        """
        {"max", "average", "sum", "l2"} or None
        The pooling that ends each stage.
        """,
        structural=True,
    )
    pool_size: int | Sequence[int] = parameter(
        2,
        EXTENT,
        """
        int or (height, width)
        The pooling window. Output sizes round down, and a window larger than its input shrinks to
        fit.
        """,
        structural=True,
    )
    pool_stride: int | Sequence[int] | None = parameter(
        None,
        NONE | EXTENT,
        """
        int, (height, width) or None
        The step between windows. None is `pool_size`.
        """,
        structural=True,
    )
    pool_first: bool | str = parameter(
        "auto",
        AUTO | BOOLEAN,
        """
        bool or "auto"
        Whether a stage pools straight after its last convolution, before that one's batch
        normalisation and activation, which then have fewer values to work on.
        """,
        structural=True,
    )
    unpooled_stages: Sequence[int] | str = parameter(
        "auto",
        AUTO | sequence(integer(1, MAX_LAYERS) | integer(-MAX_LAYERS, -1), 0),
        """
        tuple of int or "auto"
        The indices in `filters` of the stages that do not pool, where -1 is the last. The first
        stage always pools, and an index that no stage has is ignored.
        """,
        structural=True,
    )
    first_stride: int | str = parameter(
        "auto",
        AUTO | SIZE,
        """
        int or "auto"
        A factor on the stride of the network's first convolution, which makes large samples cheap.
        Its kernel grows if it would skip positions.
        """,
        structural=True,
    )
    multiscale: bool | str = parameter(
        "auto",
        AUTO | BOOLEAN,
        """
        bool or "auto"
        Whether the output layer also reads the mean of each stage after the first, and the last
        one's maximum. On a signal, the first convolution then reaches twice as far, and half of its
        filters read the differences between neighbouring positions.
        """,
        structural=True,
    )
    head: str = parameter(
        "auto",
        one_of("auto", "fc", "gap"),
        """
        {"fc", "gap", "auto"}
        ``"fc"`` flattens the last maps and applies dense layers. ``"gap"`` averages each map and
        feeds the output layer directly.
        Giving `hidden_layer_sizes` makes ``"auto"`` mean ``"fc"``.
        """,
        structural=True,
    )
    hidden_layer_sizes: int | Sequence[int] | str = parameter(
        "auto",
        AUTO | SIZE_AS_TUPLE | sequence(SIZE, 0, MAX_LAYERS),
        """
        int, tuple of int or "auto"
        The units in each hidden layer of the ``"fc"`` head. It may be ``()``.
        """,
        structural=True,
    )
    input_shape: int | Sequence[int] | None = parameter(
        None,
        NONE | SIZE_AS_TUPLE | sequence(SIZE, 1, 3),
        """
        int, tuple of int or None
        One sample's shape, in C order, for rows that arrive flat from a pipeline or a DataFrame.
        """,
        structural=True,
    )
    conv_dims: int | str = parameter(
        "auto",
        AUTO | integer(1, 2),
        """
        {1, 2, "auto"}
        1 for signals and 2 for images. ``"auto"`` reads as a signal a sample with one axis, a
        frame, and a sample with two axes if `data_format` is ``"channels_first"`` or if it is
        narrow: under 16 one way, and the other way at least 16 and twice as long. A narrow sample
        of `uint8` or booleans is an image unless it is at most 4 wide.
        """,
        structural=True,
    )
    data_format: str = parameter(
        "auto",
        one_of("auto", "channels_last", "channels_first"),
        """
        {"channels_last", "channels_first", "auto"}
        Which axis of a sample holds its channels. ``"auto"`` takes the first if it is at most 4
        long and the last is longer, or if it is the shorter axis of a narrow signal. Otherwise it
        takes the last.
        """,
        structural=True,
    )
    random_shift: int | str = parameter(
        "auto",
        AUTO | integer(0, LARGEST_SIZE),
        """
        int or "auto"
        In training, shift each sample by up to this many positions along each axis. What the shift
        uncovers repeats the edge. Among signals of unequal lengths, this is for the length in
        `input_shape_`, and each shifts in proportion to its own.
        """,
    )
    random_flip: bool | str = parameter(
        "auto",
        AUTO | BOOLEAN,
        """
        bool or "auto"
        In training, mirror each sample from left to right half of the time.
        """,
    )
    random_rotation: float | str = parameter(
        "auto",
        AUTO | real("[0, 180]"),
        """
        float or "auto"
        In training, turn half of the images about their centre by up to this many degrees.
        """,
    )
    random_zoom: float | str = parameter(
        "auto",
        AUTO | RATE,
        """
        float or "auto"
        In training, enlarge or shrink half of the samples about their centre by up to this
        fraction. That stretches a signal in time. The other half are not shifted either.
        """,
    )
    average_flips: bool | str = parameter(
        "auto",
        AUTO | BOOLEAN,
        """
        bool or "auto"
        Whether the output layer's values are averaged with those for the sample's mirror image.
        Prediction then takes twice as long.
        """,
        structural=True,
    )
    image_size: int | Sequence[int] | str | None = parameter(
        "auto",
        one_of("auto", None) | EXTENT,
        """
        int, (height, width), "auto" or None
        The size to which samples are resized, bilinearly, as they are read. Shrinking averages all
        the pixels, as Pillow's does. None keeps their size.
        """,
        structural=True,
    )
