"""How much work waits, as Prometheus metrics. Every gateway gives the same figures."""

from collections.abc import Iterator
from contextlib import suppress

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import func, select

from benthoscope.api.jobs import ACTIVE_STATES, Phase
from benthoscope.errors import UnavailableError
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import Database


class Backlog(Collector):
    def __init__(self, db: Database) -> None:
        self._db = db

    def collect(self) -> Iterator[GaugeMetricFamily]:
        tasks = GaugeMetricFamily("benthoscope_tasks", "Tasks", labels=["state", "phase"])
        work = GaugeMetricFamily(
            "benthoscope_work_left", "Images or steps left in running phases", labels=["phase"]
        )
        groups = t.Task.state, t.Task.phase
        totals = select(*groups, func.count(), func.sum(t.Task.total - t.Task.done))
        left: dict[str, int] = dict.fromkeys(Phase, 0)
        with suppress(UnavailableError), self._db.reading() as session:
            for state, phase, count, units in session.execute(totals.group_by(*groups)):
                tasks.add_metric([state, phase], count)
                if state in ACTIVE_STATES:
                    left[phase] = left.get(phase, 0) + int(units)
            for phase, units in left.items():
                work.add_metric([phase], units)
        yield from (tasks, work)
