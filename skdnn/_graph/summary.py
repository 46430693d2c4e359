"""A table of a graph's layers."""

from dataclasses import asdict, dataclass
from html import escape
from typing import Any

from skdnn._graph import nodes
from skdnn._graph.graph import INPUT, Graph

_HEADINGS = ("layer", "kind", "reads", "shape", "parameters", "multiply-adds")
_N_WORD_COLUMNS = 3


@dataclass(frozen=True)
class LayerSummary:
    """One row of a :class:`Summary`.

    Attributes
    ----------
    name : str
        Its name in :func:`layer_report` and for `transform_layer`.
    kind : str
        What it does, with the batch normalisation and the activation that follow it.
    inputs : tuple of str
        The names of the layers that it reads. The sample is ``"input"``.
    shape : tuple of int
        One sample's output, channels last.
    n_parameters : int
        How many numbers the solver learns here.
    multiply_adds : int
        Those of its dense or convolution layer, for one sample going forward.
    """

    name: str
    kind: str
    inputs: tuple[str, ...]
    shape: tuple[int, ...]
    n_parameters: int
    multiply_adds: int


@dataclass(frozen=True, repr=False)
class Summary:
    """What :func:`summary` returns. It shows as a table, in text and in a notebook.

    Attributes
    ----------
    layers : tuple of LayerSummary
        One network's, from the input to the output.
    input_shape : tuple of int
        One sample, as the first layer gets it.
    n_networks : int
        How many such networks are averaged.
    """

    layers: tuple[LayerSummary, ...]
    input_shape: tuple[int, ...]
    n_networks: int

    @property
    def n_parameters(self) -> int:
        """Of all the networks."""
        return self.n_networks * sum(layer.n_parameters for layer in self.layers)

    @property
    def multiply_adds(self) -> int:
        """Of all the networks, for one sample going forward."""
        return self.n_networks * sum(layer.multiply_adds for layer in self.layers)

    def to_frame(self) -> Any:
        """Convert the table to a DataFrame. This needs pandas.

        Returns
        -------
        frame : pandas.DataFrame
            Indexed by the layers' names, with the other attributes of :class:`LayerSummary` as its
            columns.
        """
        import pandas

        return pandas.DataFrame(map(asdict, self.layers)).set_index("name")

    def __repr__(self) -> str:
        columns = []
        for number, cells in enumerate(zip(_HEADINGS, *self._rows(), strict=True)):
            align = str.ljust if number < _N_WORD_COLUMNS else str.rjust
            columns.append([align(cell, max(map(len, cells))) for cell in cells])
        return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))

    def _repr_html_(self) -> str:
        def line(tag: str, cells: tuple[str, ...]) -> str:
            return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

        body = "".join(line("td", row) for row in self._rows())
        return f"<table><thead>{line('th', _HEADINGS)}</thead><tbody>{body}</tbody></table>"

    def _rows(self) -> list[tuple[str, ...]]:
        rows: list[tuple[str, ...]] = [(INPUT, "", "", _times(self.input_shape), "", "")]
        for x in self.layers:
            counts = f"{x.n_parameters:,}", f"{x.multiply_adds:,}"
            rows.append((x.name, x.kind, ", ".join(x.inputs), _times(x.shape), *counts))
        networks = f"{self.n_networks} such networks" if self.n_networks > 1 else ""
        return [
            *rows,
            ("total", networks, "", "", f"{self.n_parameters:,}", f"{self.multiply_adds:,}"),
        ]


def summarise(graph: Graph, n_networks: int) -> Summary:
    return Summary(tuple(_summarise(graph)), graph.input.lengths, n_networks)


def _summarise(graph: Graph) -> list[LayerSummary]:
    owners = {INPUT: INPUT} | {x.name: name for name, block in graph.blocks.items() for x in block}
    for node in graph.nodes:  # one that does nothing has no row
        owners.setdefault(node.name, owners[node.inputs[0]])
    return [
        LayerSummary(
            name=name,
            kind=", ".join(map(_describe, block)),
            inputs=tuple(owners[source] for source in block[0].inputs),
            shape=block[-1].output.lengths,
            n_parameters=sum(node.n_parameters for node in block),
            multiply_adds=block[0].multiply_adds,
        )
        for name, block in graph.blocks.items()
    ]


def _describe(node: nodes.Node) -> str:
    words = f"{getattr(node, 'reduction', '')} {node.kind().replace('_', ' ')}".strip()
    match node:
        case nodes.Activation(function=function):
            return function
        case nodes.Dropout(rate=rate):
            return f"{words} {rate:g}"
        case nodes.Sliding(window=window, strides=strides, input=shape):
            first = -len(shape.sides)
            step = f" by {_times(strides[first:])}" if strides != (1, 1) else ""
            return f"{words} {_times(window[first:])}{step}"
    return words


def _times(lengths: tuple[int, ...]) -> str:
    return "x".join(map(str, lengths))
