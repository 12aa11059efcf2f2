"""Every kind of task. A new kind takes one line here, as "feature.module:NAME"."""

from benthoscope.loading import load
from benthoscope_gateway.tasks.kinds import Registry

_KINDS = [
    "volumes.tasks:INGEST",
    "volumes.tasks:RELINK",
    "tracks.tasks:MEASURE",
    "outlines.tasks:OUTLINE",
    "review.continuous.tasks:PROPOSE",
    "review.continuous.tasks:LOCATE",
    "review.continuous.tasks:DETECT",
    "bulk.tasks:ACCEPT",
    "bulk.tasks:TAKE_BACK",
    "classification.tasks:CLASSIFY",
    "triage.tasks:FINISH",
    "cover.points.tasks:PLACE",
    "cover.points.tasks:REMOVE",
    "cover.learning.tasks:DESCRIBE",
    "substrate.tasks:MAP",
    "navigation.tasks:JOIN",
    "reports.tasks:REPORT",
    "exchange.tasks:IMPORT",
    "exchange.tasks:EXPORT",
    "leaderboard.scoring_tasks:SCORE",
    "leaderboard.scoring_tasks:READ_PREDICTIONS",
    "sync.tasks:PULL",
    "sync.tasks:PUSH",
    "archives.tasks:ARCHIVE",
    "archives.tasks:RESTORE",
]

KINDS = Registry(load(f"benthoscope_gateway.{path}") for path in _KINDS)
