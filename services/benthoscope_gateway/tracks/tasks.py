"""Completes the task that measures frames, so that its motions lead to tracks."""

from benthoscope.api.jobs import Phase
from benthoscope_gateway.frames.tasks import MEASURE, measure
from benthoscope_gateway.tasks.attempt import Attempt
from benthoscope_gateway.tracks.linking import link_waiting


@MEASURE.step(Phase.MEASURE)
def link_and_measure(attempt: Attempt) -> None:
    """Link what the steps before have measured. The last one finds nothing more to measure."""
    with attempt.transaction() as (_, task):
        volume_id = task.volume.id
    link_waiting(attempt, volume_id)
    measure(attempt)
