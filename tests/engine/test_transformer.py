"""A transformer's layers against their oracles, by both kinds of product, on any threads."""

import signal

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skdnn._engine.team import Team
from skdnn._engine.transformer.attention import Attention
from skdnn._engine.transformer.encoder import Encoder
from skdnn._engine.transformer.layers import FeedForward, LayerNorm, TokenEmbedding
from tests.engine import transformer as oracle
from tests.engine.harness import TOLERANCE

EPSILON = 1e-6
# Tokens, heads and each head's width: around whole vectors, tiles, panels and blocks of rows.
SHAPES = [(1, 1, 3), (2, 3, 1), (7, 2, 5), (16, 1, 48), (49, 3, 16), (65, 2, 67), (390, 2, 8)]


@pytest.fixture(params=[False, True], ids=["plain", "trading"])
def kernels(request, instruction_set):
    instruction_set.has_spare_adders = request.param
    return instruction_set


def draw(rng, *shape, deviation=1.0):
    return rng.normal(0, deviation, shape).astype(np.float32)


def draw_affine(rng, n_inputs, n_outputs, gain=1.0):
    return draw(rng, n_inputs, n_outputs, deviation=gain / n_inputs**0.5), draw(rng, n_outputs)


def encode(kernels, layers, x, n_threads=1):
    with Team(n_threads) as team:
        return Encoder(kernels, layers, team).encode(x)


def assert_matches(found, expected, tolerance=TOLERANCE):
    """Each token is held to its own magnitude."""
    scale = np.abs(expected).max(axis=-1, keepdims=True) + 1e-30
    assert_allclose(found / scale, expected / scale, atol=tolerance, rtol=0)


def stack(kernels, n_tokens, n_heads=2, width=22):
    rng, norm = np.random.default_rng(0), LayerNorm(kernels, n_tokens, width, EPSILON)
    layers = [TokenEmbedding(kernels, draw(rng, 75, width), draw(rng, n_tokens, width))]
    for hidden in (70, 9):
        *inward, outward = (draw_affine(rng, width, width) for _ in range(4))
        widen, narrow = draw_affine(rng, width, hidden), draw_affine(rng, hidden, width)
        layers.append(Attention(kernels, norm, n_heads, inward, outward))
        layers.append(FeedForward(kernels, norm, widen, narrow))
    return [*layers, norm]


@pytest.mark.parametrize("width", [1, 3, 16, 37, 384])
def test_layer_normalisation(width, instruction_set):
    x = draw(np.random.default_rng(0), 2, 5, width)
    x[0, 0], x[0, 1], x[0, 2] = 0, 1e-4 * x[0, 1], 30 + x[0, 2]
    found = encode(instruction_set, [LayerNorm(instruction_set, 5, width, EPSILON)], x)
    assert_matches(found, oracle.layer_norm(x.astype(float), EPSILON))


def test_a_variance_that_overflows_is_not_hidden(instruction_set):
    x = draw(np.random.default_rng(0), 1, 1, 20, deviation=1e30)
    assert np.isnan(encode(instruction_set, [LayerNorm(instruction_set, 1, 20, EPSILON)], x)).all()


@pytest.mark.parametrize(
    ("n_tokens", "n_inputs", "width"), [(1, 1, 1), (5, 47, 65), (13, 588, 24), (389, 49, 130)]
)
def test_a_product_is_accurate_at_any_scale_of_a_row_or_a_column(
    n_tokens, n_inputs, width, kernels
):
    rng = np.random.default_rng(0)
    x = draw(rng, 2, n_tokens, n_inputs) * np.float32(10) ** draw(rng, 2, n_tokens, 1, deviation=3)
    weights = draw(rng, n_inputs, width) * np.float32(10) ** draw(rng, width, deviation=3)
    x[1, 0], weights[:, 1:2] = 0, 0
    layer = TokenEmbedding(kernels, weights, np.zeros((n_tokens, width)))
    x64, weights64 = x.astype(float), weights.astype(float)
    bound = (np.linalg.norm(x64, axis=-1, keepdims=True) + 1e-16) * np.linalg.norm(
        weights64, axis=0
    )
    assert (np.abs(encode(kernels, [layer], x) - x64 @ weights64) <= 2e-6 * bound).all()


def test_each_token_gets_its_own_position(kernels):
    rng = np.random.default_rng(0)
    x, weights, positions = draw(rng, 2, 9, 12), draw(rng, 12, 20), draw(rng, 9, 20)
    found = encode(kernels, [TokenEmbedding(kernels, weights, positions)], x)
    assert_matches(found, x.astype(float) @ weights + positions)


@pytest.mark.parametrize("gain", [1, 12], ids=["diffuse", "scores past the range of exp"])
@pytest.mark.parametrize(("n_tokens", "n_heads", "head_width"), SHAPES)
def test_attention(n_tokens, n_heads, head_width, gain, kernels):
    rng, width = np.random.default_rng(0), n_heads * head_width
    inward = [draw_affine(rng, width, width, own) for own in (gain, gain, 1)]
    outward, x = draw_affine(rng, width, width), draw(rng, 2, n_tokens, width)
    layer = Attention(
        kernels, LayerNorm(kernels, n_tokens, width, EPSILON), n_heads, inward, outward
    )
    normalised = oracle.layer_norm(x.astype(float), EPSILON)
    mixed = oracle.attend(*(normalised @ weights + bias for weights, bias in inward), n_heads)
    expected = x + mixed @ outward[0] + outward[1]
    assert_matches(encode(kernels, [layer], x), expected, gain * TOLERANCE)


@pytest.mark.parametrize(("n_tokens", "width", "hidden"), [(1, 3, 1), (7, 48, 192), (50, 67, 290)])
def test_feed_forward(n_tokens, width, hidden, kernels):
    rng = np.random.default_rng(0)
    widen, narrow = draw_affine(rng, width, hidden), draw_affine(rng, hidden, width)
    layer = FeedForward(kernels, LayerNorm(kernels, n_tokens, width, EPSILON), widen, narrow)
    x = draw(rng, 2, n_tokens, width)
    wide = oracle.gelu(oracle.layer_norm(x.astype(float), EPSILON) @ widen[0] + widen[1])
    assert_matches(encode(kernels, [layer], x), x + wide @ narrow[0] + narrow[1])


@pytest.mark.parametrize("n_tokens", [2, 53])
def test_neither_threads_nor_other_samples_change_a_bit(n_tokens, kernels):
    layers, x = stack(kernels, n_tokens), draw(np.random.default_rng(1), 7, n_tokens, 75)
    x[2] = np.nan  # which stays in the buffers
    alone = np.concatenate([encode(kernels, layers, sample[None]) for sample in x])
    assert np.isfinite(alone).all(axis=(1, 2)).tolist() == [number != 2 for number in range(7)]
    for n_threads in (1, 2, 3, 4, 5):
        assert_array_equal(encode(kernels, layers, x, n_threads), alone)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer's signal")
@pytest.mark.parametrize("n_threads", [1, 3])
def test_a_signal_stops_it(n_threads, instruction_set):
    layers = stack(instruction_set, 2000)
    endless, x = [layers[0], *layers[1:] * 4000], np.ones((1, 2000, 75), np.float32)
    with Team(n_threads) as team:
        encoder = Encoder(instruction_set, endless, team)
        before = signal.signal(signal.SIGALRM, signal.default_int_handler)
        try:
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, 0.02)
                encoder.encode(x)
        finally:
            signal.signal(signal.SIGALRM, before)


def test_sizes_that_do_not_match_are_refused(instruction_set):
    rng, layers = np.random.default_rng(0), stack(instruction_set, 4)
    square, wide, norm = draw_affine(rng, 22, 22), draw_affine(rng, 22, 30), layers[-1]
    for build in (
        lambda: Attention(instruction_set, norm, 3, [square] * 3, square),
        lambda: Attention(instruction_set, norm, 2, [square] * 3, wide),
        lambda: FeedForward(instruction_set, norm, wide, square),
        lambda: TokenEmbedding(instruction_set, wide[0], draw(rng, 4, 22)),
        lambda: Encoder(instruction_set, layers * 2, Team(1)),
        lambda: encode(instruction_set, layers, draw(rng, 1, 5, 75)),
    ):
        with pytest.raises(ValueError, match=r"not match|cannot take|a bias for each"):
            build()
