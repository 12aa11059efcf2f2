"""The kinds of a job's tasks. Their steps are in `tasks.py`."""

from benthoscope.api.accounts import Role
from benthoscope_gateway.tasks.kinds import Nothing, Queue, TaskKind

JobKind = TaskKind[Nothing, Nothing]


def _job_kind(name: str, title: str) -> JobKind:
    """A job's task reads its settings from the job, and keeps its progress with its images."""
    return TaskKind(
        name=name,
        title=title,
        queue=Queue.COMPUTE,
        role=Role.ANNOTATOR,
        parameters=Nothing,
        checkpoint=Nothing,
    )


PROPOSE = _job_kind("propose", "Proposing regions")
LOCATE = _job_kind("locate", "Locating animals with a classifier")
DETECT = _job_kind("detect", "Detecting animals")
JOB_KINDS = PROPOSE, LOCATE, DETECT
