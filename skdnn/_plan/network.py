"""Runs the passes, from a model to the engine's network."""

from skdnn._engine.memory import Capacity
from skdnn._engine.network import Network
from skdnn._graph.graph import OUTPUT
from skdnn._plan import rewriting
from skdnn._plan.buffers import allocate
from skdnn._plan.fusion import fuse
from skdnn._plan.lowering import Lowering
from skdnn._plan.masking import add_masks
from skdnn._plan.model import Model
from skdnn._plan.segments import split_into_segments


def build_network(
    model: Model, capacity: Capacity, *, sparse: bool = False, target: str = OUTPUT
) -> Network:
    """A network that works on the model's own buffer, and ends with the node named `target`."""
    nodes = rewriting.join_networks(model.graph, target, model.n_networks, capacity.training)
    nodes = rewriting.drop_idle_nodes(nodes, capacity.training)
    if sparse:
        nodes = rewriting.read_sparse_entries(nodes)
    nodes = rewriting.pool_before_activating(nodes)
    if model.reads_padded:
        nodes = add_masks(nodes, model.graph.input.sides[0])
    nodes = rewriting.add_borders(nodes, model.graph.input)
    fusion = fuse(nodes, capacity.training)
    fusion = fusion._replace(nodes=rewriting.add_forks(fusion.nodes, capacity.training))

    lowering = Lowering(model, fusion, training=capacity.training, is_sparse=sparse)
    segments = split_into_segments(lowering.layers, capacity)
    allocate(lowering.layers, segments, lowering.shared_values, capacity)
    return Network(lowering.layers, segments, capacity)
