"""Keeps messages about a cell short, and makes them name its column."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

LONGEST_QUOTE = 40
UNWRITABLE = re.compile("[\0\ud800-\udfff]")  # ONNX runtimes take C strings of UTF-8


def writable(text: str) -> str:
    return UNWRITABLE.sub("\ufffd", text)


def shorten(text: str) -> str:
    return text if len(text) <= LONGEST_QUOTE else text[: LONGEST_QUOTE - 3] + "..."


def quote(value: Any) -> str:
    return shorten(repr(str(value)) if isinstance(value, str) else str(value))


@contextmanager
def naming(label: Any, name: str) -> Iterator[None]:
    """Put the column before the message of an error that was raised about one of its cells."""
    try:
        yield
    except (TypeError, ValueError, OverflowError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"Column {quote(label)} of {name}: {error}") from error
