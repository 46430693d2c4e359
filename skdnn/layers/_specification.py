"""What makes a specification a value: it is immutable, and remembers how it was written."""

from dataclasses import fields
from typing import Any, NamedTuple


class Call(NamedTuple):
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]


class Layer:
    """The base class of the specifications. It is for type annotations, not for subclassing."""

    _call: Call

    def __new__(cls, *arguments: Any, **keywords: Any) -> Any:
        layer = super().__new__(cls)
        vars(layer)["_call"] = Call(_copied(arguments), _copied(keywords))
        return layer

    def __post_init__(self) -> None:
        names = [field.name for field in fields(self)]  # type: ignore[arg-type]
        vars(self).update({name: _frozen(getattr(self, name)) for name in names})

    def __repr__(self) -> str:
        arguments, keywords = self._call
        words = [*map(repr, arguments), *(f"{name}={x!r}" for name, x in keywords.items())]
        return f"{type(self).__name__}({', '.join(words)})"

    def __deepcopy__(self, memo: dict[int, Any]) -> "Layer":
        return self


def _copied(value: Any) -> Any:
    """So that a later edit of the caller's list does not reach the specification."""
    if type(value) is dict:
        return {name: _copied(item) for name, item in value.items()}
    return type(value)(map(_copied, value)) if type(value) in (list, tuple) else value


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list | tuple) else value
