"""The public attributes that show a fitted state."""

from collections.abc import Mapping
from dataclasses import fields, replace
from operator import is_, itemgetter
from typing import Any

import numpy as np

from skdnn._data.arrays import copy_checked
from skdnn._estimators.column_names import COLUMN_NAMES
from skdnn._estimators.docstrings.fitted import NAMES
from skdnn._estimators.structure import check_structure, structural_rules
from skdnn._graph.nodes import Affine, Embedding, PiecewiseEmbedding
from skdnn._inputs.sparse import SparseReader
from skdnn._training.columns import with_reader
from skdnn._training.history import History
from skdnn._training.state import Fitted


def is_fitted_attribute(name: str) -> bool:
    """A subclass's own attributes are not."""
    return name in NAMES or name in ("_published", *COLUMN_NAMES)


class Published:
    """Shows the model through views, so that an edit in place is an edit of the model.

    `kind` is the estimator's class, and `attributes` its `__dict__`. A model that holds only some
    columns of a sparse X keeps its arrays `hidden` until one of them is asked for.
    """

    def __init__(self, kind: Any, fitted: Fitted) -> None:
        self.kind, self.fitted = kind, fitted
        self.lists = {f"{role}_": views for role, views in fitted.model.views().items()}
        self.arrays = {f"{name}_": x for name, x in fitted.model.scaling.arrays.items()}
        for name in list(self.lists):
            if name.startswith("embedding") and fitted.model.n_networks == 1:
                (self.arrays[name],) = self.lists.pop(name)
        self.hidden: tuple[str, ...] = ()
        if isinstance(fitted.reader, SparseReader) and fitted.reader.skips_columns:
            self.hidden, self.lists, self.arrays = (*self.lists, *self.arrays), {}, {}
        goal = {"loss", "quantile", "power"} & fitted.params.keys()
        self._get_structure = itemgetter(*structural_rules(kind), *goal)
        self._checked_structure: tuple[Any, ...] = (self,)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Published":
        return Published(self.kind, self.fitted.copy())

    def attributes(self) -> dict[str, Any]:
        fitted = self.fitted
        return self._views() | self._facts() | fitted.targets.attributes | fitted.history.attributes

    @property
    def names(self) -> set[str]:
        return set(self.attributes())

    def with_attributes(self, attributes: Mapping[str, Any]) -> Fitted:
        """The state, with the targets and the history as the attributes now have them."""
        targets = self.fitted.targets
        return replace(
            self.fitted,
            targets=targets.from_attributes(attributes, targets.goal, targets.n_outputs),
            history=History.from_attributes(attributes),
        )

    def check_structure(self, attributes: Mapping[str, Any]) -> None:
        # One row's prediction takes microseconds, so values that have passed are known by identity.
        structure = self._get_structure(attributes)
        if not all(map(is_, structure, self._checked_structure)):
            check_structure(self.kind, attributes, self.fitted)
            self._checked_structure = structure

    def synchronised(self, attributes: dict[str, Any]) -> "Published":
        """This, or if the user has assigned any arrays, a new one that has taken them in."""
        if self._is_shown_by(attributes):
            return self
        if self.hidden:
            return self.widened(attributes).synchronised(attributes)
        # Other threads may be predicting with the old buffer.
        model = self.fitted.model.copy()
        given: dict[str, Any] = {name[:-1]: attributes.get(name) for name in self.lists}
        model.fill(given | {name[:-1]: [attributes.get(name)] for name in self.arrays})
        for name, array in model.scaling.arrays.items():
            copy_checked(array, attributes.get(f"{name}_"), f"{name}_")
        model.check_finite()
        published = Published(self.kind, replace(self.fitted, model=model))
        attributes.update(published._views())
        return published

    def widened(self, attributes: dict[str, Any]) -> "Published":
        """A new one that holds every column. Arrays that the user has assigned stay."""
        assert isinstance(self.fitted.reader, SparseReader)
        reader = replace(self.fitted.reader, kept=np.arange(self.fitted.n_features))
        published = Published(self.kind, with_reader(self.fitted, reader))
        attributes.update(
            published._views() | {x: attributes[x] for x in self.hidden if x in attributes}
        )
        return published

    def _views(self) -> dict[str, Any]:
        lists = {name: list(views) for name, views in self.lists.items()}
        return {"_published": self} | self.arrays | lists

    def _facts(self) -> dict[str, Any]:
        fitted, model = self.fitted, self.fitted.model
        automatic = [x.name for x in fields(self.kind) if x.metadata and x.default == "auto"]
        facts: dict[str, Any] = {
            "resolved_params_": {
                name: fitted.params[name] for name in automatic if name not in fitted.choice.unused
            },
            "n_features_in_": fitted.n_features,
            "n_layers_": 1 + len(model.graph.of_kind(Affine)),
            "n_outputs_": model.n_outputs,
            "n_parameters_": model.n_parameters,
        }
        if fitted.reading.takes_maps:
            facts["input_shape_"] = fitted.reader.sample_shape
        for embedding in model.graph.of_kind(Embedding):
            facts["embedded_columns_"] = np.array(embedding.columns)
            if isinstance(embedding, PiecewiseEmbedding):
                facts["embedding_edges_"] = list(map(np.array, embedding.edges))
        if model.scaling.medians is not None:
            indicated, is_sparse = model.scaling.indicated, isinstance(fitted.reader, SparseReader)
            facts["indicator_columns_"] = (
                fitted.reader.owners[indicated] if is_sparse else indicated.copy()
            )
        return facts

    def _is_shown_by(self, attributes: Mapping[str, Any]) -> bool:
        for name, views in self.lists.items():
            shown = attributes.get(name)
            if type(shown) is not list or len(shown) != len(views):
                return False
            if not all(map(is_, shown, views)):
                return False
        if self.hidden:
            return attributes.keys().isdisjoint(self.hidden)
        return all(map(is_, map(attributes.get, self.arrays), self.arrays.values()))
