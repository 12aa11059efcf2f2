"""A query that compares each region with its rivals must not read all regions for each."""

import pytest
from sqlalchemy import create_engine, text

from benthoscope_gateway.bulk.candidates import pool
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import Base


@pytest.mark.parametrize("reverse", [False, True])
def test_sqlite_finds_a_regions_rivals_by_their_track(reverse):
    engine = create_engine("sqlite://")
    Base.metadata.create_all(engine)
    # Among indexes that seem equally good, it goes by the order in which they were made.
    for index in sorted(t.Region.__table__.indexes, key=lambda each: each.name, reverse=reverse):
        index.drop(engine)
        index.create(engine)
    query = pool(1, 1, 0.2, None).compile(engine, compile_kwargs={"literal_binds": True})
    with engine.connect() as connection:
        steps = connection.execute(text(f"EXPLAIN QUERY PLAN {query}")).scalars("detail").all()
    engine.dispose()
    of_rivals = [step for step in steps if " regions_" in step]
    assert of_rivals
    assert all("ix_regions_track" in step for step in of_rivals), of_rivals
