"""Chooses how each column is read, and learns all that does not need the targets."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from skdnn._inputs.columns.column import Column
from skdnn._inputs.columns.encoder import Encoder, Part
from skdnn._inputs.columns.kinds.base import Encoding
from skdnn._inputs.columns.kinds.category import MOST_ONE_HOT, Category
from skdnn._inputs.columns.kinds.date import Date
from skdnn._inputs.columns.kinds.number import Number, are_identifiers, may_be_codes
from skdnn._inputs.columns.kinds.spare import Spare
from skdnn._inputs.columns.kinds.text import Text
from skdnn._inputs.columns.kinds.time import Duration, Time
from skdnn._inputs.columns.kinds.vector import Vector
from skdnn._inputs.columns.measuring import kinds_in
from skdnn._inputs.columns.messages import naming, quote
from skdnn._inputs.columns.numerals import read_numeral
from skdnn._inputs.columns.selection import find_listed, lists_any, read_listing
from skdnn._inputs.columns.spelling import spell
from skdnn._inputs.columns.tables import (
    Table,
    as_frame_or_array,
    holds_only_numbers,
    is_frame,
    open_table,
)

MEASURED = (Vector, Date, Time, Duration, Number)  # in the order in which they are tried
SPARE_LEVELS = 8  # for a category that has shown some already


class Wishes(NamedTuple):
    categorical_features: Any = "from_dtype"
    text_features: Any = "auto"
    is_stream: bool = False
    warm_start: bool = False
    is_all_text: bool = False  # then digits are text for want of a choice, and no codes
    directions: np.ndarray | None = None  # not zero for a column that must be monotonic


def may_need_encoder(X: Any, wishes: Wishes) -> bool:
    """Not if X is plain numbers, or is no table and the caller's to judge."""
    is_listed = any(lists_any(read_listing(x)) for x in wishes[:2])
    # A file's reader makes numbers of a column of gaps, whatever it will hold later.
    may_grow = (wishes.is_stream or wishes.warm_start) and is_frame(X)
    if not (is_listed or may_grow) and (getattr(X, "ndim", 2) != 2 or holds_only_numbers(X)):
        return False
    if len((data := as_frame_or_array(X)).shape) != 2 or 0 in data.shape:
        return False
    if is_listed or not holds_only_numbers(data):  # it may have had no dtype until it was opened
        return True
    return may_grow and not all(map(kinds_in, open_table(data).columns))


def learn_encoder(table: Table, wishes: Wishes) -> Encoder:
    """`table` has only the rows of positive weight."""
    choose, parts = _Chooser(table, wishes), []
    for owner, (label, column) in enumerate(zip(table.labels, table.columns, strict=True)):
        with naming(label, "X"):
            encodings = choose(owner, column, wishes.is_stream)
            is_unsettled = not any(x.features() for x in encodings) and _is_constant(column)
            if may_grow := wishes.is_stream or (wishes.warm_start and is_unsettled):
                encodings = choose(owner, column, may_grow) if is_unsettled else encodings
                encodings += _room_beside(encodings)
        parts += [Part(owner, encoding) for encoding in encodings or [Spare(0)]]
    return Encoder(len(table.columns), tuple(parts))


def grow_encoder(encoder: Encoder, table: Table, wishes: Wishes) -> Encoder:
    """Gives spare room to a column that had held only gaps, and to a category's new levels."""
    choose, parts, columns = _Chooser(table, wishes), [], encoder.by_column()
    for part in encoder.parts:
        (owner, spare), column = part, table.columns[part.owner]
        if not (isinstance(spare, Spare) and spare.width):
            parts.append(part)
            continue
        with naming(table.labels[owner], "X"):
            known = [x for x in columns[owner] if isinstance(x, Category)]
            found = [Category.learn(column, True)] if known else choose(owner, column, True)
        room = spare.width
        for encoding in found:
            if isinstance(encoding, Category):
                encoding = _new_levels(encoding, known, room)
            if 0 < len(encoding.features()) <= room:
                parts.append(Part(owner, encoding))
                room -= len(encoding.features())
        parts.append(Part(owner, Spare(room)))
    return encoder if len(parts) == len(encoder.parts) else replace(encoder, parts=tuple(parts))


class _Chooser:
    def __init__(self, table: Table, wishes: Wishes) -> None:
        self.wishes = wishes
        self.categories, self.texts = (
            find_listed(read_listing(getattr(wishes, name)), table.labels, name)
            for name in ("categorical_features", "text_features")
        )

    def __call__(self, owner: int, column: Column, may_grow: bool) -> list[Encoding]:
        allows_categories = self.wishes.categorical_features is not None
        is_listed, is_text = owner in self.categories, owner in self.texts
        is_declared = is_listed or is_text or (allows_categories and _is_declared(column))
        if self.wishes.directions is not None and self.wishes.directions[owner]:
            return _in_order(column, is_declared)
        if not is_declared:
            if found := recognise(column):
                return self._measured(found, column, may_grow)
            if not kinds_in(column):
                return []
            if not allows_categories:
                raise _no_categories(column)
        if self.wishes.text_features == "auto" and not is_listed:
            is_text = Text.recognises(column)
        category: list[Encoding] = [Category.learn(column, may_grow)] if allows_categories else []
        return [*category, Text.learn(column)] if is_text else category

    def _measured(self, found: Encoding, column: Column, may_grow: bool) -> list[Encoding]:
        if isinstance(found, Date) and not may_grow:
            return [found.without_constant_parts(column)]
        allows_codes = self.wishes.categorical_features is not None and not self.wishes.is_all_text
        if isinstance(found, Number) and allows_codes:
            if are_identifiers(column):
                return [Category.learn(column, may_grow)]
            if may_be_codes(column):  # a later code may well have a letter
                return [Number(has_strays=True), Category.learn(column, may_grow)]
        return [found]


def recognise(column: Column) -> Encoding | None:
    return next(filter(None, (kind.recognise(column) for kind in MEASURED)), None)


def _in_order(column: Column, is_declared: bool) -> list[Encoding]:
    """One feature that rises with the column. A weekday or a code's level would not."""
    found = None if is_declared else recognise(column)
    if isinstance(found, Date):
        return [found.in_order(column)]
    if isinstance(found, Number | Time):
        return [found]
    if is_declared or kinds_in(column):
        raise ValueError(
            "monotonic_cst needs numbers, dates or times, and cannot order categories, text or "
            "vectors. Convert the column to numbers, or give it no constraint."
        )
    return []


def _is_declared(column: Column) -> bool:
    return column.is_category and not (column.is_ordered and kinds_in(column) == {"number"})


def _is_constant(column: Column) -> bool:
    return column.survey.n_values <= 1


def _room_beside(encodings: list[Encoding]) -> list[Encoding]:
    categories = [x for x in encodings if isinstance(x, Category)]
    if encodings and not categories:
        return []
    return [Spare(SPARE_LEVELS if any(len(x.levels) > 1 for x in categories) else MOST_ONE_HOT)]


def _new_levels(category: Category, known: list[Category], room: int) -> Category:
    is_new = np.arange(len(category.levels)) < len(category.shares)
    for earlier in known:
        is_new &= earlier.find(Column(list(category.levels))) == len(earlier.levels)
    category = category.keeping(is_new & (np.cumsum(is_new) <= room))
    # The levels that were known before are unseen to this one, and must stay as they were.
    return replace(category, shares=0 * category.shares, has_many_levels=False)


def _no_categories(column: Column) -> ValueError:
    texts = [*column.survey.texts, *map(spell, column.cells().values)]
    example = next((text for text in texts if text and not read_numeral(text)), texts[0])
    return ValueError(
        f"{quote(example)} is not a number, and categorical_features=None allows no categories. "
        f"Convert the column, or pass categorical_features='from_dtype'."
    )
