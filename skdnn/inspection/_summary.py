"""A table of a fitted network's layers."""

from typing import Any

from skdnn._graph.summary import LayerSummary, Summary, summarise
from skdnn.inspection._probe import find_network

__all__ = ["LayerSummary", "Summary", "summary"]


def summary(estimator: Any) -> Summary:
    """Tabulate a fitted network's layers, with their shapes, weights and arithmetic.

    Parameters
    ----------
    estimator : estimator
        A fitted skdnn estimator, a :class:`~sklearn.pipeline.Pipeline` that ends in one, or a
        refitted search over either.

    Returns
    -------
    summary : Summary
        Print it, read its `layers`, or call its `to_frame`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdnn import DNNClassifier
    >>> from skdnn.inspection import summary
    >>> network = DNNClassifier.textbook(hidden_layer_sizes=16, max_iter=5)
    >>> summary(network.fit(*load_iris(return_X_y=True)))
    layer    kind         reads    shape  parameters  multiply-adds
    input                              4
    dense_0  dense, relu  input       16          80             64
    output   dense        dense_0      3          51             48
    total                                        131            112
    """
    model = find_network(estimator)[0]._published.fitted.model
    return summarise(model.graph, model.n_networks)
