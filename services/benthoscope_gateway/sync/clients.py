"""Clients of BIIGLE and SQUIDLE+. They know nothing of our database."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from benthoscope.api.exchange import Connection, System
from benthoscope.settings import Settings
from benthoscope_gateway.exchange.remote_survey import RemoteSurvey
from benthoscope_gateway.remote.web import Pause, pause_briefly
from benthoscope_gateway.sync.biigle import Biigle
from benthoscope_gateway.sync.squidle import Squidle


@contextmanager
def connect(
    connection: Connection, settings: Settings, pause: Pause = pause_briefly
) -> Iterator[RemoteSurvey]:
    kind = Biigle if connection.system == System.BIIGLE else Squidle
    survey: RemoteSurvey = kind(connection, settings, pause)
    with closing(survey.web):
        yield survey
