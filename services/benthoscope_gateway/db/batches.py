"""Long work is written in short batches, since on SQLite every other writer waits for each."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope_gateway.db.base import Base
from benthoscope_gateway.db.locks import locking

Item = TypeVar("Item")


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """Yield the items in their order, in lists of this size. The last one may be shorter."""
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch


def batched_by_size(
    items: Iterable[Item], size_of: Callable[[Item], int], most: int
) -> Iterator[list[Item]]:
    """Yield the items in lists whose sizes add up to at most `most`. A larger item comes alone."""
    batch: list[Item] = []
    total = 0
    for item in items:
        size = size_of(item)
        if batch and total + size > most:
            yield batch
            batch, total = [], 0
        batch.append(item)
        total += size
    if batch:
        yield batch


def lock_all(session: Session, table: type[Base], row_ids: Iterable[int]) -> None:
    """Hold a batch of rows until the transaction ends. Their order prevents deadlocks."""
    rows = select(table.id).where(table.id.in_(set(row_ids))).order_by(table.id)
    session.scalars(locking(rows, table)).all()
