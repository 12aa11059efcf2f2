"""Dives at sites whose densities are known, stored straight into a database, without pixels."""

import hashlib
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from sqlalchemy import select

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.comparison import Selection
from benthoscope.api.jobs import TaskState
from benthoscope.api.review import Status
from benthoscope.geometry.shapes import Disc, Geometry
from benthoscope.labels.taxonomy import LabelKind
from benthoscope.settings import Settings
from benthoscope.storage import open_store
from benthoscope_gateway.accounts.projects import create_project
from benthoscope_gateway.comparison.comparing import compare
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import Database, database_url, insert_rows, update_rows
from benthoscope_gateway.ecology import audits
from benthoscope_gateway.ecology.marks import Mark
from benthoscope_gateway.frames.path import path_of
from benthoscope_gateway.labels.tree import ensure_label

WIDTH, HEIGHT, RADIUS = 2000, 1500, 8
STEP_M, FRAMES_A_PATCH = 2, 4
_METRES_A_DEGREE = 111_195
_files = count()


class Taxon(NamedTuple):
    density: float  # per square metre, over the whole site
    between: float = 0  # the coefficient of variation between transects, which are log-normal
    patchy: float = 0  # the same between patches of a few frames
    clump: float = 1  # the mean number that sit together


@dataclass
class Shot:
    """A frame, with the label of each animal that has an annotation, and of each that is there."""

    transect: str
    found: list[str | None] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)
    false: list[str] = field(default_factory=list)  # annotations of nothing
    columns: dict = field(default_factory=dict)  # of its image


def simulated_dive(rng, taxa, transects, frames, recall=1.0, false_share=0.0):
    """Transects have between half and one and a half times `frames`, of unequal footprints.

    The recall varies from frame to frame around its mean, so misses come in clumps too.
    """
    shots = []
    for number in range(transects):
        size = int(rng.integers(frames // 2, frames + frames // 2 + 1))
        areas = rng.uniform(1.6, 2.4) * rng.uniform(0.9, 1.1, size)
        recalls = rng.beta(8 * recall, 8 * (1 - recall), size) if recall < 1 else np.ones(size)
        own = [Shot(f"T{number + 1}", columns={"area_m2": area}) for area in areas.tolist()]
        for name, taxon in taxa.items():
            patches = _log_normal(rng, taxon.patchy, size).repeat(FRAMES_A_PATCH)[:size]
            means = taxon.density * _log_normal(rng, taxon.between, 1) * patches * areas
            clumps = rng.poisson(means / taxon.clump)
            true = clumps + rng.poisson(clumps * (taxon.clump - 1))
            found, false = rng.binomial(true, recalls), rng.poisson(false_share * true)
            for at in np.flatnonzero(true).tolist():
                own[at].found += [name] * found[at]
                own[at].missed += [name] * (true[at] - found[at])
                own[at].false += [name] * false[at]
        shots += own
    return shots


def _log_normal(rng, variation, size):
    variance = np.log1p(variation**2)
    return rng.lognormal(-variance / 2, variance**0.5, size)


class Sites:
    """A project to store dives in."""

    def __init__(self, db, project_id=None, store=None):
        self.db, self.store, self._label_ids = db, store, {}
        with db.writing() as session:
            if project_id is None:
                agent = t.Agent(name=f"simulated reviewer {next(_files)}", kind=AgentKind.PERSON)
                session.add(agent)
                session.flush()
                project_id = create_project(session, agent.id, "Sites").id
            members = select(t.Membership.agent_id).filter_by(project_id=project_id)
            self.project_id, self.agent_id = project_id, session.scalar(members.limit(1))

    @classmethod
    def in_folder(cls, folder):
        settings = Settings(data_dir=folder)
        db = Database(database_url(settings))
        db.migrate()
        return cls(db, store=open_store(settings))

    def another(self):
        """Return a new project in the same database."""
        return Sites(self.db, store=self.store)

    def compare(self, *volume_ids, **wishes):
        with self.db.snapshot() as session:
            selection = Selection(volume_ids=volume_ids, **wishes)
            return compare(session, self.store, self.project_id, selection)

    def label(self, name, **columns):
        """Return its id. It is an organism unless `columns` say otherwise."""
        if name not in self._label_ids:
            with self.db.writing() as session:
                label = ensure_label(session, self.project_id, name)
                for column, value in ({"kind": LabelKind.ORGANISM} | columns).items():
                    setattr(label, column, value)
            self._label_ids[name] = label.id
        return self._label_ids[name]

    def add(self, name, shots, taught=None, audited=0, seed=0, overlap=False, **columns):
        """Store a dive, and return its volume's id. `columns` are those of all its images.

        Its frames are marked as fully searched, or else reviewed through the candidates of a
        detector that was `taught` these labels. A simulated auditor sees every animal of the first
        `audited` images. With `overlap`, every other frame overlaps the one before.
        """
        for label in {*(taught or ()), *(n for s in shots for n in s.found + s.missed if n)}:
            self.label(label)
        with self.db.writing() as session:
            volume = t.Volume(project_id=self.project_id, name=name)
            session.add(volume)
            session.flush()
            defaults = {"fully_searched": taught is None} | columns
            image_ids = _add_images(session, volume, shots, defaults, overlap)
            self._add_annotations(session, dict(zip(image_ids, shots, strict=True)))
            if taught is not None:
                self._add_search(session, volume, image_ids, taught)
        if audited:
            self._audit(volume.id, dict(zip(image_ids, shots, strict=True)), audited, seed)
        return volume.id

    def _add_annotations(self, session, shots):
        regions, names = [], []
        for image_id, shot in shots.items():
            for (x, y, r), name in zip(_places(), shot.found + shot.false, strict=False):
                regions.append({"image_id": image_id, "points": [x, y, r], "x": x, "y": y, "r": r})
                names.append(name)
        ids = insert_rows(session, t.Region, regions, status=Status.ACCEPTED)
        pairs = ((key, name) for key, name in zip(ids, names, strict=True) if name)
        labels = [{"region_id": key, "label_id": self._label_ids[name]} for key, name in pairs]
        insert_rows(session, t.RegionLabel, labels)

    def _add_search(self, session, volume, image_ids, taught):
        job = t.Job(volume_id=volume.id, settings={})
        model = t.Model(project_id=self.project_id, key=volume.key, manifest={"labels": [*taught]})
        session.add_all([job, model])
        session.flush()
        search = {"job_id": job.id, "round": 1, "model_id": model.id, "kind": "detect"}
        task = t.Task(project_id=self.project_id, volume_id=volume.id, title="", **search)
        task.phases, task.phase, task.state = ["search"], "search", TaskState.SUCCEEDED
        session.add(task)
        session.flush()
        reviewed = {"task_id": task.id, "done": True, "reviewed_by_id": self.agent_id}
        insert_rows(session, t.TaskImage, [{"image_id": key} for key in image_ids], **reviewed)

    def _audit(self, volume_id, shots, size, seed):
        with self.db.snapshot() as session:
            frozen = audits.freeze(session, session.get_one(t.Volume, volume_id))
        with self.db.writing() as session, patch("secrets.randbelow", return_value=seed):
            audit = audits.draw(session, volume_id, frozen, size, None)
            units = select(t.AuditUnit.id, t.AuditUnit.image_id).filter_by(audit_id=audit.id)
            rows = {
                key: {"marks": self._marks(shots[image_id]), "done_by_id": self.agent_id}
                for key, image_id in session.execute(units.order_by(t.AuditUnit.id).limit(size))
            }
            update_rows(session, t.AuditUnit, rows)

    def _marks(self, shot):
        names = [*shot.found, *[None] * len(shot.false), *shot.missed]
        return [
            Mark(str(at), Geometry.of_circle(place), (self._label_ids[name],)).to_json()
            for at, (place, name) in enumerate(zip(_places(), names, strict=False))
            if name
        ]


def _places():
    """Yield places all over a frame, so far apart that no two are taken for one animal."""
    across, down = WIDTH // (5 * RADIUS), HEIGHT // (5 * RADIUS)
    for number in range(across * down):
        row, column = divmod(number * 787 % (across * down), across)
        yield Disc((column + 0.5) * 5 * RADIUS, (row + 0.5) * 5 * RADIUS, RADIUS)


def _add_images(session, volume, shots, columns, overlap):
    """The transects run north, 50 m apart, and each dive lies 10 km east of the one before."""
    transects, start, rows = {}, datetime(2024, 5, 1, tzinfo=UTC), []
    for number, shot in enumerate(shots):
        place, along = transects.setdefault(shot.transect, (len(transects), count()))
        usual = {
            "filename": f"{number:06}.jpg",
            "sha256": hashlib.sha256(f"{volume.collection} {number}".encode()).hexdigest(),
            "transect": shot.transect,
            "taken_at": start + timedelta(seconds=5 * number),
            "latitude": next(along) * STEP_M / _METRES_A_DEGREE,
            "longitude": (volume.id % 1000 * 10_000 + 50 * place) / _METRES_A_DEGREE,
            **dict.fromkeys(("depth_m", "attributes")),
            "area_m2": 2.0,
            "unusable": False,
        }
        rows.append(usual | columns | shot.columns)
    same = {"key": "", "width": WIDTH, "height": HEIGHT, "seabed_share": 1.0, "has_time_zone": True}
    ids = insert_rows(session, t.Image, rows, volume_id=volume.id, **same)
    path = path_of(session, volume.id)
    update_rows(session, t.Image, {e.image.id: {"measured_after": e.predecessors} for e in path})
    if overlap:
        pairs = zip(ids[1::2], ids[::2], strict=False)
        links = [{"image_id": later, "earlier_id": earlier} for later, earlier in pairs]
        insert_rows(session, t.Overlap, links, motion=[1, 0, 0, 0.7])
    return ids
