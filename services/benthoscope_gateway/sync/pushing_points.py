"""What a push has to send of the volume's sample points. Only SQUIDLE+ has such points."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from sqlalchemy import select

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.exchange import Push, System
from benthoscope.cover.pairing import pair_places
from benthoscope.errors import InvalidInputError
from benthoscope.formats.marks import Context, Mark
from benthoscope.wording import counted
from benthoscope_gateway.cover.points.surveys import surveys_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import Database
from benthoscope_gateway.exchange.point_exports import every_point, survey_to_export
from benthoscope_gateway.exchange.point_matching import remote_id_of
from benthoscope_gateway.exchange.remote_survey import Place
from benthoscope_gateway.sync.label_map import LabelMap


@dataclass
class PointChange:
    """What the other server lacks of one of our sample points."""

    point_id: int
    place: Place
    remote_id: str | None  # None if the point is yet to be created
    label_id: int | None  # to be suggested


@dataclass
class PointPlan:
    changes: list[PointChange] = field(default_factory=list)
    # The points of the chosen survey that have turned out to be there, as after a lost answer.
    found: dict[int, str] = field(default_factory=dict)


@dataclass
class PointPlanner:
    push: Push
    target: str
    ours: Context  # It takes the notes.
    image_ids: Mapping[str, int]  # on the server, by our names
    theirs: Sequence[Mark]  # its sample points, in our names and pixels
    their_label_ids: Mapping[str, list[int]]
    labels: LabelMap

    def __post_init__(self) -> None:
        self._plan = PointPlan()
        self._by_image: dict[str, dict[str, Mark]] = defaultdict(dict)
        for mark in self.theirs:
            self._by_image[mark.filename][mark.group] = mark

    def plan(self, db: Database, volume: t.Volume) -> PointPlan:
        if self.push.connection.system != System.SQUIDLE:
            if self.push.survey_id:
                raise InvalidInputError("BIIGLE has no sample points, so it takes no cover survey")
            return self._plan
        prefix, point = remote_id_of(self.target, ""), t.SamplePoint
        with db.reading() as session:
            if self.push.survey_id:
                survey_to_export(session, volume, self.push.survey_id)
            surveys = session.scalars(surveys_of(volume.id)).all()
            linked = select(point.id, point.remote_id).where(
                point.survey_id.in_([survey.id for survey in surveys]),
                point.remote_id.startswith(prefix, autoescape=True),
            )
            links = {row.id: row.remote_id.removeprefix(prefix) for row in session.execute(linked)}
        shared = {name: self.ours.images[name] for name in self.image_ids}
        for survey in surveys:
            self._plan_survey(survey, every_point(db, survey, shared), links)
        return self._plan

    def _plan_survey(
        self, survey: t.CoverSurvey, points: Iterable[Mark], links: Mapping[int, str]
    ) -> None:
        is_chosen, taken = survey.id == self.push.survey_id, set(links.values())
        absent = created = 0
        for filename, own in groupby(points, lambda mark: mark.filename):
            marks, there = list(own), self._by_image[filename]
            remote_ids = _remote_ids(marks, there, links)
            for mark, remote_id in zip(marks, remote_ids, strict=True):
                point_id = int(mark.group)
                if remote_id is None and not is_chosen:
                    absent += 1
                # One that has been deleted there is not sent again.
                elif remote_id is None or remote_id in there:
                    created += remote_id is None
                    self._add(mark, there.get(remote_id or ""))
                    if is_chosen and remote_id and remote_id not in taken:
                        self._plan.found[point_id] = remote_id
        if absent:
            self.ours.notes.append(
                f"Left out {counted(absent, 'sample point')} of the cover survey {survey.name}, "
                "which the set does not have. To add them, choose that survey for the push"
            )
        if created:
            self.ours.notes.append(
                f"The set gains {counted(created, 'sample point')} of {survey.name}, beside any of "
                "its own. Those without a label go too, so that they stay a fair sample"
            )

    def _add(self, mark: Mark, theirs: Mark | None) -> None:
        label_id = None
        if mark.label and (self.push.everything or mark.author_kind == AgentKind.PERSON):
            had = set(self.their_label_ids.get(theirs.group, ())) if theirs else set()
            given = [theirs.label] if theirs else None
            label_id = next(iter(self.labels.missing([[mark]], given, had)), None)
        if label_id or theirs is None:
            place = Place(mark, self.image_ids[mark.filename], self.ours.images[mark.filename])
            remote_id = theirs.group if theirs else None
            self._plan.changes.append(PointChange(int(mark.group), place, remote_id, label_id))


def _remote_ids(
    marks: Sequence[Mark], there: Mapping[str, Mark], links: Mapping[int, str]
) -> list[str | None]:
    """Return each point's id on the server. One without a recorded id is found by its place."""
    remote_ids = [links.get(int(mark.group)) for mark in marks]
    unlinked = [at for at, remote_id in enumerate(remote_ids) if remote_id is None]
    taken = set(remote_ids)
    free = [mark for key, mark in there.items() if key not in taken]
    pairs = pair_places([(marks[at].x, marks[at].y) for at in unlinked], [(m.x, m.y) for m in free])
    for own, theirs in pairs.items():
        remote_ids[unlinked[own]] = free[theirs].group
    return remote_ids
