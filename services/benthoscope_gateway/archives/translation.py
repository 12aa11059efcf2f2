"""An archive's rows in our ids and keys. None of them can reach beyond its own volume."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from pydantic import TypeAdapter

from benthoscope.api.bulk import NewBulkCheck
from benthoscope.api.cover import NewCoverSurvey, PointDesign
from benthoscope.api.exchange import Remote
from benthoscope.api.frames import FrameRules, Optics
from benthoscope.api.geometry import Geometry as GeometryMessage
from benthoscope.api.jobs import ACTIVE_STATES, JobSettings, TaskState
from benthoscope.api.leaderboard import EntryKind
from benthoscope.api.navigation import LogOptions, SegmentSize
from benthoscope.api.perspective import CameraSetup
from benthoscope.api.test_sets import TestSetChange
from benthoscope.ecology.parts import shape_of
from benthoscope.evaluation.judging import Find
from benthoscope.geometry.shapes import Geometry
from benthoscope.storage.base import check_key
from benthoscope_gateway.archives.layout import Row, references
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import Base, unique_name
from benthoscope_gateway.ecology.animals import Animal
from benthoscope_gateway.ecology.marks import Mark
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.jobs.kinds import JOB_KINDS
from benthoscope_gateway.leaderboard.truth import TrueAnimal
from benthoscope_gateway.models.kept_out import MARK_DIGITS

_KEY_COLUMNS = ("background_key", "embedder_key", "novelty_key", "patch_key")


def checked(name: str, prefix: str = "", length: int = 32) -> str:
    if not re.fullmatch(rf"{prefix}[0-9a-f]{{{length}}}", name):
        raise ValueError(name)
    return name


def checked_marks(marks: Iterable[str]) -> list[str]:
    return [checked(mark, length=MARK_DIGITS) for mark in marks]


class Translator:
    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        # By table, our id for each of the archive's. It is None for a row that is not taken.
        self.ids: dict[type[Base], dict[int, int | None]] = defaultdict(dict)
        # Our names for the archive's tracks, and for the embedders that our jobs use already.
        self.tracks: dict[str, str] = {}
        self.keys: dict[str, str] = {}

    def with_our_ids(self, table: type[Base], row: Row) -> Row | None:
        """Return a row, or some of its columns, in our ids. None if its owner is not taken."""
        row = dict(row)
        for column, parent in references(table).items():
            if row.get(column) is None:
                continue
            if table.__table__.columns[column].nullable:
                row[column] = self.ids[parent].get(row[column])
            elif (own_id := self.ids[parent][row[column]]) is None:
                return None
            else:
                row[column] = own_id
        if table is t.KeptApart:
            row["region_id"], row["other_id"] = sorted((row["region_id"], row["other_id"]))
        return row

    def translated(self, table: type[Base], theirs: Row, volume: t.Volume) -> Row | None:
        if (row := self.with_our_ids(table, theirs)) is None:
            return None
        del row["id"]
        for column in _KEY_COLUMNS:
            if key := row.get(column):
                row[column] = self.key_for(key, volume)
        self._adapt(table, row, volume)
        return row

    def key_for(self, key: str, volume: t.Volume) -> str:
        if not check_key(key).startswith(f"{volume.key}/"):
            key = f"{volume.key}/{key}"
        return self.keys.get(key, key)

    def track_for(self, track: str, volume: t.Volume) -> str:
        return self.tracks.get(track) or f"{volume.collection[:8]}{track[-32:]}"

    def _label_ids(self, theirs: Iterable[int]) -> list[int]:
        return [own_id for key in theirs if (own_id := self.ids[t.Label][key])]

    def _adapt_test_image(self, row: Row) -> None:
        animals = [*map(TrueAnimal.from_json, row["animals"])]
        shapes = [*(each.geometry for each in animals), *map(Geometry.from_json, row["ignored"])]
        for shape in shapes:
            GeometryMessage.of(shape)
        shape_of(row["area"])
        row["animals"] = [
            TrueAnimal(each.geometry, tuple(self._label_ids(each.label_ids))).to_json()
            for each in animals
        ]

    def _adapt(self, table: type[Base], row: Row, volume: t.Volume) -> None:
        labels = self.ids[t.Label]
        if "label_ids" in row:
            row["label_ids"] = [labels[key] for key in row["label_ids"]]
        if table is t.Volume:
            remote = row["remote"] and Remote.model_validate(row["remote"]).model_dump(mode="json")
            Optics.model_validate(row["optics"] or {})
            FrameRules.model_validate(row["frame_rules"] or {})
            if row["segment_size"]:
                SegmentSize.model_validate(row["segment_size"])
            for setup in (row["camera_setups"] or {}).values():
                CameraSetup.model_validate(setup)
            row.update(folder=None, remote=remote, deleted_at=None)
        elif table is t.Region:
            row["track"] = row["track"] and self.track_for(row["track"], volume)
        elif table is t.Image:
            row["key"] = volume.copy_key(checked(row["sha256"], length=64))
        elif table is t.Video:
            row["file_key"] = None
        elif table is t.VideoExclusion:
            row["unusable_before_s"] = [*map(float, row["unusable_before_s"])]
        elif table is t.NavigationLog:
            checked(row["sha256"], length=64)
            LogOptions.model_validate(row["options"])
        elif table is t.Job:
            JobSettings.model_validate(row["settings"])
        elif table is t.Task:
            state = TaskState.CANCELLED if row["state"] in ACTIVE_STATES else row["state"]
            row.update(name=checked(row["name"]), state=state, seconds_left=None)
            row.update(lane=self._caller.lane, chosen_model_key=f"models/{unique_name()}")
            row.update(series=None, outcome=None)
            row.update(parameters={}, checkpoint={}, crashes={}, retries=0)
            if row["kind"] not in [kind.name for kind in JOB_KINDS]:
                raise ValueError(row["kind"])
        elif table is t.AuditUnit:
            for name in ("found", "likely", "elsewhere"):
                row[name] = [
                    Animal(animal.circle, tuple(self._label_ids(animal.label_ids))).to_json()
                    for animal in map(Animal.from_json, row[name])
                ]
            row["marks"] = [
                replace(mark, label_ids=tuple(self._label_ids(mark.label_ids))).to_json()
                for mark in map(Mark.from_json, row["marks"])
            ]
        elif table is t.TestSet:
            TestSetChange(name=row["name"])
            row["neighbour_files"] = checked_marks(row["neighbour_files"])
            TypeAdapter(dict[str, str | None]).validate_python(row["heirs"])
        elif table is t.TestImage:
            self._adapt_test_image(row)
        elif table is t.Entry:
            EntryKind(row["kind"])
        elif table is t.EntryImage:
            row["findings"] = [Find.from_json(each).to_json() for each in row["findings"]]
        elif table is t.Participant:
            row["seen_at"] = None
        elif table in (t.Verdict, t.PointAnswer):
            row["key"] = f"{row['key'][:150]}@{unique_name()}"
        elif table is t.BulkCheck:
            NewBulkCheck(precision=row["precision"], confidence=row["confidence"])
            if not 0 < row["stake"] < 1 or row["seed"] < 0:
                raise ValueError(checked(row["name"]))
        elif table is t.CoverSurvey:
            checked(row["collection"])
            if row["design"] != PointDesign.IMPORTED:
                NewCoverSurvey(**{name: row[name] for name in NewCoverSurvey.model_fields})
            row.update(task_id=None, predicted_from=0)
        elif table is t.Snapshot:
            row["fingerprints"] = None
