"""What a fitted estimator holds privately, and the public attributes that show its arrays."""

from dataclasses import dataclass, replace
from operator import is_, itemgetter
from typing import Any

import numpy as np

from skdnn._engine.memory import zeros
from skdnn._estimators.parameters import Settings
from skdnn._estimators.shapes import Layout
from skdnn._estimators.structure import STRUCTURAL, check_structure
from skdnn._network.layers import Affine
from skdnn._network.model import Model, copy_checked

SCALING_ARRAYS = ("center", "scale", "medians")


@dataclass
class SolverState:
    """What the next call needs to carry on exactly where the last one stopped."""

    seed: int
    mean_weight: float
    moments: np.ndarray  # two rows laid out like the model's buffer
    steps: int = 0
    epochs: int = 0
    rate_factor: float = 1.0  # what the adaptive schedule has left of the step size

    def copy(self) -> "SolverState":
        moments = zeros(*self.moments.shape)
        moments[:] = self.moments
        return replace(self, moments=moments)


def is_fitted_attribute(name: str) -> bool:
    return name == "_fitted" or (name.endswith("_") and not name.startswith("_"))


def holds_one_array(role: str) -> bool:
    """The other roles have an array in each of several layers, and are shown as lists."""
    return role.startswith("embedding")


class Fitted:
    """A model with the settings that made it. `attributes` is an estimator's `__dict__`."""

    def __init__(
        self, model: Model, layout: Layout, settings: Settings, solver: SolverState
    ) -> None:
        self.model, self.layout, self.settings, self.solver = model, layout, settings, solver
        views = model.views()
        self.lists = {f"{role}_": views[role] for role in views if not holds_one_array(role)}
        self.arrays = {f"{role}_": views[role][0] for role in views if holds_one_array(role)}
        for name in SCALING_ARRAYS:
            if getattr(model.scaling, name) is not None:
                self.arrays[f"{name}_"] = getattr(model.scaling, name)
        names = [name for name in (*STRUCTURAL, "loss") if hasattr(settings, name)]
        self._get_structure = itemgetter(*names)
        self._checked_structure: tuple[Any, ...] = (self,)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Fitted":
        return Fitted(self.model.copy(), self.layout, self.settings, self.solver.copy())

    def publish(self, attributes: dict[str, Any]) -> None:
        """Show the model through views, so that an edit in place is an edit of the model."""
        attributes.update(self.arrays, _fitted=self)
        attributes.update({name: list(views) for name, views in self.lists.items()})

    def describe(self) -> dict[str, Any]:
        """The fitted attributes that follow from the model."""
        model = self.model
        facts: dict[str, Any] = {
            "n_layers_": 1 + sum(isinstance(layer, Affine) for layer in model.layers),
            "n_outputs_": model.blueprint.n_outputs,
            "n_parameters_": model.n_parameters,
        }
        if self.settings.is_convolutional:
            facts["input_shape_"] = self.layout.sample_shape
        if model.blueprint.embedded_columns:
            facts["embedded_columns_"] = np.array(model.blueprint.embedded_columns)
        if self.settings.imputes:
            facts["indicator_columns_"] = model.scaling.indicated.copy()
        return facts

    def check_structure(self, attributes: dict[str, Any]) -> None:
        # One row's prediction takes microseconds, so values that have passed are known by identity.
        structure = self._get_structure(attributes)
        if not all(map(is_, structure, self._checked_structure)):
            check_structure(attributes, self.settings)
            self._checked_structure = structure

    def synchronised(self, attributes: dict[str, Any]) -> "Fitted":
        """This, or if the user has assigned any arrays, a new one that has taken them in."""
        if self._is_shown_by(attributes):
            return self
        # Other threads may be predicting with the old buffer.
        model = self.model.copy()
        given: dict[str, Any] = {name[:-1]: attributes.get(name) for name in self.lists}
        model.fill(given | {name[:-1]: [attributes.get(name)] for name in self.arrays})
        for name in SCALING_ARRAYS:
            if f"{name}_" in self.arrays:
                copy_checked(getattr(model.scaling, name), attributes.get(f"{name}_"), f"{name}_")
        fitted = Fitted(model, self.layout, self.settings, self.solver)
        fitted.check_finite()
        fitted.publish(attributes)
        return fitted

    def _is_shown_by(self, attributes: dict[str, Any]) -> bool:
        for name, views in self.lists.items():
            shown = attributes.get(name)
            if type(shown) is not list or len(shown) != len(views):
                return False
            if not all(map(is_, shown, views)):
                return False
        return all(map(is_, map(attributes.get, self.arrays), self.arrays.values()))

    def check_finite(self) -> None:
        for name, arrays in (self.lists | {k: [v] for k, v in self.arrays.items()}).items():
            if not all(np.isfinite(array).all() for array in arrays):
                raise ValueError(f"{name} contains NaN or infinity.")
        if not self.model.scaling.scale.all():
            raise ValueError("scale_ contains a zero.")
