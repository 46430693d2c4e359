"""Small rules for what a value may be. Each also gives the value in its plain Python form."""

import math
import reprlib
from collections.abc import Callable, Mapping
from dataclasses import MISSING, dataclass, field, fields
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np

LARGEST_SIZE = 2**31 - 1
MOST_SAMPLE_VALUES = 2**27

Frozen = TypeVar("Frozen")


@dataclass(frozen=True)
class Rule:
    description: str
    accepts: Callable[[Any], bool]
    plain: Callable[[Any], Any] = lambda value: value

    def __or__(self, other: "Rule") -> "Rule":
        return Rule(
            f"{self.description} or {other.description}",
            lambda value: self.accepts(value) or other.accepts(value),
            lambda value: self.plain(value) if self.accepts(value) else other.plain(value),
        )

    def check(self, name: str, value: Any) -> Any:
        if not self.accepts(value):
            raise ValueError(
                f"The {name!r} parameter must be {self.description}; got {brief(value)}."
            )
        return self.plain(value)


def brief(value: Any) -> str:
    """Its repr, cut short if it is long."""
    shortener = reprlib.Repr()
    shortener.maxlist = shortener.maxtuple = 12
    shortener.maxstring = shortener.maxother = 80
    return shortener.repr(value)


def ruled(rule: Rule, default: Any = MISSING, *, kw_only: Any = MISSING, **notes: Any) -> Any:
    """A dataclass's field, which `check_fields` holds to the rule."""
    return field(default=default, kw_only=kw_only, metadata={"rule": rule, **notes})


def check_fields(kind: Any, values: Mapping[str, Any]) -> dict[str, Any]:
    """The plain value of each of a dataclass's fields that has a rule."""
    rules = {x.name: x.metadata["rule"] for x in fields(kind) if "rule" in x.metadata}
    return {name: rule.check(name, values[name]) for name, rule in rules.items()}


def configure(kind: type[Frozen], params: Mapping[str, Any]) -> Frozen:
    """A dataclass of those parameters that it has fields for."""
    names = {x.name for x in fields(kind)}  # type: ignore[arg-type]
    return kind(**{name: params[name] for name in names if name in params})


def _is_number(value: Any, kind: type) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


def _is_sequence(value: Any) -> bool:
    return isinstance(value, tuple | list | range) or getattr(value, "ndim", None) == 1


def one_of(*options: str | None) -> Rule:
    return Rule(
        " or ".join(map(repr, options)).replace(" or ", ", ", max(0, len(options) - 2)),
        lambda value: (value is None or isinstance(value, str)) and value in options,
        lambda value: value and str(value),
    )


def integer(low: int, high: float = math.inf) -> Rule:
    return Rule(
        f"an int from {low} to {high:,}" if high < math.inf else f"an int of at least {low}",
        lambda value: _is_number(value, Integral) and low <= value <= high,
        int,
    )


def real(interval: str) -> Rule:
    """`interval` is written as in mathematics, such as "[0, 1)"."""
    low, high = map(float, interval[1:-1].split(","))
    ends = [low] * (interval[0] == "[") + [high] * (interval[-1] == "]")
    return Rule(
        f"a number in {interval}",
        lambda value: _is_number(value, Real) and (low < value < high or value in ends),
        float,
    )


def sequence(item: Rule, shortest: int, longest: float = math.inf) -> Rule:
    count = f"{shortest} or more" if longest == math.inf else f"{shortest} to {longest:,}"
    return Rule(
        f"a tuple of {shortest if shortest == longest else count} values, each {item.description}",
        lambda value: (
            _is_sequence(value)
            and shortest <= len(value) <= longest
            and all(map(item.accepts, value))
        ),
        lambda value: tuple(map(item.plain, value)),
    )


def instance(description: str, *kinds: type) -> Rule:
    return Rule(description, lambda value: isinstance(value, kinds))


AUTO = one_of("auto")
NONE = one_of(None)
BOOLEAN = Rule("True or False", lambda value: isinstance(value, bool | np.bool_), bool)
SIZE = integer(1, LARGEST_SIZE)
SIZE_AS_TUPLE = Rule(SIZE.description, SIZE.accepts, lambda value: (int(value),))
EXTENT = SIZE | sequence(SIZE, 1, 2)  # one length for every axis, or one for each
RATE = real("[0, 1)")
TEXT = Rule("a string", lambda value: isinstance(value, str), str)
