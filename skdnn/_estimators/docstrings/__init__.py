"""Composes the four estimators' numpydoc docstrings from entries that are each written once."""

import inspect
import re

from sklearn.base import ClassifierMixin

from skdnn._estimators.dnn import DenseNetwork
from skdnn._estimators.docstrings import attributes, parameters
from skdnn._estimators.docstrings.overviews import EXAMPLES, INTRODUCTIONS

_AUTO = """\
Each ``"auto"`` is chosen from the data and the other parameters by the rules on the manual's
:doc:`defaults page </defaults>`; `resolved_params_` holds the results. A parameter that does not
apply is ignored."""


def compose_docstring(estimator: type) -> str:
    """The class's own one-line docstring, followed by all the sections."""
    is_dense = issubclass(estimator, DenseNetwork)
    family = "dense" if is_dense else "convolutional"
    groups = [
        "shared",
        family,
        "classifier" if issubclass(estimator, ClassifierMixin) else "regressor",
    ]
    entries = _split_entries("".join(parameters.ENTRIES[group] for group in groups))
    described = [
        entries[name].replace("\n", f", default={_literal(parameter.default)}\n", 1)
        for name, parameter in inspect.signature(estimator).parameters.items()
        if name in entries
    ]
    fitted = _split_entries("".join(attributes.ENTRIES[group] for group in groups))
    paragraphs = [
        (estimator.__doc__ or "").partition("\n")[0],
        INTRODUCTIONS[family],
        _AUTO,
        _section("Parameters", "\n\n".join(described)),
        _section("Attributes", "\n\n".join(fitted.values())),
        _section("Examples", EXAMPLES[estimator.__name__]),
    ]
    return "\n\n".join(paragraphs) + "\n"


def _split_entries(text: str) -> dict[str, str]:
    """Each entry starts at the margin, with its name."""
    entries = re.split(r"\n+(?=\S)", text.strip())
    return {entry.partition(" ")[0]: entry for entry in entries}


def _literal(value: object) -> str:
    return repr(value).replace("'", '"')


def _section(title: str, body: str) -> str:
    return f"{title}\n{'-' * len(title)}\n{body}"
