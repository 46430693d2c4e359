"""scikit-learn checks a frame's column names only if they are text. This checks the others."""

from typing import Any

from skdnn._inputs.columns.tables import labels_of
from skdnn._rules import brief

COLUMN_NAMES = ("feature_names_in_", "_column_labels")  # the attributes that hold them


def check_column_labels(attributes: dict[str, Any], X: Any, reset: bool, name: str) -> None:
    """Labels that training never saw, as after `DataFrame(array)`, say nothing of the order."""
    if not (reset or "_column_labels" in attributes) or (given := labels_of(X)) is None:
        return
    labels = list(map(str, given))
    if reset and not any(isinstance(label, str) for label in given):
        attributes["_column_labels"] = labels
    fitted = attributes.get("_column_labels", labels)
    is_unlabelled = labels == list(map(str, range(len(labels)))) and set(labels) != set(fitted)
    if labels != fitted and len(labels) == len(fitted) and not is_unlabelled:
        raise ValueError(
            f"The columns of {name} are {brief(labels)}, but those in fit were {brief(fitted)}. "
            f"They must be the same, and in the same order."
        )
