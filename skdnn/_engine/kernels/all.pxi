# Gathers the kernels into the table through which the rest of the engine calls them.
from skdnn._engine.kernels.contracts cimport Kernels
from skdnn._engine.kernels.vector cimport *

include "functions.pxi"
include "rows.pxi"
include "tile.pxi"
include "bfloat16.pxi"
include "skipping.pxi"
include "product.pxi"
include "packed.pxi"
include "tokens.pxi"
include "winograd.pxi"
include "activations.pxi"
include "noise.pxi"
include "pooling.pxi"
include "normalisation.pxi"
include "embedding.pxi"
include "piecewise.pxi"
include "losses.pxi"
include "solvers.pxi"
include "scaling.pxi"

cdef Kernels table = Kernels(
    lanes=LANES,
    panel_width=WIDEST_TILE * LANES,
    multiply=multiply,
    exercise_multipliers=exercise_multipliers,
    multiply_packed=multiply_packed,
    normalise_row=normalise_row,
    exponentiate_row=exponentiate_row,
    transpose=transpose,
    dot_rows=dot_rows,
    add_scaled=add_scaled,
    write_scaled=write_scaled,
    add_column_sums=add_column_sums,
    multiply_each=multiply_each,
    blend=blend,
    sum_squares=sum_squares,
    to_points=to_points,
    from_points=from_points,
    squares_to_points=squares_to_points,
    squares_from_points=squares_from_points,
    activate=activate,
    prelu_forward=prelu_forward,
    prelu_backward=prelu_backward,
    maxout_forward=maxout_forward,
    maxout_backward=maxout_backward,
    drop_out=drop_out,
    rectify_randomly=rectify_randomly,
    pool_forward=pool_forward,
    pool_backward=pool_backward,
    add_moments=add_moments,
    rescale_columns=rescale_columns,
    rescale_backward=rescale_backward,
    embed_forward=embed_forward,
    embed_backward=embed_backward,
    locate_in_bins=locate_in_bins,
    sum_increments=sum_increments,
    spread_to_increments=spread_to_increments,
    interpolate=interpolate,
    spread_to_knots=spread_to_knots,
    evaluate_loss=evaluate_loss,
    update=update,
    advance_momentum=advance_momentum,
    scale_float32=scale_values[float],
    scale_float64=scale_values[double],
    scale_uint8=scale_values[uint8_t],
    all_finite=all_finite,
)


def table_address():
    return <size_t>&table
