"""A trained network that a new one starts from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from skdnn._graph.assembly import nodes_under_head
from skdnn._inputs.maps import MapReader
from skdnn._inputs.pixels import check_pretrained_pixels
from skdnn._inputs.reader import Lesson, Reader
from skdnn._inputs.samples import Reading
from skdnn._plan.model import Model
from skdnn._training.state import Fitted


@dataclass(frozen=True)
class Body:
    """Its model's output layer is not used."""

    model: Model
    params: Mapping[str, Any]  # the values of those parameters that it settles
    source: Fitted | None = None  # None for a model of photographs from elsewhere

    def learn_reader(self, X: Any, reading: Reading, lesson: Lesson) -> tuple[Reader, Any]:
        """A table is read as the body's own were. Signals and images may have another size."""
        if self.source and not reading.takes_maps:
            reader = replace(self.source.reader, reading=reading, directions=None)
            # Its first layer is as it was, so has no room for new columns of a sparse X.
            return reader, reader.learn_more(X, lesson)[1]
        (maps, X), wanted = MapReader.learn(X, reading, lesson), self.model.graph.input
        *sides, channels = maps.sample_shape
        if len(sides) == 2 and (channels, wanted.channels) == (1, 3):
            maps = replace(maps, repeats_grey=True)
        elif (len(sides), channels) != (len(wanted.sides), wanted.channels):
            raise ValueError(
                f"The pretrained network takes {'images' if wanted.sides[1:] else 'signals'} of "
                f"{wanted.channels} channel(s), but X has samples of shape {maps.sample_shape}."
            )
        check_pretrained_pixels(X, lesson.rows, self.model.scaling.integer_unit)
        return maps, X

    def copy_weights_to(self, model: Model, head: str) -> None:
        """If it has fewer networks than the model, they take turns."""
        sources, kept = self.model.networks(), nodes_under_head(self.model.graph, head)
        for number, network in enumerate(model.networks()):
            given = sources[number % len(sources)].arrays_by_node()
            arrays = network.arrays_by_node()
            for node in kept:
                for place, values in enumerate(given[node.name]):
                    arrays[node.name][place][...] = values
