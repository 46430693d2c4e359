"""Everything that decides a network's layers, as plain values. Saved models hold one."""

from dataclasses import dataclass

Extent = int | tuple[int, ...]  # one length for every axis, or one for each


@dataclass(frozen=True)
class Blueprint:
    """The fields that the estimators have as parameters mean the same here."""

    # (columns,) for a table, with its indicators; (width, channels); (height, width, channels)
    sample_shape: tuple[int, ...]
    n_outputs: int
    hidden_layer_sizes: tuple[int, ...]
    activation: str
    negative_slope: float = 0.01
    rrelu_bounds: tuple[float, float] = (1 / 8, 1 / 3)
    maxout_pieces: int = 2
    batch_norm: bool = False
    dropout: float = 0.0

    embedded_columns: tuple[int, ...] = ()
    embedding_frequencies: int = 8
    embedding_features: int = 3

    filters: tuple[int, ...] = ()
    kernel_size: Extent = 3
    strides: Extent = 1
    dilation: Extent = 1
    padding: str = "same"
    convs_per_stage: int = 1
    mlpconv_layers: int = 0
    pooling: str | None = "max"
    pool_size: Extent = 2
    pool_stride: Extent | None = None
    head: str = "fc"
    random_shift: int = 0
    random_flip: bool = False
