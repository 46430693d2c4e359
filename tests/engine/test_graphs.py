"""Random graphs against the oracle and ONNX Runtime. SKDNN_GRAPHS sets how many."""

from collections import Counter

import numpy as np
import pytest
from scipy.sparse import issparse

from skdnn._graph import nodes
from skdnn._graph.graph import INPUT, OUTPUT, is_idle
from skdnn._plan.prediction import predict
from tests.engine import harness, oracle
from tests.engine.graphs import SEEDS, random_case
from tests.engine.noise import planned_layers


def check(case, seed):
    model = case.model(seed=seed)
    examples = harness.random_examples(model, case.rows(), weighted=seed % 2)
    harness.check_outputs(model, examples.X, *model.graph.shapes)
    harness.check_gradients(model, examples)


@pytest.mark.parametrize("seed", SEEDS)
def test_outputs_at_every_node_and_gradients_match_the_oracle(seed, instruction_set):
    try:
        check(random_case(seed), seed)
    except harness.IllConditioned:  # these weights can show nothing, so others must decide
        check(random_case(seed), seed + 1000)


@pytest.mark.parametrize("seed", SEEDS)
def test_onnx_runtime_agrees(seed):
    runtime = pytest.importorskip("onnxruntime")
    from skdnn._io.onnx.nodes import add_networks
    from skdnn._io.onnx.writer import Writer

    case = random_case(seed)
    model, X = case.model(n_networks=3 if seed % 7 == 0 else 1), case.rows()
    x, sample = oracle.scale(model.scaling, X).astype(np.float32), model.graph.input
    if sample.sides:
        x = x.reshape(len(x), *sample.plane, -1).transpose(0, 3, 1, 2).copy()
    writer = Writer()
    y = add_networks(writer, writer.add_input("X", x.shape[1:]), model)
    writer.add_output("y", y, (model.n_outputs,))
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1
    session = runtime.InferenceSession(writer.to_model("graph").SerializeToString(), options)
    ours = predict(model, X, np.float32, 1)
    allowed = harness.TOLERANCE * max(1, np.abs(ours).max())
    np.testing.assert_allclose(session.run(None, {"X": x})[0], ours, rtol=0, atol=allowed)


@pytest.mark.parametrize("seed", range(60))
def test_several_networks_average_their_outputs_and_join_the_rest(seed, instruction_set):
    case = random_case(seed)
    model, X = case.model(n_networks=3), case.rows()
    networks = model.networks()
    assert len({network.buffer.tobytes() for network in networks}) == 3
    harness.check_outputs(networks[-1], X)
    for target in model.graph.shapes:
        actual = predict(model, X, np.float32, 1, target=target)
        apart = [predict(network, X, np.float32, 1, target=target) for network in networks]
        assert actual.shape[1] == model.count_outputs(target)
        if target == OUTPUT:
            allowed = 1e-6 * np.abs(apart).max()
            np.testing.assert_allclose(actual, np.mean(apart, 0), rtol=0, atol=allowed)
        else:
            np.testing.assert_array_equal(actual, np.hstack(apart), target)


def traits_of(case):
    model, is_sparse = case.model(), issparse(case.rows())
    graph, kind = model.graph, "sparse" if is_sparse else f"{len(case.shape) - 1} sides"
    yield from (type(layer).__name__ for layer in planned_layers(model, is_sparse))
    yield f"{type(case.options['layers'][0]).__name__} first, on {kind}"
    junctions = {node.name for node in graph.of_kind(nodes.Junction)}
    for node in graph.nodes:
        if node.name in junctions:
            yield "an empty path" if INPUT in node.inputs else "no empty path"
            yield "one input twice" if len(set(node.inputs)) < len(node.inputs) else "distinct"
            yield "nested" if junctions & set(node.inputs) else "not nested"
        if isinstance(node, nodes.Pooling) and np.any(node.padding):
            yield f"padded {node.reduction}"
        if isinstance(node, nodes.Convolution):
            yield "past its reach" if max(node.padding[1]) > node.reach[1] else "within its reach"
            yield "causal" if node.padding[1][0] > node.padding[1][1] else "centred"
        if isinstance(node, nodes.Activation) and not is_idle(node):
            yield node.function


def test_the_graphs_have_a_little_of_everything():
    counts = Counter(x for seed in range(500) for x in set(traits_of(random_case(seed))))
    firsts = ["Activation", "BatchNorm", "Dropout", "Residual", "Concatenate"]
    inputs = ["sparse", "0 sides", "1 sides", "2 sides"]
    assert all(counts[f"{first} first, on {kind}"] for first in firsts for kind in inputs)
    wanted = [
        *("WinogradConvolution", "NarrowDense", "SparseDense", "SparseReader", "Maxout", "Border"),
        *("Dropout", "RandomRectifier", "PReLU", "Resampler", "PeriodicEmbedding", "Fork"),
        *("PiecewiseEmbedding", "Gains", "SquareWinogradConvolution"),
        *("an empty path", "one input twice", "nested", "past its reach", "causal"),
        *("padded max", "padded average", "padded sum", "padded l2"),
    ]
    assert {name: counts[name] for name in wanted if counts[name] < 15} == {}
