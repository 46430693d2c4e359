"""A trained network that a new one starts from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from skdnn._data.layout import Layout
from skdnn._data.profile import describe_wrong_pixels
from skdnn._data.rows import Data
from skdnn._graph.graph import OUTPUT
from skdnn._plan.model import Model
from skdnn._training.state import Fitted


@dataclass(frozen=True)
class Body:
    """Its model's output layer is not used."""

    model: Model
    params: Mapping[str, Any]  # the values of those parameters that it settles
    source: Fitted | None = None  # None for a model of photographs from elsewhere

    def fit_layout(self, layout: Layout, data: Data) -> Layout:
        """The layout in which it reads these samples."""
        wanted = self.model.graph.input
        *sides, channels = layout.sample_shape
        if len(sides) == 2 and (channels, wanted.channels) == (1, 3):
            layout = replace(layout, repeats_grey=True)
        elif sides and (len(sides), channels) != (len(wanted.sides), wanted.channels):
            raise ValueError(
                f"The pretrained network takes {'images' if wanted.sides[1:] else 'signals'} of "
                f"{wanted.channels} channel(s), but X has samples of shape {layout.sample_shape}."
            )
        if complaint := describe_wrong_pixels(data.X, data.rows, self.model.scaling.integer_unit):
            raise ValueError(complaint)
        return layout

    def copy_weights_to(self, model: Model) -> None:
        """If it has fewer networks than the model, they take turns."""
        sources = self.model.networks()
        for number, network in enumerate(model.networks()):
            given = sources[number % len(sources)].arrays_by_node()
            for name, arrays in network.arrays_by_node().items():
                for place, array in enumerate(arrays if name != OUTPUT else ()):
                    array[...] = given[name][place]
