"""Graphs and specifications as plain values, so that no file needs to name a class of ours."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from skdnn import layers
from skdnn._graph.graph import OUTPUT, Graph, GraphBuilder
from skdnn._graph.nodes import KINDS, Dense, PiecewiseEmbedding, ShapeError
from skdnn._graph.shapes import Shape
from skdnn._rules import SIZE, check_fields, sequence

_SPECIFICATION = "skdnn.layers"  # the key that marks a dict as one


def graph_to_plain(graph: Graph) -> dict[str, Any]:
    nodes = [
        {"kind": node.kind()} | {x.name: getattr(node, x.name) for x in fields(node) if x.metadata}
        for node in graph.nodes
    ]
    return {"input": graph.input.lengths, "nodes": nodes, "n_edges": _count_edges(graph)}


def _count_edges(graph: Graph) -> int:
    """No array's shape shows how many a column has, so a file says it twice."""
    return sum(len(edges) for node in graph.of_kind(PiecewiseEmbedding) for edges in node.edges)


def graph_from_plain(saved: Mapping[str, Any]) -> Graph:
    """It is checked as a new one is, since the engine trusts its sizes."""
    builder = GraphBuilder(Shape.of(sequence(SIZE, 1, 3).check("input", saved["input"])))
    for node in saved["nodes"]:
        kind = KINDS[node["kind"]]
        values = check_fields(kind, node)
        try:
            builder.add(kind, *values.pop("inputs"), **values)
        except ShapeError as error:
            raise ValueError(f"its node {node['name']!r} {error}") from None
    graph = builder.graph()
    if not (isinstance(graph.nodes[-1], Dense) and graph.up_to(OUTPUT) == list(graph.nodes)):
        raise ValueError("its nodes do not all lead to an output layer")
    if saved["n_edges"] != _count_edges(graph):
        raise ValueError("the edges of its embedding have been cut short")
    return graph


def layers_to_plain(value: Any) -> Any:
    """Whatever is no specification stays as it is, for `fit` to refuse."""
    if type(value) in (list, tuple):
        return type(value)(map(layers_to_plain, value))
    if type(value).__module__ != layers.__name__:
        return value
    arguments, keywords = value._call
    return {
        _SPECIFICATION: type(value).__name__,
        "arguments": layers_to_plain(arguments),
        "keywords": {name: layers_to_plain(item) for name, item in keywords.items()},
    }


def layers_from_plain(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(layers_from_plain, value))
    if not (isinstance(value, dict) and _SPECIFICATION in value):
        return value
    kind = {name: getattr(layers, name) for name in layers.__all__}[value[_SPECIFICATION]]
    keywords = {name: layers_from_plain(item) for name, item in value["keywords"].items()}
    return kind(*layers_from_plain(value["arguments"]), **keywords)
