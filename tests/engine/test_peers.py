"""From the same weights and batches, other libraries take the same steps."""

import numpy as np
import pytest
from sklearn.neural_network import MLPClassifier

from skdnn import CNNClassifier, DNNClassifier
from tests.engine.harness import at_the_start

PLAIN_SGD = {"solver": "sgd", "shuffle": False, "random_state": 0, "learning_rate_init": 0.1}


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("activation", ["identity", "logistic", "tanh", "relu"])
def test_twenty_sgd_steps_of_mlp_classifier(activation, n_classes):
    X, y = np.random.default_rng(0).normal(size=(40, 7)), np.arange(40) % n_classes
    shared = PLAIN_SGD | {"hidden_layer_sizes": (17, 9), "activation": activation, "batch_size": 10}
    ours = DNNClassifier.textbook(**shared, alpha=0.01, max_iter=5)
    start = at_the_start(ours, X, y)

    theirs = MLPClassifier(**shared | {"learning_rate_init": 1e-30}, alpha=0.01 * 10)
    theirs.partial_fit(X, y, classes=np.unique(y))
    theirs.coefs_ = [x.astype(float) for x in start.coefs_]
    theirs.intercepts_ = [x.astype(float) for x in start.intercepts_]
    # A warm start makes a new optimiser, with no velocity.
    theirs.set_params(learning_rate_init=0.1, warm_start=True, max_iter=5)
    with pytest.warns(UserWarning, match="Maximum iterations"):
        theirs.fit(X, y)

    ours.fit(X, y)
    for name in ("coefs_", "intercepts_"):
        for actual, expected in zip(getattr(ours, name), getattr(theirs, name), strict=True):
            np.testing.assert_allclose(actual, expected, atol=1e-5)
    np.testing.assert_allclose(ours.loss_curve_, theirs.loss_curve_[-5:], rtol=1e-5)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-5)


@pytest.mark.parametrize(
    ("activation", "pooling", "batch_norm"),
    [
        ("relu", "max", False),
        ("gelu", "average", True),
        ("selu", "l2", False),
        ("elu", "max", True),
        ("silu", "average", False),
    ],
)
def test_logits_and_one_step_of_pytorch(activation, pooling, batch_norm):
    torch = pytest.importorskip("torch")
    functional = torch.nn.functional
    X, y = np.random.default_rng(0).normal(size=(12, 13, 32, 3)), np.arange(12) % 4
    shapes = {"filters": (35, 33), "kernel_size": 3, "head": "fc", "hidden_layer_sizes": (11,)}
    layers = {"activation": activation, "pooling": pooling, "batch_norm": batch_norm}
    steps = {"momentum": 0.0, "batch_size": 12, "max_iter": 1}
    ours = CNNClassifier.textbook(**PLAIN_SGD | shapes | layers | steps)
    start = at_the_start(ours, X, y)
    coefs, intercepts = (
        [torch.tensor(x.astype(float), requires_grad=True) for x in arrays]
        for arrays in (start.coefs_, start.intercepts_)
    )

    def activate(x):
        x = functional.batch_norm(x, None, None, training=True) if batch_norm else x
        return getattr(functional, activation)(x)

    pool = {
        "max": functional.max_pool2d,
        "average": functional.avg_pool2d,
        "l2": lambda x, size: functional.lp_pool2d(x, 2, size),
    }[pooling]
    x = torch.tensor(X).permute(0, 3, 1, 2)
    for kernel, bias in zip(coefs[:2], intercepts[:2], strict=True):
        x = functional.conv2d(x, kernel.permute(3, 2, 0, 1).contiguous(), bias, padding="same")
        x = pool(activate(x), 2)
    x = activate(x.permute(0, 2, 3, 1).flatten(1) @ coefs[2] + intercepts[2])
    logits = x @ coefs[3] + intercepts[3]
    # After one step on all the rows, the running statistics are those of the batch.
    np.testing.assert_allclose(start.decision_function(X), logits.detach(), atol=5e-5)

    loss = functional.cross_entropy(logits, torch.tensor(y))
    loss.backward()
    ours.fit(X, y)
    assert ours.loss_ == pytest.approx(loss.item(), rel=1e-5)
    for actual, theirs in zip(ours.coefs_ + ours.intercepts_, coefs + intercepts, strict=True):
        np.testing.assert_allclose(actual, (theirs - 0.1 * theirs.grad).detach(), atol=1e-5)
