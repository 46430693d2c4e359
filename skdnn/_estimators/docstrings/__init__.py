"""Composes the four estimators' numpydoc docstrings from entries that are each written once."""

import inspect
import re
import textwrap
from dataclasses import Field, fields
from typing import Any

from sklearn.base import ClassifierMixin

from skdnn._estimators.docstrings import fitted
from skdnn._estimators.docstrings.overviews import EXAMPLES, INTRODUCTIONS

_AUTO = """\
Each ``"auto"`` is chosen from the data and the other parameters by the rules on the manual's
:doc:`defaults page </defaults>`; `resolved_params_` holds the results. A parameter that does not
apply is ignored."""


def compose_docstring(estimator: Any) -> str:
    """The class's own one-line docstring, followed by all the sections."""
    family = "convolutional" if estimator._takes_maps else "dense"
    task = "classifier" if issubclass(estimator, ClassifierMixin) else "regressor"
    declared = {field.name: field for field in fields(estimator)}
    described = [_describe(declared[name]) for name in inspect.signature(estimator).parameters]
    attributes = "".join(
        fitted.ENTRIES.get(x, "") for x in ("shared", family, task, f"{family} {task}")
    )
    paragraphs = [
        (estimator.__doc__ or "").partition("\n")[0],
        INTRODUCTIONS[family],
        _AUTO,
        _section("Parameters", "\n\n".join(described)),
        _section("Attributes", re.sub(r"\n+(?=\S)", "\n\n", attributes.strip())),
        _section("Examples", EXAMPLES[estimator.__name__]),
    ]
    return "\n\n".join(paragraphs) + "\n"


def _describe(parameter: Field) -> str:
    kind, _, text = parameter.metadata["text"].partition("\n")
    default = repr(parameter.default).replace("'", '"')
    return f"{parameter.name} : {kind}, default={default}\n{textwrap.indent(text, '    ')}"


def _section(title: str, body: str) -> str:
    return f"{title}\n{'-' * len(title)}\n{body}"
