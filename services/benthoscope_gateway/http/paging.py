"""Keyset paging: a page costs the same wherever it lies, and new rows shift nothing."""

import base64
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import FiniteFloat, TypeAdapter
from sqlalchemy import Select
from sqlalchemy.orm import Session

from benthoscope.api.fields import Id, Page
from benthoscope.errors import InvalidInputError
from benthoscope_gateway.db.base import Base

Row = TypeVar("Row", bound=Base)
Item = TypeVar("Item")

_Position = tuple[int, float]  # the last row's id and, in a ranked list, its score
_POSITION: TypeAdapter[_Position] = TypeAdapter(tuple[Id, FiniteFloat])


@dataclass(frozen=True)
class Paging:
    limit: int
    cursor: str | None = None

    @property
    def after(self) -> _Position | None:
        if not self.cursor:
            return None
        try:
            return _POSITION.validate_json(base64.urlsafe_b64decode(self.cursor))
        except ValueError as error:
            raise InvalidInputError("The cursor is not one that this server gave") from error

    def cut(
        self, rows: Sequence[Item], position: Callable[[Item], _Position]
    ) -> tuple[Sequence[Item], str | None]:
        """Take up to `limit + 1` rows, and return the page's own and the next page's cursor."""
        if len(rows) <= self.limit:
            return rows, None
        cursor = base64.urlsafe_b64encode(_POSITION.dump_json(position(rows[self.limit - 1])))
        return rows[: self.limit], cursor.decode()


def rows_by_id(
    session: Session, query: Select[Row], paging: Paging, newest_first: bool = False
) -> tuple[Sequence[Row], str | None]:
    table: Any = query.column_descriptions[0]["entity"]
    if after := paging.after:
        query = query.where(table.id < after[0] if newest_first else table.id > after[0])
    order = table.id.desc() if newest_first else table.id
    rows = session.scalars(query.order_by(order).limit(paging.limit + 1)).all()
    return paging.cut(rows, lambda row: (row.id, 0.0))


def page_by_id(
    session: Session,
    query: Select[Row],
    paging: Paging,
    show: Callable[[Row], Item],
    newest_first: bool = False,
) -> Page[Item]:
    rows, cursor = rows_by_id(session, query, paging, newest_first)
    return Page(items=[show(row) for row in rows], next_cursor=cursor)
