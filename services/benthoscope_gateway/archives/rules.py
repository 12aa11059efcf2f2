"""For each table, how a row is recognised in another copy of its volume, and merged with it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cache

from sqlalchemy import Table, UniqueConstraint

from benthoscope.api.bulk import CheckState
from benthoscope.api.jobs import TaskState
from benthoscope_gateway.archives.layout import Row
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import Base

Columns = tuple[str, ...]

# A merge takes no rows of these, since they follow from others when the regions are settled.
SETTLED = (t.RegionLabel, t.RegionTag)


class Life(Enum):
    FIXED = auto()  # A row is written once.
    CHANGES = auto()
    COMES_AND_GOES = auto()  # It may be changed or deleted.


@dataclass(frozen=True)
class Rule:
    # What users call a row. Without one it is the machine's own, and merged without a word.
    noun: str | None = None
    life: Life = Life.FIXED
    # The columns that tell a row. Further sets are tried in turn, on the rows that are left.
    keys: tuple[Columns, ...] = ()
    # Columns that hold for one server only.
    local: Columns = ()
    # If given, each column is merged by itself, or with those in its group. Otherwise a row is.
    groups: tuple[Columns, ...] | None = None
    # Given our row and theirs, whether theirs is the later one.
    is_ahead: Callable[[Row, Row], bool] | None = None
    sets_status: bool = False  # of the regions that it names
    holds_work: bool = False  # in other tables, so that no archive may delete it


def _has_got_further(ours: Row, theirs: Row) -> bool:
    def progress(task: Row) -> tuple[bool, int, int]:
        phases = task["phases"]
        phase = phases.index(task["phase"]) if task["phase"] in phases else 0
        return task["state"] == TaskState.SUCCEEDED, phase, task["done"]

    return progress(theirs) > progress(ours)


def _is_a_later_check(ours: Row, theirs: Row) -> bool:
    def progress(check: Row) -> tuple[int, int]:
        return [*CheckState].index(check["state"]), check["accepted"]

    return progress(theirs) > progress(ours)


_PREDICTION = Rule(
    keys=(("image_id", "region_id"),),
    is_ahead=lambda ours, theirs: theirs["model_id"] > ours["model_id"],
)
_RULES: dict[type[Base], Rule] = {
    t.Volume: Rule(
        "volume",
        Life.CHANGES,
        keys=(("collection",),),
        local=("folder", "deleted_at", "unconfirmed_write_at"),
        groups=(),
    ),
    t.Image: Rule(
        "image",
        Life.CHANGES,
        keys=(("filename", "sha256"), ("sha256",)),
        local=("filename", "key", "orientation", "origin"),
        groups=(
            ("taken_at", "has_time_zone", "clock_time"),
            ("latitude", "longitude", "logged_position"),
            ("depth_m", "logged_depth"),
            ("altitude_m", "logged_altitude"),
            ("found_dots", "dot_ruling"),
            ("seabed_share", "seabed_map"),
        ),
    ),
    t.Video: Rule(life=Life.CHANGES, local=("stamp", "file_key")),
    t.VideoExclusion: Rule("excluded stretch", Life.COMES_AND_GOES),
    t.NavigationLog: Rule("navigation log", Life.COMES_AND_GOES),
    t.ReportDetails: Rule("report title", Life.CHANGES),
    t.Zone: Rule("zone", Life.COMES_AND_GOES),
    t.Import: Rule(
        "import",
        Life.COMES_AND_GOES,
        keys=(("source", "created_at"),),
        local=("task_name",),
        groups=(),
    ),
    t.SkippedFile: Rule(life=Life.COMES_AND_GOES),
    t.Job: Rule(
        "job",
        Life.CHANGES,
        keys=(("created_at",),),
        local=("source_volume_id",),
        groups=(),
        is_ahead=lambda ours, theirs: theirs["round"] > ours["round"],
    ),
    t.Task: Rule(
        keys=(("job_id", "name"),),
        local=("lane", "attempt", "retries", "crashes", "chosen_model_key"),
        is_ahead=_has_got_further,
    ),
    t.TaskImage: Rule(life=Life.CHANGES, groups=(("done", "skipped_reason", "novelty_key"),)),
    # A pull may have reshaped a region, and both sides may have imported the same file.
    t.Region: Rule(
        "region",
        keys=(
            ("image_id", "created_at", "points"),
            ("image_id", "created_at"),
            ("image_id", "points"),
        ),
    ),
    t.Verdict: Rule("verdict", keys=(("region_id", "created_at", "key"),), sets_status=True),
    t.BulkCheck: Rule(
        "check for confirming in bulk",
        Life.CHANGES,
        keys=(("name",),),
        local=("job_id",),
        is_ahead=_is_a_later_check,
    ),
    t.Merge: Rule("merged duplicate", Life.COMES_AND_GOES, sets_status=True),
    t.KeptApart: Rule(life=Life.COMES_AND_GOES, sets_status=True),
    t.TagChoice: Rule("tag", Life.COMES_AND_GOES, sets_status=True),
    t.Note: Rule("note", Life.COMES_AND_GOES),
    t.AutomaticOutline: Rule(
        "automatic outline", Life.CHANGES, keys=(("region_id", "created_at"),), sets_status=True
    ),
    t.Example: Rule("starred example", Life.COMES_AND_GOES),
    t.ImageLabel: Rule("image label", Life.COMES_AND_GOES),
    t.Embedding: Rule(keys=(("image_id", "region_id", "embedder"),)),
    t.Prediction: _PREDICTION,
    t.HeldOutPrediction: _PREDICTION,
    t.RemoteLink: Rule(life=Life.COMES_AND_GOES),
    t.LabelChoice: Rule(life=Life.CHANGES),
    t.Overlap: Rule(life=Life.COMES_AND_GOES),
    t.OverlapRuling: Rule("overruled overlap", Life.COMES_AND_GOES),
    t.Length: Rule("length", Life.COMES_AND_GOES),
    t.Audit: Rule("audit", Life.CHANGES, keys=(("created_at",),)),
    t.AuditUnit: Rule(
        "audited image",
        Life.CHANGES,
        keys=(("audit_id", "image_id", "tile"),),
        local=("change_keys",),
    ),
    t.Triage: Rule(
        "triage",
        Life.COMES_AND_GOES,
        keys=(("created_at",),),
        local=("interval_s",),
        holds_work=True,
    ),
    t.TriageItem: Rule("triage item", Life.CHANGES, keys=(("triage_id", "image_id", "region_id"),)),
    t.Participant: Rule(keys=(("triage_id", "agent_id", "manner"),)),
    t.TriageAnswer: Rule("triage answer"),
    t.CoverSurvey: Rule(
        "cover survey",
        Life.CHANGES,
        keys=(("collection",),),
        local=("learns_from_id", "revision", "task_id", "predicted_from", "is_deleted"),
        groups=(),
    ),
    t.TestSet: Rule(
        "test set", Life.COMES_AND_GOES, keys=(("key",),), local=("heirs",), holds_work=True
    ),
    t.Entry: Rule("leaderboard result", Life.COMES_AND_GOES, keys=(("test_set_id", "key"),)),
    t.SurveyImage: Rule(life=Life.CHANGES),
    t.SamplePoint: Rule("sample point", keys=(("survey_id", "image_id", "number", "x", "y"),)),
    t.PointAnswer: Rule("point answer", keys=(("point_id", "created_at"),)),
}


@cache
def rule_for(table: type[Base]) -> Rule:
    """Return a table's rule. By default, a unique constraint or all columns identify a row."""
    rule = _RULES.get(table, Rule())
    if rule.keys:
        return rule
    schema = table.__table__
    assert isinstance(schema, Table)
    unique = (each.columns for each in schema.constraints if isinstance(each, UniqueConstraint))
    key = tuple(column.name for column in next(unique, schema.columns) if column.name != "id")
    return replace(rule, keys=(key,))


@cache
def merged_columns(table: type[Base]) -> Columns:
    rule = rule_for(table)
    fixed = {"id", "project_id", "volume_id", "created_at", *rule.local, *rule.keys[-1]}
    return tuple(column.name for column in table.__table__.columns if column.name not in fixed)


@cache
def column_groups(table: type[Base]) -> list[Columns]:
    """Return the groups of columns, each of which is taken from one side as a whole."""
    columns, groups = merged_columns(table), rule_for(table).groups
    if groups is None:
        return [columns]
    grouped = {name for group in groups for name in group}
    return [*groups, *((name,) for name in columns if name not in grouped)]
